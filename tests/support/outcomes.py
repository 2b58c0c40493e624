"""Real graphs, and for each kind of outcome the steps that lead to it."""

from dataclasses import dataclass, field

from langgraph.graph import START, StateGraph
from langgraph.types import Send
from pydantic import BaseModel, Field

from signoff.catalog.catalog import Catalog
from signoff.kit import review
from tests.support import agents, flows
from tests.support.flows import State, World, doing, line
from tests.support.waiting import until

COURSE = "Learning Rust on Udemy for 6 weeks"
JOB = "Data engineer at Acme since March 2022"
CV = f"Analyst at Initech, 2019 to 2021\n{JOB}"


class Payment(BaseModel):
    to: str
    amount: int = Field(gt=0)


def pay(payment):
    if verdict := review(payment, title="Pay", schema=Payment, subject=payment["to"]):
        return {"answers": [verdict.data]}
    return {}


PAYMENTS = [{"to": "ann", "amount": 10}, {"to": "bob", "amount": -5}]


def side_by_side():
    graph = StateGraph(State).add_node(pay).add_node("send", doing("send")).add_edge("pay", "send")
    sends = [Send("pay", each) for each in PAYMENTS]
    return graph.add_conditional_edges(START, lambda state: sends, ["pay"])


def in_turn():
    """One node, so both payments are one question to LangGraph."""
    return line(pay=lambda state: {"answers": [*map(pay, PAYMENTS)]})


def drifting():
    def ask(state):
        World.current().do("count")
        flows.ask(f"Pay {len(World.current().effects('count'))}?")

    return line(ask=ask)


def slow():
    def pay(state):
        world = World.current()
        world.do("entered")
        until((world.folder / "open").exists)

    graph = flows.payment()
    del graph.nodes["pay"]
    return graph.add_node(pay)


def graphs():
    bundled = Catalog(None)
    names = ("upsert_trail", "upsert_context", "update_context", "cold_start", "todo")
    own = [side_by_side, in_turn, drifting, slow, flows.payment, flows.parallel, flows.guarded]
    found = {name: bundled[name].graph for name in names} | {m.__name__: m() for m in own}
    found["assistant"] = bundled["agent"].graph
    turns = {"agent": [[agents.PAY], [agents.MAIL]], "batch": [[agents.PAY, agents.MAIL]]}
    return found | {name: agents.agent(*each) for name, each in turns.items()}


@dataclass
class Driver:
    """Acts as Lee. The decision that `decide` last made is the one that a case is about."""

    desk: object
    world: World
    decided: list = field(default_factory=list)

    def start(self, graph, input=None):
        options = {"configurable": {"world": str(self.world.folder)}}
        return self.desk.wait(self.desk.submit(graph, input or {"amount": 40}, **options).id)

    def decide(self, item, action="approve", value=..., by="lee", **options):
        decision = self.desk.decide(item.id, action, value, by=by, **options)
        self.decided += [decision] if by == "lee" else []
        return self.desk.thread(item.thread_id) if options else self.desk.wait(item.thread_id)

    def first(self, graph, input=None):
        return self.start(graph, input).items[0]

    def payments(self):
        return sorted(self.start("side_by_side").items, key=lambda item: item.subject)

    def fail(self):
        self.world.break_("pay")
        return self.decide(self.first("payment"))
