"""Something changes between asking and resuming. What runs is what was shown, or nothing does."""

from dataclasses import dataclass
from decimal import Decimal
from tempfile import TemporaryDirectory

from hypothesis import event, given, settings
from hypothesis import strategies as st
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.runtime import get_runtime
from langgraph.types import interrupt

from signoff import Conflict, Desk
from signoff.catalog.catalog import Catalog
from tests.engines.local.test_changed_questions import FORMATS
from tests.support import flows
from tests.support.placing import PLACES

CHANGES = ["value", "context", "settings", "turn", "new question", "no question"]


@dataclass
class Context:
    env: str = "production"


class Program:
    """Another program, whose world a test changes. It pays in the node after its question."""

    def __init__(self, place, format):
        self.place, self.ask = place, FORMATS[format][0]
        self.price, self.account, self.env, self.code = Decimal("19.90"), "alice", "staging", ""
        self.approved, self.paid = [], []

    def node(self):
        if self.code == "new question":
            interrupt("Charge a late fee?")
            self.paid.append("late fee")
        if self.code != "no question":
            # Neither the context nor the account is in the question, so no comparison covers them.
            self.ask({"price": str(self.price)})
        self.approved.append(str(self.price))

    def after(self):
        account = get_config()["configurable"]["account"]
        self.paid.append((self.approved[-1], get_runtime().context.env, account))

    def graph(self):
        inner = Catalog({"inner": self.place(self.node, self.after)})["inner"].graph
        outer = StateGraph(flows.State, context_schema=Context)
        return outer.add_node("inner", lambda state: inner.invoke({}) and None).add_edge(
            START, "inner"
        )

    def turn(self, saver):
        graph = self.graph().compile(saver)
        config = {"configurable": {"thread_id": "t", "account": self.account}}
        graph.invoke({}, config | {"metadata": {"graph_id": "g"}}, context=Context(self.env))

    def desk(self, db, **options):
        config = {"graphs": {"g": {"context": {"env": self.env}}}}
        return Desk.open(db, {"g": self.graph()}, config=config, **options)

    def change(self, what, saver):
        if what == "value":
            self.price += Decimal("0.01")
        elif what == "context":
            self.env = "production"
        elif what in ("settings", "turn"):
            self.account = "bob" if what == "settings" else self.account
            code, self.code = self.code, ""
            self.turn(saver)
            self.code = code
        else:
            self.code = what


@settings(max_examples=60)
@given(
    place=st.sampled_from([place for place in PLACES if "async" not in place.__name__]),
    format=st.sampled_from([*FORMATS]),
    changes=st.lists(st.tuples(st.sampled_from(CHANGES), st.booleans()), max_size=2),
)
def test_what_ran_is_what_was_shown_or_nothing_ran(place, format, changes):
    """Each change comes before the decision is stored, or between that and its run."""
    program = Program(place, format)
    with (
        TemporaryDirectory() as folder,
        SqliteSaver.from_conn_string(db := f"{folder}/db") as saver,
    ):
        program.turn(saver)
        with program.desk(db, workers=0) as desk:
            (item,) = desk.thread("t").items
            shown = (item.data["price"], item.context["env"], program.account)
            for what, is_early in changes:
                if is_early:
                    program.change(what, saver)
            try:
                desk.decide(item.id, *FORMATS[format][1], by="lee")
            except Conflict:
                event("refused at once")
        for what, is_early in changes:
            if not is_early:
                program.change(what, saver)
        with program.desk(db, workers=1) as desk:
            thread = desk.wait("t")

    assert program.paid == ([] if changes else [shown])
    assert (thread.status == "done") == (not changes)
