"""What `signoff init` writes for a project: a langgraph.json, and a signoff.toml of comments."""

import ast
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from signoff.catalog.catalog import Catalog
from signoff.catalog.entry import Entry
from signoff.catalog.project import Project
from signoff.check.judges.held_items import context_lines
from signoff.config import signoff_toml, toml_writer
from signoff.domain.words import humanize, one_line
from signoff.engines import run_settings
from signoff.errors import InvalidInput, describe
from signoff.kit.hooks import Context as KitContext
from signoff.node_analysis.suggesting import Suggestion, suggestions

MANIFEST = "langgraph.json"

# Such a name says nothing about a graph, so its file's or its folder's is taken.
_GENERAL = {"graph", "graphs", "app", "main", "workflow", "builder", "build", "compiled", "make"}
_GENERAL |= {"create", "get", "src", "init", ""}
_HEAD = """\
## How Signoff reviews this project's graphs. Nothing here is in force until you take the "# "
## from the start of its lines, the [heading] above them included. Lines with "##" are remarks.
"""
_ANSWERS = """\
# These answers were read from the node's code. With them its question has Approve and Cancel,
# and can be decided in bulk. Check that each does what its name says."""
_CONTEXT = """\
# LangGraph does not keep a context, so the threads that your own program starts are held until
# theirs is given. Put in what that program passes, or name a function in `resume_with`."""


@dataclass(frozen=True)
class Plan:
    files: dict[str, str]
    """Those that do not exist yet, with their content."""
    entries: list[Entry]
    suggested: dict[str, list[Suggestion]]


def plan(root: Path, named: Sequence[str]) -> Plan:
    """Loads each graph, and writes nothing."""
    files = {}
    if os.path.lexists(root / MANIFEST):
        entries = list(Catalog(root / MANIFEST))
    else:
        manifest, entries = _manifest(root, named)
        files[MANIFEST] = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
    if not entries:
        raise InvalidInput(f"{MANIFEST} lists no graphs, so nothing was written.")
    for entry in entries:
        if entry.error:
            raise InvalidInput(f"{entry.error} Nothing was written.")
    suggested = {entry.name: suggestions(entry.code) for entry in entries}
    if not os.path.lexists(root / signoff_toml.FILE_NAME):
        parts = (part for entry in entries for part in _parts(entry, suggested[entry.name]))
        files[signoff_toml.FILE_NAME] = "\n".join([_HEAD, *map(_commented, parts)])
    return Plan(files, entries, suggested)


def write(root: Path, files: dict[str, str]) -> None:
    """All of them or none, and never over a file that has appeared meanwhile."""
    made: list[Path] = []
    try:
        for name, content in files.items():
            with (root / name).open("x", encoding="utf-8") as file:
                made.append(root / name)
                file.write(content)
    except OSError as error:
        for path in made:
            path.unlink()
        raise InvalidInput(f"Cannot write {name}: {error.strerror}. Nothing was written.") from None


def _manifest(root: Path, named: Sequence[str]) -> tuple[dict[str, Any], list[Entry]]:
    if not named:
        raise InvalidInput(
            f"There is no {MANIFEST} here, so name your graphs: signoff init agent.py:graph"
        )
    given = [_parsed(root, each) for each in named]
    files = (root / place for _, place, _ in given if place.endswith(".py"))
    folders = (_relative(folder, root) for file in files for folder in _import_roots(root, file))
    manifest: dict[str, Any] = {"dependencies": [*dict.fromkeys([".", *folders])], "graphs": {}}
    manifest |= {"env": ".env"} if (root / ".env").is_file() else {}
    project, graphs = Project(root, manifest["dependencies"], manifest.get("env")), {}
    for name, place, attribute in given:
        attribute = attribute or _only_graph(project, place)
        name = name or _name_for(root, place, attribute)
        if name in graphs:
            raise InvalidInput(
                f"Two graphs would be called {name!r}: give each a name, as in NAME=file.py:graph."
            )
        graphs[name] = f"{place}:{attribute}"
    entries = [Entry(n, humanize(n), partial(project.find, at)) for n, at in graphs.items()]
    return manifest | {"graphs": graphs}, entries


