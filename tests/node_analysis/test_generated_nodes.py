"""Nodes made of every way to get at an answer, to tidy it, to test it and to act on it.

What the reader says of each answer is compared with what the graph really does.
"""

import importlib.util
import itertools
import random

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from signoff.formats import plain
from signoff.node_analysis import GraphCode
from tests.node_analysis.asking import REFUSALS

PARTS = [
    "a",
    'a["approved"]',
    'a.get("action")',
    'a.get("decision", "approve")',
    '(a or {}).get("go_ahead", False)',
    '(a.get("action") if isinstance(a, dict) else a)',
    '(a["verdict"] if "verdict" in a else "yes")',
]
TIDYINGS = ["{}", "{}.lower()", "str({}).strip().casefold()", '({} or "")']
TESTS = [
    "{}",
    '{} == "yes"',
    '"approve" == {}',
    '{} in ("y", "ok")',
    '{} != "reject"',
    '{} not in ["no", "cancel"]',
    "{} is True",
    "{} is not False",
    'str({}).startswith("y")',
    '{} in (True, "true")',
]
BODIES = [
    "if {test}:\n        act()",
    'if not ({test}):\n        return {{"note": a}}\n    act()',
    'ok = bool({test})\n    log("pay" if ok else "leave", a)',
    'return Command(goto="pay" if {test} else END)',
    'return {{"ok": bool({test})}}',
    'if ({test}) and state.get("amount", 1) > 0:\n        return Command(goto="pay")',
    'return Command(goto=END if not ({test}) and state.get("amount") else "pay")',
    "try:\n        assert {test}\n    except Exception:\n        return\n    act()",
    "try:\n        ok = {test}\n    except Exception:\n        ok = 1\n    if ok:\n        act()",
    "match bool({test}):\n        case True:\n            act()",
]
MODULE = """
from typing import Any, TypedDict
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

DONE = []

class State(TypedDict, total=False):
    amount: int
    ok: bool
    note: Any

def log(event, *details):
    DONE.append(event)

def act(state=None):
    log("pay")

def ask(state):
    a = interrupt("Pay?")
    {body}

builder = StateGraph(State).add_node(ask).add_node("pay", act).add_edge(START, "ask")
builder.add_conditional_edges("ask", lambda state: "pay" if state.get("ok") else END)
"""
EVERY_BODY = [
    body.format(test=test.format(tidying.format(part)))
    for part, tidying, test, body in itertools.product(PARTS, TIDYINGS, TESTS, BODIES)
]


def faults_of(body, file):
    file.write_text(MODULE.format(body=body))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    graph, threads = module.builder.compile(InMemorySaver()), itertools.count()

    def acts(answer):
        config = {"configurable": {"thread_id": next(threads)}}
        (question,) = graph.invoke({}, config)["__interrupt__"]
        module.DONE.clear()
        try:
            graph.invoke(Command(resume={question.id: answer}), config)
        except (AttributeError, KeyError, TypeError):  # The answer has the wrong shape.
            return None
        return "pay" in module.DONE

    usage = GraphCode(graph).usage("ask", "Pay?", {})
    if isinstance(usage, str):
        return [usage]
    faults = [f"{no!r} acts" for no in REFUSALS if usage.verdict(no) and acts(no)]
    for choice in usage.choices:
        sent, meant = plain.filled(choice, {}), {"approved": True, "cancelled": False}
        if choice["verdict"] in meant and acts(sent) is not meant[choice["verdict"]]:
            faults.append(f"{choice['label']} sends {sent!r}")
    return faults


def test_no_refusal_acts_and_each_button_does_what_it_says(tmp_path):
    bodies = random.Random(1).sample(EVERY_BODY, 150)
    found = {body: faults_of(body, tmp_path / f"node_{n}.py") for n, body in enumerate(bodies)}
    assert {body: faults for body, faults in found.items() if faults} == {}
