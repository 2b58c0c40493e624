"""Sample threads for a first look, made by running the bundled graphs."""

from signoff.desk import Desk

_BY = "Samples"

# Graph, owner and text. Approved, so that Records and Threads have something to show.
_DECIDED = [
    ("upsert_trail", "kim", "Learning SQL on DataCamp for 4 weeks, 3 sessions a week, $25"),
    ("upsert_trail", "sam", "Studying Figma on YouTube for 2 weeks"),
]
# The first is the oldest in the inbox, and can be approved as it is.
_WAITING = [
    ("upsert_trail", "kim", "Learning Python on Coursera for 8 weeks, 2 hours per session, $49"),
    ("upsert_trail", "sam", "Started studying Kubernetes, 3 sessions a week for 2 months"),
    ("upsert_trail", "noor", "Taking a TypeScript course on Frontend Masters for 5 weeks, 39 EUR"),
]


def add_samples(desk: Desk) -> None:
    """Adds each sample once, so it is safe at every start and after a kill in the middle."""
    known = {workflow.name for workflow in desk.as_user(_BY).workflows()}
    for number, sample in enumerate([*_DECIDED, *_WAITING], start=1):
        graph, owner, text = sample
        if graph not in known:
            continue
        thread = desk.submit(graph, text, owner=owner, by=_BY, thread_id=f"sample-{number}")
        thread = desk.wait(thread.id)
        if sample in _DECIDED and thread.items:
            desk.decide(thread.items[0].id, "approve", by=_BY)
            desk.wait(thread.id)
