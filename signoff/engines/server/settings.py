"""What a run is given. A server forgets it between runs, and would use its defaults in silence."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from signoff.config.signoff_toml import GraphConfig
from signoff.domain.json_values import to_json
from signoff.engines import run_settings
from signoff.engines.run_settings import ResumeWith, RunSettings
from signoff.engines.server.catalog import ServerEntry
from signoff.engines.server.past_runs import CHECK, JOB, NOTES, PastRuns, notes_of
from signoff.engines.server.remote_thread import OWN_ID, Json
from signoff.engines.thread_configs import RESERVED, for_graph
from signoff.errors import InvalidInput
from signoff.langgraph_support.langgraph_private import CONTEXT_GIVEN
from signoff.storage.rows import ThreadConfig

_LOST = (
    "The server no longer has the run that asked this, nor so its context: an admin can supply "
    "it on its page, or the operator with `context` or `resume_with` in signoff.toml."
)
# What the server or Signoff gives each run anew.
_PER_RUN = {*RESERVED, "assistant_id", "cron_id", "created_by", "run_attempt", "ls_integration"}
_PER_RUN |= {"counters_since_delta_snapshot"}
_PER_RUN_PREFIXES = ("__", "langgraph_", "langsmith-", "signoff_")


@dataclass(frozen=True, kw_only=True)
class ServerSettings(RunSettings):
    assistant: str = ""
    metadata: Json = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    interrupt_before: str | list[str] | None = None
    interrupt_after: str | list[str] | None = None
    recursion_limit: int | None = None
    is_supplied: bool = False
    """Whether they stand in for those of a run that is lost."""

    def request(self, step_limit: int, metadata: Json, notes: Json) -> Json:
        config: Json = {"recursion_limit": self.recursion_limit or step_limit, "tags": self.tags}
        context = self.context or {}
        if self.configurable:  # A server takes only one of the two, and fills in the other.
            config["configurable"], context = self.configurable | context, {}
        stops = {"interrupt_before": self.interrupt_before, "interrupt_after": self.interrupt_after}
        # Signoff may add a limit or a stop to one run, which the next must not inherit.
        own = stops | {"recursion_limit": self.recursion_limit}
        notes = notes | {"own": own, "is_supplied": self.is_supplied}
        return stops | {
            "assistant_id": self.assistant,
            "config": config,
            "context": context or None,
            "metadata": self.metadata | metadata | {NOTES: notes},
        }


def current_config(
    known: ThreadConfig, record: Json, state: Json, past: PastRuns, head: str
) -> ThreadConfig:
    """Another client's turn may have another graph, and ends what Signoff knew of the context."""
    if head == known.as_of:
        return known
    graph = (past.asking_run or record)["metadata"].get("graph_id") or known.graph
    metadata = past.asking_run["metadata"] if past.asking_run else past.metadata
    is_own_thread = OWN_ID in record["metadata"]
    if graph == known.graph and (JOB in metadata or CHECK in metadata):
        return replace(known, as_of=head)
    owner = state["values"].get("owner") if isinstance(state["values"], dict) else None
    return ThreadConfig(
        id=known.id,
        graph=graph,
        owner=owner if isinstance(owner, str) else known.owner if is_own_thread else None,
        owner_from_file=known.owner_from_file,
        context_from=None,
        contexts_given=known.contexts_given,
        as_of=head,
    )


def owner_sources(thread: ThreadConfig, record: Json, state: Json, past: PastRuns) -> Json:
    """What `owner` in signoff.toml can name. A checkpoint's metadata has `configurable` too."""
    run = past.asking_run or {"kwargs": {}, "metadata": {}}
    given = (run["kwargs"].get("config") or {}).get("configurable") or {}
    return {
        "configurable": thread.configurable | _filled(past.metadata) | _filled(given),
        "metadata": record["metadata"] | _filled(past.metadata) | _filled(run["metadata"]),
        "state": state["values"],
    }


def submitted(thread: ThreadConfig) -> ServerSettings:
    configurable = for_graph(thread.configurable)
    return ServerSettings(assistant=thread.graph, context=thread.context, configurable=configurable)


def are_lost(past: PastRuns) -> bool:
    return past.asking_run is None or bool(notes_of(past.asking_run).get("is_supplied"))


def of_run(run: Json, declared: Collection[str]) -> ServerSettings:
    """`declared` are the fields of the graph's context."""
    given, config = run["kwargs"], run["kwargs"].get("config") or {}
    stored, context = config.get("configurable") or {}, given.get("context") or {}
    # The server copies all of this into the context, where it must not replace a default.
    configurable = {k: v for k, v in _lasting(stored).items() if k in context or k not in declared}
    if stored.get(CONTEXT_GIVEN) and configurable.keys() <= context.keys():
        configurable = {}
    elif configurable and declared:  # The rest of it never reached the graph.
        context = {k: v for k, v in context.items() if k in declared or k in configurable}
    own = notes_of(run).get("own") or given | {"recursion_limit": config.get("recursion_limit")}
    return ServerSettings(
        assistant=run["assistant_id"],
        context=context,
        configurable=configurable,
        metadata=_lasting(run["metadata"]),
        tags=config.get("tags") or [],
        interrupt_before=own.get("interrupt_before"),
        interrupt_after=own.get("interrupt_after"),
        recursion_limit=own.get("recursion_limit"),
    )


def supplied(
    thread: ThreadConfig,
    entry: ServerEntry | None,
    config: GraphConfig,
    resume_with: ResumeWith | None,
    past: PastRuns,
    values: object,
) -> ServerSettings:
    """In place of a lost run's. A checkpoint's metadata still has its `configurable`."""
    declared = entry.context_fields if entry else {}
    kept = {key: value for key, value in _lasting(past.metadata).items() if key not in declared}
    schema = dict if entry is None or entry.may_have_context else None
    thread = replace(thread, configurable=kept)
    found = run_settings.settings_for(thread, schema, config, resume_with, past.metadata, values)
    lacking = _LOST if found.lacking == run_settings.LOST else found.lacking
    context, shown = to_json(found.context), found.shown
    if entry and context is not None:
        try:
            entry.check_context(context)
        except InvalidInput as error:
            lacking = f"{str(error).rstrip('.')}, so supply another."
        # An assistant's values would go before the defaults, unseen.
        context, shown = entry.context_defaults | context, entry.context_defaults | (shown or {})
    return ServerSettings(
        assistant=past.metadata.get("assistant_id") or thread.graph,
        context=context,
        configurable=to_json(found.configurable),
        shown=shown or None,
        digest=found.digest,
        lacking=lacking,
        may_pass=found.may_pass,
        is_supplied=True,
    )


def _filled(metadata: Json) -> Json:
    """Without the server's own blank `user_id`."""
    return {key: value for key, value in metadata.items() if value != ""}


def _lasting(settings: Json) -> Json:
    return {
        key: value
        for key, value in settings.items()
        if key not in _PER_RUN
        and not key.startswith(_PER_RUN_PREFIXES)
        and (key != "user_id" or value)  # The server's own blank.
    }
