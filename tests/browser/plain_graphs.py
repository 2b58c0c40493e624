"""Graphs with plain questions. Most are those that the reading of code is tested with."""

from datetime import date
from decimal import Decimal

from langgraph.types import interrupt

from tests.node_analysis.nodes import CASES
from tests.node_analysis.nodes_base import line


def _correct_text(state):
    return {"draft": interrupt({"question": "Correct it.", "to": "Ana", "draft": state["draft"]})}


def _read_invoice(state):
    invoice = {"payee": "Acme", "total": Decimal("19.90"), "due": date(2027, 1, 31), "count": 2}
    return {"record": invoice}


def _correct_invoice(state):
    return {"record": interrupt({"question": "Correct the invoice.", "invoice": state["record"]})}


def _book(state):
    return {"answer": "{payee} {total!r} {due!r} {count!r}".format(**state["record"])}


def _ask(state):
    payload, schema = state["record"]["payload"], state["record"].get("schema")
    return {"answer": interrupt(payload, response_schema=schema)}


def _look_up(state):
    """What becomes of the answer is settled by a name in the state."""
    answer = interrupt({"question": "Send it?", "draft": state["draft"], "record": state["record"]})
    return getattr(Handlers, state.get("status", "keep"))(answer)


class Handlers:
    @staticmethod
    def keep(answer):
        return {"answer": answer, "done": ["acted"]}


BUILDERS = {case.name: case.build for case in CASES}
BUILDERS |= {"text": line(_correct_text), "invoice": line(_read_invoice, _correct_invoice, _book)}
BUILDERS |= {"typed": line(_ask), "unknown": line(_look_up)}


def __getattr__(name):
    """Lets langgraph.json name any of them."""
    if name not in BUILDERS:
        raise AttributeError(name)
    return BUILDERS[name]()
