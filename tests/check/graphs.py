"""Small graphs, sound and faulty. What they do to the outside is noted in `effects`."""

import asyncio
import itertools
import operator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ModelCallLimitMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.channels import UntrackedValue
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, RetryPolicy, Send, interrupt

from tests.support.versions import if_supported

KEY = "sk-" + "a1" * 20
effects: list[str] = []


class State(TypedDict, total=False):
    log: Annotated[list[Any], operator.add]
    amount: int
    extra: Any


def line(state=State, /, **nodes):
    return StateGraph(state).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))


def doing(name):
    return lambda state: effects.append(name)


def review(state):
    effects.append("review")
    return {"log": [interrupt({"question": "Pay?", "amount": state.get("amount")})]}


@tool
def look_up(name: str) -> str:
    """Finds a price."""
    effects.append("look_up")
    return "40"


@tool
def pay(name: str) -> str:
    """Pays."""
    effects.append("pay")
    return "paid"


@tool("pay")
def pay_if_approved(name: str) -> str:
    """Asks, and pays."""
    return pay.invoke({"name": name}) if interrupt(f"Pay {name}?") else "not paid"


class Model(BaseChatModel):
    """Calls each round's tools, and then says that it is done."""

    rounds: tuple[tuple[str, ...], ...] = ()

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        turn = sum(isinstance(message, AIMessage) for message in messages)
        names = self.rounds[turn] if turn < len(self.rounds) else ()
        calls = [{"name": n, "args": {"name": "kim"}, "id": f"{n}{turn}"} for n in names]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("ok", tool_calls=calls))])


# Sound


def chain():
    return line(draft=doing("draft"), review=review, pay=doing("pay"))


def agent(**options):
    middleware = [HumanInTheLoopMiddleware({"pay": True}), ModelCallLimitMiddleware(run_limit=9)]
    model = Model(rounds=(("look_up",), ("look_up", "pay")))
    return create_agent(model, [look_up, pay], middleware=middleware, **options)


def agent_behind_a_tool():
    box = {"agent": agent()}

    @tool
    def delegate(name: str) -> str:
        """Hands the work to another agent."""
        return next(iter(box.values())).invoke({"messages": [name]})["messages"][-1].text

    return create_agent(Model(rounds=(("delegate",),)), [delegate])


def asking_tool():
    return create_agent(Model(rounds=(("look_up", "pay"),)), [look_up, pay_if_approved])


def nested():
    class Inner(State):
        private: str

    def think(state):
        return {"private": Model().invoke("hello").text}

    inner = line(Inner, think=think, review=review, again=think).compile()
    return line(inner=inner, pay=doing("pay"))


def called_subgraph():
    inner = chain().compile()
    return line(outer=lambda state: inner.invoke(state))


def fan_out():
    graph = line(split=doing("split")).add_node("part", lambda state: {"log": [state["amount"]]})
    graph.add_conditional_edges("split", lambda _: [Send("part", {"amount": n}) for n in range(3)])
    graph.add_sequence([("review", review), ("pay", doing("pay"))])
    return graph.add_edge("part", "review")


def two_questions_side_by_side():
    graph = line(left=review).add_node("right", review).add_edge(START, "right")
    return graph.add_node("pay", doing("pay")).add_edge(["left", "right"], "pay")


def commanded():
    def decide(state) -> Command[Literal["pay"]]:
        return Command(graph=Command.PARENT, goto="pay", update={"amount": int(interrupt("Pay?"))})

    def start(state) -> Command[Literal["inner", "__end__"]]:
        return Command(goto="inner", update={"amount": 1})

    inner = line(decide=lambda state: decide(state)).compile()
    return line(start=start).add_node("inner", inner).add_node("pay", doing("pay"))


def asynchronous():
    loops = set()

    async def ask(state):
        loops.add(asyncio.get_running_loop())
        assert len(loops) == 1, "An async client would have lost its loop."
        return review(state)

    async def slow(state):
        effects.append("pay")
        await asyncio.sleep(0.3)

    graph = line(ask=ask, slow=slow).add_node("quick", doing("quick"))
    return graph.add_edge("ask", "quick")


def functional():
    @task
    def step(name):
        return (pay if name == "pay" else look_up).invoke({"name": name})

    @entrypoint()
    def flow(input):
        price = step("price").result()
        if interrupt(f"Is {price} right?") and interrupt("Pay it?"):
            return {"said": step("pay").result()}
        return None

    return flow


def at_a_breakpoint():
    return line(draft=doing("draft"), pay=doing("pay")).compile(interrupt_before=["pay"])


