"""Nodes that test their answer for truth, as in `if answer:`."""

from typing import Literal

from langchain_core.tools import tool
from langgraph import types
from langgraph.func import entrypoint, task
from langgraph.graph import END
from langgraph.types import Command, interrupt

from tests.node_analysis.nodes_base import YES_NO, Case, calling, fork, line


def pay_if_true(state):
    if interrupt({"question": "Pay this?", "amount": state["amount"]}):
        return {"done": ["paid"]}
    return {"status": "declined"}


def confirm_deletion(state):
    confirmed = interrupt({"type": "confirmation", "message": "Delete 14 old backups?"})
    if not confirmed:
        return {"status": "kept"}
    return {"done": ["deleted"]}


def choose_next(state) -> Command[Literal["act", "skip"]]:
    ok: bool = interrupt(f"Go ahead with '{state['request']}'?")
    return Command(goto="act" if ok else "skip", update={"approved": bool(ok)})


async def deploy(state):
    if (go := types.interrupt(value={"question": "Deploy?", "version": "2.4.1"})) is True:
        return {"done": ["deployed"], "approved": go}
    return {"approved": False}


def pay_small_sums_unasked(state):
    if state["amount"] > 50 and not interrupt({"over_limit_by": state["amount"] - 50}):
        return Command(goto=END)
    return Command(goto="act")


@tool
def drop_table(table: str) -> str:
    """Drops a table."""
    allowed = interrupt({"tool": "drop_table", "table": table})
    return f"Done: dropped {table}" if allowed else "The user did not allow it."


@task
def publish(text):
    return f"published {text}"


@entrypoint()
def publishing(inputs):
    may_publish = interrupt({"text": inputs["draft"], "ask": "May this be published?"})
    return {"done": [publish(inputs["draft"]).result()] if may_publish else []}


def confirm(question, **details):
    return bool(interrupt({"question": question, **details}))


def close_account(state):
    if confirm("Close the account?", holder=state["record"]["payee"]):
        return {"done": ["closed"]}
    return {}


def stop_if_true(state):
    abort = interrupt({"warning": "The disk is nearly full.", "question": "Abort the import?"})
    if abort:
        return {"status": "aborted"}
    return {"done": ["imported"]}


def ask_twice(state):
    if not interrupt("Wipe the staging database?"):
        return {"status": "kept"}
    really = interrupt("This cannot be undone. Type WIPE to go on.")
    return {"done": ["wiped"]} if really == "WIPE" else {"status": "kept"}


def truth(name, build, **others):
    return Case(name, "truth", build, **{"yes": True, "no": False, "controls": YES_NO, **others})


CASES = [
    truth("truth_of_the_call", line(pay_if_true)),
    truth("type_confirmation", line(confirm_deletion)),
    truth("truth_picks_goto", fork(choose_next)),
    truth("async_walrus_is_true", line(deploy)),
    truth("truth_in_a_longer_condition", fork(pay_small_sums_unasked)),
    truth("truth_in_a_tool", **calling(drop_table, table="orders")),
    truth("truth_in_an_entrypoint", lambda: publishing),
    truth("helper_asks", line(close_account), reads_in="helper"),
    truth("true_stops", line(stop_if_true), yes=False, no=True),
    truth("first_of_two_questions", line(ask_twice), after=("WIPE",)),
]
