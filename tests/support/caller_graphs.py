"""Graphs that pay unless they are told that someone has approved."""

from dataclasses import dataclass
from typing import Annotated

from langchain_core.messages import AnyMessage
from langgraph.func import entrypoint
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.managed import RemainingSteps
from langgraph.types import interrupt
from typing_extensions import TypedDict


class Order(TypedDict, total=False):
    amount: int


class State(Order, total=False):
    approved: bool
    owner: str


class Renamed(State):
    pass


class Counted(State):
    steps: RemainingSteps


class Receipt(TypedDict):
    number: int


class Chat(MessagesState, State):
    pass


class Talk(TypedDict):
    talk: Annotated[list[AnyMessage], add_messages]


class Talked(Talk, State):
    pass


@dataclass
class Where:
    region: str = "eu"
    limit: int = 100


def review(state):
    if not state.get("approved"):
        interrupt("Pay?")


def graph(state, **schemas):
    return StateGraph(state, **schemas).add_node(review).add_edge(START, "review").compile()


def graphs():
    @entrypoint()
    def typed(order: Order):
        review(order)

    @entrypoint()
    def untyped(order: dict):
        review(order)

    return {
        "whole": graph(State, context_schema=Where),
        "renamed": graph(State, input_schema=Renamed),
        "managed": graph(Counted, input_schema=State),
        "with_output": graph(State, output_schema=Receipt),
        "narrow": graph(State, input_schema=Order),
        "chat": graph(Chat),
        "talk": graph(Talked, input_schema=Talk),
        "typed": typed,
        "untyped": untyped,
    }
