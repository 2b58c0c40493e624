"""What would have items held or asked twice, and the lines of signoff.toml that mend it."""

import asyncio
import itertools
import json
import sqlite3
import threading
import tomllib
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import TypedDict
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from pydantic import BaseModel

from signoff import Desk
from signoff.config import toml_writer
from tests.check import graphs
from tests.check.graphs import State, doing, effects, line

BOTH_WAYS = pytest.mark.parametrize("approve_all", [False, True])


def asking(payload):
    def review(state):
        effects.append("review")
        return {"log": [interrupt(payload())]}

    return review


def asks(payload):
    return lambda: line(review=asking(payload), pay=doing("pay"))


def with_an_id():
    return {"question": "Pay?", "request_id": str(uuid4())}


def inbox(action="pay", **args):
    allowed = dict.fromkeys(["allow_accept", "allow_ignore", "allow_edit", "allow_respond"], True)
    return {"action_request": {"action": action, "args": args}, "config": allowed}


def in_a_subgraph():
    return line(inner=line(review=asking(with_an_id)).compile(), pay=doing("pay"))


def in_a_task():
    @task
    def review():
        return interrupt(with_an_id())

    @entrypoint()
    def flow(input):
        return review().result() and effects.append("pay")

    return flow


def on_a_loop():
    async def review(state):
        return {"log": [interrupt(with_an_id())]}

    return line(review=review, pay=doing("pay"))


def in_middleware():
    options = {"allowed_decisions": ["approve"], "description": lambda *_: f"Ticket {uuid4()}"}
    middleware = [HumanInTheLoopMiddleware({"pay": options})]
    return create_agent(graphs.Model(rounds=(("pay",),)), [graphs.pay], middleware=middleware)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("make", "node", "name"),
    [
        (asks(with_an_id), "review", "request_id"),
        (in_a_subgraph, "inner/review", "request_id"),
        (in_a_task, "flow/review", "request_id"),
        (on_a_loop, "review", "request_id"),
        (in_middleware, "HumanInTheLoopMiddleware.after_model", "description"),
        (asks(lambda: [inbox(key=str(uuid4())), inbox("mail")]), "review", "key"),
        (asks(lambda: {"rows": [{"id": str(uuid4())}] * 2}), "review", "rows.id"),
        (asks(lambda: {"rows": {str(uuid4()): 40}}), "review", "rows"),
    ],
)
def test_a_field_that_differs_is_named_and_passes_once_declared(
    check, make, node, name, approve_all
):
    report = check(make, approve_all=approve_all)
    found = report.lines[3]
    assert (found.verdict, found.node) == ("FAIL", node)
    assert "does not matter to the decision" in found.fix
    (suggested,) = tomllib.loads(report.toml)["graphs"]["g"]["volatile"]
    assert suggested.endswith(name)
    assert suggested in found.detail
    assert effects.count("pay") == approve_all

    mended = check(make, toml=report.toml, approve_all=approve_all)
    assert (mended.passes(strict=approve_all), mended.toml) == (True, None)


@BOTH_WAYS
@pytest.mark.parametrize(
    "payload",
    [
        lambda: {"question": f"Pay, as of {datetime.now(UTC).isoformat()}?"},
        lambda: {"signoff": 1, "title": f"Pay {uuid4()}", "data": {"amount": 40}},
    ],
)
def test_what_the_desk_overlooks_is_no_difference(check, payload, approve_all):
    assert check(asks(payload), approve_all=approve_all).passes(strict=approve_all)
    assert effects.count("review") == 2


@BOTH_WAYS
@pytest.mark.parametrize(
    "payload",
    [
        lambda: inbox(f"pay_{uuid4()}", key=str(uuid4())),
        lambda: {str(uuid4()): 40},
        lambda: f"Pay {uuid4()}?",
    ],
)
def test_nothing_is_suggested_for_what_cannot_be_allowed(check, payload, approve_all):
    report = check(asks(payload), approve_all=approve_all)
    assert (report.lines[3].verdict, report.toml) == ("FAIL", None)
    assert "volatile" not in report.lines[3].fix
    assert effects == ["review", "review"]


