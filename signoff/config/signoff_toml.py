"""signoff.toml, which says how graphs are reviewed with no change to their code."""
# ruff: noqa: RUF012 - Pydantic copies a default for each instance.

import os
import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, JsonValue, ValidationError, field_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from signoff.config.declarations import Declaration
from signoff.domain.declared_views import Declared, View
from signoff.domain.show_as import ToolConfig, Ways
from signoff.domain.webhooks import MAX_WEBHOOKS, Webhook
from signoff.domain.words import hint, nearest
from signoff.errors import InvalidInput
from signoff.policy.conditions import Fault
from signoff.policy.rules import MAX_RULES, Name, Queue, Rule, RuleBook
from signoff.records.store import RecordKind

FILE_NAME = "signoff.toml"

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None


def _path_in(*roots: str) -> AfterValidator:
    def check(path: str) -> str:
        root, *steps = path.split(".")
        if root in roots and steps and all(s and s == s.strip() and "[" not in s for s in steps):
            return path
        forms = " or ".join(f'"{each}.NAME"' for each in roots)
        raise PydanticCustomError(
            "path", "the path {path} should read " + forms, {"path": repr(path)}
        )

    return AfterValidator(check)


def _one_line(title: str) -> str:
    if not title.strip() or len(title) > 100 or title.splitlines() != [title]:
        raise PydanticCustomError("title", "it should be one line of 1 to 100 characters")
    return title


class GraphConfig(Declared):
    title: Annotated[str, AfterValidator(_one_line)] | None = None
    """What people call the graph."""
    subject: list[Annotated[str, _path_in("data", "state")]] = []
    """What tells its items apart: paths such as "data.order" or "state.topic"."""
    owner: Annotated[str, _path_in("configurable", "state", "metadata")] | None = None
    """Whose thread it is: "configurable.NAME", "state.NAME" or "metadata.NAME"."""
    show: list[str] = []
    """The state fields to show beside every question."""
    context: dict[str, JsonValue] | None = None
    """For other programs' threads, whose own is lost. An empty one confirms the defaults."""
    resume_with: str | None = Field(default=None, pattern=r"^.+:\w+$")
    """A function of (thread_id, metadata, values) that gives `context` and `configurable`."""
    volatile: list[str] = []
    """The payload's fields that may differ when a node asks again."""
    step_limit: int = Field(default=1000, ge=1)
    """For one job, where the graph has no limit of its own."""
    callers_may_set: list[str] | None = None
    """Over MCP and HTTP: state fields, "owner" and "context.NAME"."""
    questions: dict[str, Declaration] = {}
    """By the node that asks, the answers to its plain question."""
    view: View | None = None
    """How its proposals are laid out, in place of what its listing says."""
    show_as: Ways = {}
    """By field, how its text is shown, in place of what its schema, name and value suggest."""
    tools: dict[str, ToolConfig] = {}
    """By a tool's name, what holds only for its calls."""
    records: list[RecordKind] = []
    """What it saves in the store, besides what its listing says."""


_DEFAULTS = GraphConfig()


class Config(Declared):
    graphs: dict[str, GraphConfig] = {}
    queues: dict[Name, Queue] = {}
    rules: list[Rule] = Field(default=[], max_length=MAX_RULES)
    webhooks: list[Webhook] = Field(default=[], max_length=MAX_WEBHOOKS)

    @field_validator("webhooks")
    @classmethod
    def _each_url_once(cls, webhooks: list[Webhook]) -> list[Webhook]:
        if len({each.url for each in webhooks}) < len(webhooks):
            raise PydanticCustomError("webhooks", "two of them have the same url")
        return webhooks

    @cached_property
    def book(self) -> RuleBook:
        return RuleBook(self.rules, self.queues)

    def of(self, graph: str) -> GraphConfig:
        return self.graphs.get(graph, _DEFAULTS)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


def find_file(project: Path | None) -> Path | None:
    """In the working folder, or else in the folder of langgraph.json."""
    files = (folder / FILE_NAME for folder in (Path.cwd(), project) if folder)
    return next((file for file in files if file.is_file()), None)


