"""`signoff check`: is this graph safe to put before a reviewer?

`walk` takes one thread through the graph and `trace` notes what ran. Each line then judges that.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from signoff.catalog.catalog import Catalog
from signoff.check import suggested
from signoff.check.answers import Answers
from signoff.check.judges import checkpoints, held_items, pauses, routes, state_keys
from signoff.check.report import Line, Report
from signoff.check.walk import walk
from signoff.config import toml_writer
from signoff.config.signoff_toml import Config
from signoff.domain.secrets import Secrets
from signoff.domain.words import one_line

LINES = {
    "Nodes write only declared state keys": state_keys.declared_keys,
    "Message lists and parallel writes have a reducer": state_keys.reducers,
    "Routers lead somewhere, and there is a way to the end": routes.destinations,
    "The question is the same when its node runs again": pauses.same_question,
    "No tool or model call is repeated on resume": pauses.repeated_calls,
    "A pause survives a restart": pauses.restart,
    "Recovery keeps the state and repeats no finished node": pauses.recovery,
    "State round-trips strictly and holds no secret": checkpoints.contents,
    "Its items can be decided, and are not held": held_items.judge,
}


def check(
    catalog: Catalog,
    graph: str,
    input: Any,
    *,
    context: Mapping[str, Any] | None = None,
    config: Config | None = None,
    answers: Sequence[Any] = (),
    approve_all: bool = False,
    max_pauses: int = 20,
    allow_types: Collection[str] = (),
) -> Report:
    """Really runs the graph's nodes, on a temporary database. `config` may supply `context`."""
    declared = (config or Config()).of(graph)
    context = declared.context if context is None else context
    given = Answers(answers, approve_all, max_pauses)
    walked = walk(catalog, graph, input, context, declared, given, allow_types)
    secrets = Secrets()
    runs = [[run.input, run.output, [q.value for q in run.questions]] for run in walked.runs]
    secrets.learn([input, context, answers, runs])

    def told(text: str) -> str:
        return one_line(secrets.hide(text), 700)

    lines: list[Line] = []
    mends: list[str] = []
    for number, (title, judge) in enumerate(LINES.items(), start=1):
        found = judge(walked)
        node, fix = found.node and told(found.node), found.fix and told(found.fix)
        lines.append(Line(number, title, found.verdict, node, told(found.detail), fix))
        mends += found.toml
    table = secrets.hide(toml_writer.table(graph, mends)) if mends else None
    questions = suggested.answers(graph, catalog[graph].code, walked)
    misfit = given.misfit and told(given.misfit)
    return Report(
        graph, datetime.now(UTC), lines, misfit, table, questions and secrets.hide(questions)
    )