@BOTH_WAYS
def test_tools_that_ask_in_another_order_ask_the_same(check, approve_all):
    turns = [threading.Event() for _ in range(6)]
    order, both = ["pay", "mail", "mail", "pay", "pay", "mail"], threading.Barrier(2, timeout=30)
    runs = {"pay": itertools.count(), "mail": itertools.count()}

    def asking_tool(called):
        @tool(called)
        def ask(name: str) -> str:
            """Asks when it is its turn."""
            both.wait()
            turn = order.index(called, 2 * next(runs[called]))
            assert turn == 0 or turns[turn - 1].wait(30)
            try:
                return str(interrupt({"tool": called}) and effects.append(called))
            finally:
                turns[turn].set()

        return ask

    def model(state):
        return {"messages": [graphs.Model(rounds=(("pay", "mail"),)).invoke(state["messages"])]}

    tools = ToolNode([*map(asking_tool, runs)])
    report = check(lambda: line(MessagesState, model=model, tools=tools), approve_all=approve_all)
    assert (report.lines[3].verdict, report.toml) == ("PASS" if approve_all else "HOLD", None)
    assert set(effects) == ({"pay", "mail"} if approve_all else set())


def test_a_changed_task_beside_another_uses_up_no_answer(check):
    @task
    async def review(name):
        effects.append((name, interrupt(with_an_id())))

    @entrypoint()
    async def flow(input):
        await asyncio.gather(review("left"), review("right"))

    report = check(lambda: flow, answers=["one", "two"])
    assert sorted(effects) == [("left", "one"), ("right", "two")]
    assert [each.number for each in report.lines if each.verdict != "PASS"] == [4]


def test_what_is_declared_is_kept_and_every_question_adds_its_own(check):
    def make():
        second = asking(lambda: {"trace": str(uuid4()), "nonce": str(uuid4())})
        return line(first=asking(with_an_id), second=second, end=lambda s: effects.append(s["log"]))

    report = check(make, toml='graphs.g.volatile = ["nonce"]', answers=["one", "two"])
    assert report.toml == '[graphs.g]\nvolatile = ["nonce", "request_id", "trace"]'
    assert "nonce" not in report.lines[3].detail
    assert effects == ["review"] * 6 + [["one", "two"]]


def test_answers_stay_with_their_questions_when_an_earlier_one_changes_late(check):
    runs = itertools.count()

    def review(state):
        effects.append([interrupt({"late": next(runs) > 1}), interrupt("Sure?")])

    report = check(lambda: line(review=review), answers=["one", "two"])
    assert (effects, report.toml) == ([["one", "two"]], '[graphs.g]\nvolatile = ["late"]')


def test_a_question_that_keeps_changing_elsewhere_is_given_up(check):
    runs = itertools.count()
    report = check(asks(lambda: {f"n{n}": 1 for n in range(next(runs) + 1)}), approve_all=True)
    assert effects == ["review"] * 3
    assert [each.verdict for each in report.lines[3:5]] == ["FAIL", "HOLD"]


@BOTH_WAYS
def test_a_node_that_no_longer_calls_what_asked_fails(check, approve_all):
    runs, inner = itertools.count(), line(review=graphs.review).compile()

    def outer(state):
        return None if next(runs) else inner.invoke(state)

    report = check(lambda: line(outer=outer, pay=doing("pay")), approve_all=approve_all)
    assert [(each.number, each.node) for each in report.lines if each.verdict == "FAIL"] == [
        (4, "outer")
    ]
    assert "pay" not in effects


def test_a_waiting_sibling_runs_again_only_for_its_own_answer(check):
    check(graphs.two_questions_side_by_side, approve_all=True)
    assert effects == ["review"] * 4 + ["pay"]


@pytest.mark.parametrize("options", [{}, {"approve_all": True}, {"answers": ["approve"]}])
def test_a_question_that_is_too_large_fails_and_is_not_the_answers_fault(check, options):
    report = check(asks(lambda: inbox(sql="x" * 600_000)), **options)
    assert (report.lines[8].verdict, report.lines[8].node) == ("FAIL", "review")
    assert (report.misfit, report.toml, "pay" in effects) == (None, None, False)


@dataclass
class Shop:
    region: str = "eu"
    limits: dict = field(default_factory=dict)
    fee: Decimal = Decimal("0.10")
    coupon: str | None = None
    api_key: str = graphs.KEY


class Account(BaseModel):
    user: str
    retries: int = 2


class Loose(TypedDict):
    user: str


def in_context(schema, payload=lambda: "Pay?"):
    def pay(state, runtime):
        effects.append(runtime.context)

    graph = StateGraph(State, context_schema=schema).add_edge(START, "review")
    return graph.add_sequence([("review", asking(payload)), ("pay", pay)])


@pytest.mark.parametrize(
    ("make", "context", "suggested"),
    [
        (lambda: in_context(Shop), None, {"region": "eu"}),
        (lambda: line(inner=in_context(Shop).compile()), {"region": "us"}, {"region": "us"}),
        (lambda: in_context(Account), {"user": "kim"}, {"user": "kim", "retries": 2}),
        (lambda: in_context(Loose), {"user": "kim"}, {"user": "kim"}),
    ],
)
def test_a_lost_context_is_noted_and_fails_no_strict_check(check, make, context, suggested):
    report = check(make, context=context, approve_all=True)
    assert (report.lines[8].verdict, report.passes(strict=True)) == ("NOTE", True)
    assert tomllib.loads(report.toml) == {"graphs": {"g": {"context": suggested}}}
    ran_with = effects[-1]

    assert check(make, toml=report.toml, approve_all=True).lines[8].verdict == "PASS"
    assert effects[-1] == ran_with


