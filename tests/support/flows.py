"""Small real graphs. Their effects go to a file, so that they can be counted across processes."""

import json
import operator
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.config import get_config
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Send, interrupt

CHOICES = ["approve", "edit", "cancel"]


class State(TypedDict, total=False):
    answers: Annotated[list[Any], operator.add]
    amount: int
    phase: str


class World:
    """What graphs do to the outside, and the faults that a test puts in their way."""

    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def current(cls):
        return cls(get_config()["configurable"]["world"])

    def do(self, *effect):
        with (self.folder / "effects").open("a") as file:
            file.write(json.dumps(effect) + "\n")
        if (self.folder / f"broken-{effect[0]}").exists():
            raise RuntimeError(f"{effect[0]} is down")

    def effects(self, name=None):
        file = self.folder / "effects"
        lines = [tuple(json.loads(line)) for line in file.open()] if file.exists() else []
        return [line for line in lines if name in (None, line[0])]

    def let_pass(self, *pids):
        for pid in pids:
            (self.folder / f"pass-{pid}").touch()

    def break_(self, name):
        (self.folder / f"broken-{name}").touch()

    def mend(self, name):
        (self.folder / f"broken-{name}").unlink()


def ask(name):
    answer = interrupt({"question": name})
    World.current().do(name, answer)
    return [[name, answer]]


def asking(name):
    return lambda state: {"answers": ask(name)}


def doing(name):
    return lambda state: World.current().do(name)


def line(**nodes):
    return StateGraph(State).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))


def chain():
    return line(draft=doing("draft"), review=asking("first"), send=doing("send"), log=doing("log"))


def twice():
    return line(review=lambda state: {"answers": ask("first") + ask("second")}, send=doing("send"))


def parallel():
    graph = line(left=asking("left"), send=doing("send"))
    graph.add_node("right", asking("right")).add_edge(START, "right")
    return graph.add_edge("right", "send")


def fanned():
    """Three questions at once: two tasks of one node, and one in a subgraph."""
    graph = line(inner=line(one=asking("inner")).compile(), send=doing("send"))
    graph.add_node("each", lambda name: {"answers": ask(name)}).add_edge("each", "send")
    sends = [Send("each", name) for name in ("left", "right")]
    return graph.add_conditional_edges(START, lambda state: sends, ["each"])


def nested():
    inner = line(draft=doing("draft"), one=asking("first"), two=asking("second")).compile()
    return line(inner=inner, send=doing("send"))


def hidden():
    """A subgraph that LangGraph cannot see from outside, as one behind a tool is."""
    box = {"inner": line(one=asking("first"), two=asking("second")).compile()}
    return line(inner=lambda state: next(iter(box.values())).invoke({}), send=doing("send"))


def edit_loop():
    def review(state):
        return {"answers": ask(f"draft {len(state['answers']) + 1}")}

    graph = line(review=review).add_node("send", doing("send"))
    return graph.add_conditional_edges(
        "review", lambda state: "review" if len(state["answers"]) < 3 else "send"
    )


def payment():
    """Offers a choice, and pays only if it is approved."""

    def review(state):
        asked = {"question": "Pay?", "data": {"amount": state["amount"]}, "options": CHOICES}
        answer = interrupt(asked)
        return {"answers": [answer], "phase": "cancelled" if answer == "cancel" else "reviewed"}

    graph = line(review=review)
    graph.add_node("pay", lambda state: World.current().do("pay", state["amount"]))
    routes = {"approve": "pay", "cancel": END}
    return graph.add_conditional_edges(
        "review", lambda state: routes.get(state["answers"][-1], "review"), ["pay", "review", END]
    )


def gated():
    """Between its questions, it holds each process up until the test lets that one pass."""

    def gate(state, runtime: Runtime):
        world, pid = World.current(), os.getpid()
        world.do("entered", pid)
        while not (world.folder / f"pass-{pid}").exists():
            time.sleep(0.02)
        world.do("left", pid)
        with suppress(Exception):  # So that the checkpoint is tried even if this is refused.
            runtime.store.put(("passed",), str(pid), {})
        return {"answers": [pid]}

    return line(one=asking("first"), gate=gate, two=asking("second"))


def careless():
    """Writes its answer as it comes, to a list whose reducer rejects anything else."""
    return line(review=lambda state: {"answers": interrupt("Which?")})


def strict_router():
    graph = line(review=asking("first")).add_node("send", doing("send"))
    routes = {"yes": "send", "no": END}
    return graph.add_conditional_edges("review", lambda state: routes[state["answers"][-1][1]])


def guarded(**stops):
    """Stops before it pays. A large amount goes another way, which is guarded too."""
    graph = line(draft=lambda state: {"phase": "drafted"})
    for name in ("pay", "wire"):
        graph.add_node(name, lambda state, name=name: World.current().do(name, state["amount"]))
    graph.add_conditional_edges("draft", lambda state: "wire" if state["amount"] > 1000 else "pay")
    return graph.compile(**{"interrupt_before": ["pay", "wire"]} | stops)


def guarded_after():
    return guarded(interrupt_after=["draft"], interrupt_before=["wire"])


def guarded_inside():
    return line(inner=guarded())


def asynchronous():
    async def review(state):
        return {"answers": ask("first")}

    async def send(state, runtime: Runtime):
        await runtime.store.aput(("sent",), "mail", {"answers": state["answers"]})
        World.current().do("send")

    return line(review=review, send=send)


def functional():
    @task
    def step(name):
        World.current().do(name)

    @entrypoint()
    def flow(input):
        step("draft").result()
        answers = ask("first") + ask("second")
        step("send").result()
        return {"answers": answers}

    return flow


@dataclass
class Context:
    owner: str = "me"
    today: str = ""
    region: str = "eu"


def contextual():
    def review(state, runtime: Runtime[Context]):
        interrupt("Go on?")
        return {"answers": [vars(runtime.context), get_config()["configurable"].get("tier")]}

    return StateGraph(State, context_schema=Context).add_node(review).add_edge(START, "review")


def graphs():
    makers = [chain, twice, parallel, nested, hidden, edit_loop, payment, strict_router]
    makers += [gated, careless, guarded, guarded_after, guarded_inside]
    return {make.__name__: make() for make in [*makers, asynchronous, functional, contextual]}
