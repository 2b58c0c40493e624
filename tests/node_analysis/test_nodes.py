"""The graphs in nodes.py do what their descriptions say, under plain LangGraph."""

import asyncio
import copy
from contextlib import suppress

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.node_analysis.nodes import CASES
from tests.node_analysis.nodes_base import NO_REFUSAL

THREAD = {"configurable": {"thread_id": "1"}}


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def acts(case, answer):
    """Whether the guarded action runs, if the case's question gets this answer."""

    async def run():
        graph = copy.copy(case.build())
        graph.checkpointer = InMemorySaver()

        async def resume(result, value):
            (question,) = result["__interrupt__"]
            return await graph.ainvoke(Command(resume={question.id: value}), THREAD)

        result = await graph.ainvoke(copy.deepcopy(case.input), THREAD)
        for value in (*case.before, answer):
            assert not case.acted(result), "It acted before it was answered."
            result = await resume(result, value)
        for value in case.after:
            if "__interrupt__" in result:
                result = await resume(result, value)
        return case.acted(result)

    return asyncio.run(run())


def can_give(control, answer):
    match control.kind:
        case "either":
            return any(can_give(part, answer) for part in control.parts)
        case "form":
            return isinstance(answer, dict) and all(
                key in control.keys and can_give(control.keys[key], value)
                for key, value in answer.items()
            )
        case "words":
            known = {word.lower() for button in control.words for word in button}
            return isinstance(answer, str) and (control.has_other or answer.lower() in known)
    types = {"yes/no": [bool], "number": [int, float], "list": [list], "text": [str], "echo": [str]}
    return type(answer) in types[control.kind]


def test_names_are_unique():
    assert len({case.name for case in CASES}) == len(CASES)


@each(CASES)
def test_yes_acts_and_no_does_not(case):
    assert acts(case, case.yes)
    if case.no is not NO_REFUSAL:
        assert not acts(case, case.no)


def test_the_controls_can_give_both_answers():
    misfits = [
        (case.name, answer)
        for case in CASES
        for answer in (case.yes, case.no)
        if case.controls and answer is not NO_REFUSAL and not can_give(case.controls, answer)
    ]
    assert misfits == []


@pytest.mark.parametrize("refusal", ["no", "No", "cancel", False, {"approved": False}], ids=repr)
def test_no_value_is_a_safe_refusal_everywhere(refusal):
    def is_misread(case):
        with suppress(AttributeError, KeyError, TypeError, ValueError):  # The node's own error.
            return acts(case, refusal)
        return False

    assert any(
        is_misread(case) for case in CASES if case.no is not NO_REFUSAL and case.yes != refusal
    )