@pytest.mark.parametrize(
    ("schema", "context", "name"),
    [(Loose, None, "user"), (Shop, {"api_key": "hunter2!"}, "api_key")],
)
def test_a_context_that_lacks_a_value_is_only_a_comment(check, schema, context, name):
    report = check(lambda: in_context(schema), context=context)
    assert tomllib.loads(report.toml) == {"graphs": {"g": {}}}
    assert f"if secret: {name}" in report.toml
    assert "hunter2" not in json.dumps(report.as_json())


def test_a_given_context_goes_before_the_files(check):
    declared = 'graphs.g.context = { region = "us" }'
    check(lambda: in_context(Shop), toml=declared, context={"region": "ca"}, approve_all=True)
    assert effects[-1].region == "ca"


def test_resume_with_supplies_a_context(check):
    report = check(lambda: in_context(Shop), toml='graphs.g.resume_with = "a:b"', approve_all=True)
    assert (report.lines[8].verdict, report.toml) == ("PASS", None)


@pytest.mark.parametrize(("before", "after"), [(2, 1), (3, 1), (1, 3), (1, 4)])
def test_the_step_limit_fails_just_the_runs_that_the_desk_stops(check, tmp_path, before, after):
    def make():
        steps = {f"a{n}": doing("a") for n in range(before - 1)} | {"review": graphs.review}
        return line(**steps, **{f"b{n}": doing("b") for n in range(after - 1)})

    config = {"graphs": {"g": {"step_limit": 2}}}
    with Desk.open(tmp_path / "signoff.db", {"g": make()}, config=config, workers=1) as desk:
        thread = desk.wait(desk.submit("g", {"amount": 4}).id)
        for item in thread.items:
            desk.decide(item.id, "reply", True, by="lee")
        status = desk.wait(thread.id).status
    found = check(make, toml="graphs.g.step_limit = 2", approve_all=True).lines[2]
    assert status == ("failed" if before == 3 or after == 4 else "done")
    assert found.verdict == ("FAIL" if status == "failed" else "PASS")


def test_a_declared_step_limit_lets_a_long_run_end(check, monkeypatch):
    monkeypatch.setattr("signoff.check.trace.MAX_STEPS", 1)
    assert not check(graphs.chain, approve_all=True).passes(strict=True)
    assert check(graphs.chain, toml="graphs.g.step_limit = 9", approve_all=True).passes(strict=True)


PLAIN = st.recursive(
    st.text() | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@given(st.text(), PLAIN)
def test_any_name_and_value_are_read_back_as_they_were(name, value):
    written = toml_writer.table(name, [f"context = {toml_writer.value(value)}"])
    assert tomllib.loads(written) == {"graphs": {name: {"context": value}}}


def shop():
    return in_context(Shop, lambda: {"question": "Pay?", 'the "id" ' * 9: str(uuid4())})


def test_the_printed_lines_mend_the_desk_and_the_check(signoff, tmp_path):
    manifest = {"graphs": {"my shop.v2": f"{__name__}:shop"}}
    (tmp_path / "langgraph.json").write_text(json.dumps(manifest))
    with closing(sqlite3.connect(tmp_path / "signoff.db", check_same_thread=False)) as connection:
        theirs = {"configurable": {"thread_id": "1"}, "metadata": {"graph_id": "my shop.v2"}}
        shop().compile(SqliteSaver(connection)).invoke({}, theirs, context=Shop())
    command = ["check", "my shop.v2", "--graphs", "langgraph.json", "--input", "{}"]
    command += ["--yes", "--approve-all", "--strict"]

    signoff(*command, status=1, COLUMNS="50")
    printed = signoff.out.split("\n\n")[2]
    (tmp_path / "mended.toml").write_text(printed)
    assert "9 PASS" in signoff(*command, "--config", "mended.toml")

    opened = tmp_path / "signoff.db", {"my shop.v2": shop()}
    with Desk.open(*opened, workers=0) as desk:
        desk.refresh()
        assert desk.waiting()[0].held, "The check must put no file in force."
    with Desk.open(*opened, workers=1, config=tmp_path / "mended.toml") as desk:
        desk.refresh()
        desk.decide(desk.waiting()[0].id, "reply", True, by="lee")
        assert (desk.wait("1").status, effects[-1]) == ("done", Shop())