def _parsed(root: Path, text: str) -> tuple[str, str, str]:
    """The name, the file or module, and the variable. The first and the last may be blank."""
    name, target = text.split("=", 1) if "=" in text else ("", text)
    place, _, attribute = target.rpartition(":")
    if not place or target.endswith(".py"):
        place, attribute = target, ""
    is_module = all(map(str.isidentifier, place.split(".")))
    is_named = name.strip() if "=" in text else True
    is_variable = not attribute or attribute.isidentifier()
    if not ((place.endswith(".py") or is_module) and is_named and is_variable):
        raise InvalidInput(
            f"{one_line(text)!r} should read file.py:graph, package.module:graph or NAME=either."
        )
    if place.endswith(".py"):
        if not (file := root / Path(place).expanduser()).is_file():
            raise InvalidInput(f"There is no file {place}, so nothing was written.")
        place = _relative(file, root)
    return name.strip(), place, attribute


def _relative(path: Path, root: Path) -> str:
    found = Path(os.path.relpath(path, root)).as_posix()
    return found if found == "." or found.startswith("../") else f"./{found}"


def _import_roots(root: Path, file: Path) -> Iterator[Path]:
    """The folders that it needs on the path: that of its `src`, and those that it imports from."""
    file = Path(os.path.normpath(file))
    above = [each for each in file.parents if each.is_relative_to(root) and each != root]
    yield from (each.parent for each in above if each.name == "src")
    names = set()
    with suppress(SyntaxError, ValueError, OSError):  # Loading it will say so.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {each.name.partition(".")[0] for each in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module.partition(".")[0])

    def has(folder: Path, name: str) -> bool:
        return (folder / f"{name}.py").is_file() or any((folder / name).glob("*.py"))

    on_path = [root, root / "src", *(each for each in above if each.name == "src")]
    for name in sorted(names):
        if not any(has(folder, name) for folder in on_path):
            # Inside a package, a module that is named like a library does not stand for it.
            roots = (f for f in above or [file.parent] if not (f / "__init__.py").exists())
            yield from [folder for folder in roots if has(folder, name)][:1]


def _only_graph(project: Project, place: str) -> str:
    try:
        variables = dict(project.find(f"{place}:__dict__"))
    except (Exception, SystemExit) as error:
        cause = one_line(describe(error), 300)
        raise InvalidInput(f"{place} could not be loaded ({cause}). Nothing was written.") from None
    graphs = {id(v): name for name, v in variables.items() if isinstance(v, Pregel | StateGraph)}
    for value in variables.values():
        if isinstance(value, Pregel):
            graphs.pop(id(getattr(value, "builder", None)), None)
    names = list(graphs.values())
    if len(names) == 1:
        return str(names[0])
    if names:
        said = f"{place} holds several graphs ({', '.join(names)})"
        raise InvalidInput(f"{said}: name one, as in {place}:{names[-1]}")
    raise InvalidInput(
        f"{place} holds no graph: name a function that makes one, as in {place}:build"
    )


def _name_for(root: Path, place: str, attribute: str) -> str:
    is_file = place.endswith(".py")
    steps = Path(place).with_suffix("").parts if is_file else place.split(".")
    names = [attribute, *(step for step in reversed(steps) if step != ".."), root.name]
    return next((name for name in names if {*name.lower().split("_")} - _GENERAL), attribute)


def _parts(entry: Entry, found: list[Suggestion]) -> Iterator[str]:
    lines = [f"title = {toml_writer.value(one_line(entry.title) or 'Graph')}"]
    if names := [each.name for each in entry.state_fields if each.name != "messages"]:
        known = ", ".join(map(toml_writer.key, names))
        lines += [f"# State fields to show beside every question, out of: {known}", "show = []"]
    schema = run_settings.schema_of(entry.graph)
    if schema is not None and schema is not KitContext:
        lines += [_CONTEXT, *context_lines(schema, {})]
    yield toml_writer.table(entry.name, lines)
    for each in found:
        yield "\n".join([*[_ANSWERS] * bool(each.declaration), *each.lines(entry.name)])


def _commented(part: str) -> str:
    """So that taking one "#" from each line gives it back."""
    return "".join(f"#{'' if line[0] == '#' else ' '}{line}\n" for line in part.split("\n"))