def with_policies():
    graph = line(review=review)
    graph.add_node("pay", doing("pay"), retry_policy=RetryPolicy())
    graph.add_node("log_it", doing("log"), **if_supported(error_handler=doing("refund")))
    return graph.add_edge("review", "pay").add_edge("pay", "log_it")


def call_after_the_question():
    def ask(state):
        return {"log": [pay.invoke({"name": "kim"}) for _ in range(2) if interrupt("Pay?") and _]}

    return line(ask=ask)


def factory():
    return lambda config: chain()


SOUND = [
    *(chain, agent, agent_behind_a_tool, asking_tool, nested, called_subgraph, fan_out),
    *(two_questions_side_by_side, commanded, asynchronous, functional, at_a_breakpoint),
    *(with_policies, call_after_the_question, factory),
]

# Faulty


def misspelt_key():
    return line(draft=lambda state: {"amuont": 4}, review=review)


def misspelt_key_in_a_subgraph():
    inner = line(draft=lambda state: Command(update={"amuont": 4})).compile()
    return line(inner=inner)


def replaced_messages():
    class Chat(TypedDict):
        history: list[AnyMessage]

    return line(Chat, answer=lambda state: {"history": [AIMessage("Hello")]})


def clashing_writes():
    graph = line(left=lambda state: {"amount": 1})
    return graph.add_node("right", lambda state: {"amount": 2}).add_edge(START, "right")


def unmapped_route():
    return line(draft=doing("draft")).add_conditional_edges("draft", lambda _: "no", {"yes": END})


def unmapped_route_not_taken():
    def route(state) -> Literal["yes", "no"]:
        return "yes"

    return line(draft=doing("draft")).add_conditional_edges("draft", route, {"yes": END})


def route_to_nowhere():
    return line(draft=doing("draft")).add_conditional_edges("draft", lambda state: "reveiw")


def goto_nowhere():
    return line(draft=lambda state: Command(goto="reveiw"))


def endless():
    return line(draft=doing("draft"), redraft=doing("redraft")).add_edge("redraft", "draft")


def changing_question():
    amounts = itertools.count(40)
    return line(review=lambda state: {"log": [interrupt({"amount": next(amounts)})]})


def changing_second_question():
    amounts = itertools.count(40)
    return line(review=lambda state: {"log": [interrupt("Go on?"), interrupt(next(amounts))]})


def asks_only_once():
    runs = itertools.count()
    return line(review=lambda _: {"log": [next(runs) or interrupt("Pay?")]}, pay=doing("pay"))


def model_before_the_question():
    prompts = map(str, itertools.count())
    return line(review=lambda state: {"log": [interrupt(Model().invoke(next(prompts)).text)]})


def tool_beside_the_question():
    def model(state):
        return {"messages": [Model(rounds=(("look_up", "pay"),)).invoke(state["messages"])]}

    return line(MessagesState, model=model, tools=ToolNode([look_up, pay_if_approved]))


def subgraph_without_checkpoints():
    inner = line(review=review).compile(checkpointer=False)
    return line(inner=lambda state: inner.invoke(state, durability="exit"))


def swallowed_question():
    def ask(state):
        with suppress(Exception):
            interrupt("Pay?")

    return line(review=ask, pay=doing("pay"))


class Forgetful(State, total=False):
    session: Annotated[str, UntrackedValue]


def forgets_at_a_pause():
    graph = line(Forgetful, log_in=lambda state: {"session": "open"})
    # A node with a handler is not made to fail, so the pause is the first to lose the value.
    graph.add_node(
        "review", lambda state: review(state), **if_supported(error_handler=doing("handled"))
    )
    return graph.add_edge("log_in", "review")


def forgets_after_a_failure():
    return line(Forgetful, log_in=lambda state: {"session": "open"}, pay=doing("pay"))


@dataclass
class Invoice:
    total: int


def undeclared_type():
    return line(draft=lambda state: {"extra": Invoice(4)}, review=review)


def unstorable_value():
    return line(draft=lambda state: {"extra": object()})


def secret_in_the_state():
    return line(log_in=lambda state: {"extra": {"headers": [f"key={KEY}"]}})


def secret_in_a_message():
    message = ToolMessage("done", tool_call_id="1", artifact={"password": "hunter2!"})
    return line(MessagesState, log_in=lambda state: {"messages": [message]})


def secret_in_an_error():
    def log_in(state):
        raise ValueError(f"{KEY} and {state['extra']['password']} were refused")

    return line(log_in=log_in)
