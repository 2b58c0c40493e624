"""Rules that take the model's place when there is none: one tool a request, then its result."""

import re
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from rapidfuzz import fuzz, utils

from signoff.kit import Case, languages

from ..career.records import new_id
from ..todos.records import Todos
from ..todos.requests import read_action, read_todo
from ..todos.text import LONGEST, ending, fold, has

HELP = (
    "No model is set, so a few rules stand in for one. They can calculate, read your todos or"
    " career, and add, complete or delete a todo. Try “What is 3 + 5 * 2?”."
)
WHICH = "I could not tell which todo you mean. Say its title, or ask me to list your todos."
LEFT_ALONE = "I left your todos as they are."
_SIGNS = str.maketrans("×÷−（）＋－＊／", "*/-()+-*/")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d{1,2}\b)")
_OPERATION = re.compile(r"[\d)]\s*+[-+*/%^]")
_SURE = 80


def respond(messages: list[AnyMessage], case: Case) -> AIMessage:
    last = messages[-1] if messages else AIMessage("")
    if isinstance(last, ToolMessage):
        return _saying(last.artifact)
    text = str(last.text)
    short = text[:LONGEST]
    action = read_action(text, case.today)
    if action == "create":
        return _calling("add_todo", read_todo(text, case.today).values)
    for tool in ("delete_todo", "complete_todo"):
        if _asks(tool, short):
            if _is_denied(tool, fold(short)):
                return _saying(LEFT_ALONE)
            todo = _todo_named(short, case)
            return _calling(tool, {"todo_id": todo["id"]}) if todo else _saying(WHICH)
    if _asks("read_story", short):
        return _calling("read_story", {})
    if action == "list":
        return _calling("list_todos", {})
    expression = _expression(short)
    if _OPERATION.search(expression) or _asks("calculator", short):
        return _calling("calculator", {"expression": expression})
    return _saying(HELP)


def _saying(words: str) -> AIMessage:
    return AIMessage(words, name="rules")


def _calling(tool: str, arguments: dict[str, Any]) -> AIMessage:
    call = {"name": tool, "args": arguments, "id": new_id("call")}
    return AIMessage("", name="rules", tool_calls=[call])


def _asks(tool: str, text: str) -> bool:
    return any(has(language, tool, fold(text)) for language in languages("agent"))


def _is_denied(tool: str, text: str) -> bool:
    return any(
        ending(language, "denied", text, verb.start())
        for language in languages("agent")
        for pattern in language.patterns(tool)
        if (verb := pattern.search(text))
    )


def _without(name: str, text: str) -> str:
    for language in languages("agent"):
        for pattern in language.patterns(name):
            text = pattern.sub(" ", text)
    return text


def _expression(text: str) -> str:
    """All but the asking. Picking out the part that is arithmetic would answer another question."""
    text = _without("asking", _without("calculator", fold(text))).translate(_SIGNS)
    for language in languages("agent"):
        signs = language.words("operator")
        for pattern in language.patterns("operator"):
            for words in pattern.findall(text):
                text = text.replace(words, f" {signs[words.lower()]} ", 1)
    return " ".join(_DECIMAL_COMMA.sub(".", text).split()).strip(" ?!=:,？。：，").rstrip(".")


def _todo_named(text: str, case: Case) -> dict[str, Any] | None:
    """The one todo whose title the text has, or has a part of."""
    words = fold(text)
    for name in ("delete_todo", "complete_todo", "filler"):
        words = _without(name, words)
    scored = []
    for todo in Todos(case.store, case.owner).by_due_date():
        title = _without("filler", fold(todo["title"]))
        score = fuzz.token_set_ratio(title, words, processor=utils.default_process)
        is_exact = utils.default_process(title).split() == utils.default_process(words).split()
        if score >= _SURE:
            scored.append((score + is_exact, todo))
    top = max((score for score, _ in scored), default=0)
    best = [todo for score, todo in scored if score == top]
    return best[0] if len(best) == 1 else None