def read(source: str | os.PathLike[str] | Mapping[str, Any]) -> Config:
    if isinstance(source, Mapping):
        return _validated(source, "The config")
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput("`config` must be the path of a signoff.toml, or a mapping like one.")
    path = Path(source).expanduser()
    try:
        return _validated(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"Cannot read {path}: save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None


def _validated(content: Mapping[str, Any], name: str) -> Config:
    try:
        return _with_sound_rules(Config.model_validate(_plain(content)), name)
    except ValidationError as error:
        fault = error.errors()[0]
    place = [str(part) for part in fault["loc"]]
    if place[0] in ("rules", "queues", "webhooks") and len(place) > 1:
        raise InvalidInput(f"{name} is not valid: {_of_entry(content, fault)}")
    if fault["type"] == "extra_forbidden":
        table = Declaration if len(place) > 3 else GraphConfig if len(place) > 1 else Config
        known = () if len(place) > 3 and place[2] != "questions" else table.model_fields
        known = ToolConfig.model_fields if len(place) > 3 and place[2] == "tools" else known
        meant = nearest(place[-1], known)
        raise InvalidInput(f"{name} has an unknown key, {'.'.join(place)}{hint(meant)}")
    why = fault["msg"][0].lower() + fault["msg"][1:]
    if fault["type"] == "string_pattern_mismatch" and place[-1] == "resume_with":
        why = 'it should read "module:function" or "file.py:function"'
    raise InvalidInput(
        f"{name} is not valid at {'.'.join(place[:4] if 'questions' in place else place)}: {why}."
    )


def _of_entry(content: Mapping[str, Any], fault: ErrorDetails) -> str:
    kind, which, *keys = fault["loc"]
    about, table = f"the queue “{which}”", Queue.model_fields
    if kind == "rules":
        given = content["rules"][which]
        named = given.get("name") if isinstance(given, Mapping) else None
        about = f"the rule “{named}”" if isinstance(named, str) else f"rule {int(which) + 1}"
        table = Rule.model_fields
    elif kind == "webhooks":
        about, table = f"webhook {int(which) + 1}", Webhook.model_fields
    if fault["type"] == "extra_forbidden":
        return f"{about} has an unknown key, {keys[0]}{hint(nearest(str(keys[0]), table))}"
    why = (
        "it is missing"
        if fault["type"] == "missing"
        else fault["msg"][0].lower() + fault["msg"][1:]
    )
    return f"in {about}{f', at {keys[0]}' if keys and keys[0] in table else ''}, {why}."


def _with_sound_rules(config: Config, name: str) -> Config:
    names = [rule.name for rule in config.rules]
    for rule in config.rules:
        lead = f"{name} is not valid: in the rule “{rule.name}”,"
        try:
            rule.condition.check()
        except Fault as fault:
            raise InvalidInput(
                f"{lead} at when, {fault}{'' if str(fault)[-1] == '?' else '.'}"
            ) from None
        if names.count(rule.name) > 1:
            raise InvalidInput(f"{name} is not valid: two rules are named “{rule.name}”.")
        if rule.queue is not None and rule.queue not in config.queues:
            meant = hint(nearest(rule.queue, config.queues))
            raise InvalidInput(f"{lead} there is no queue {rule.queue!r}{meant}")
    for graph, own in config.graphs.items():
        of_payload = [field for field in own.volatile if not field.startswith("state.")]
        proposals = [".".join([*each.at, ""]) for each in own.questions.values()]
        if any(at.startswith(f"{field}.") for at in proposals for field in of_payload):
            of_payload.append("data")  # All of a declared proposal.
        if reader := config.book.reader_of(of_payload, graph=graph):
            raise InvalidInput(
                f"{name} is not valid: the rule “{reader[0].name}” reads {reader[1]}, "
                f"so that cannot be volatile in the graph {graph}."
            )
    return config


def _plain(value: Any) -> Any:
    """TOML has dates, and a caller may give any mapping or a tuple. The config is kept as JSON."""
    if isinstance(value, Mapping):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return value.isoformat() if hasattr(value, "isoformat") else value
