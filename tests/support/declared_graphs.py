"""Graphs that ask plain questions, and the answers that are declared for them."""

from datetime import date
from decimal import Decimal
from uuid import uuid4

from langgraph.types import interrupt

from tests.support.flows import World, line

REFUND = {
    "proposal": "details",
    "approve": {"approved": True, "reviewer": "$by"},
    "edit": {"approved": True, "details": "$data"},
    "cancel": {"approved": False, "feedback": "$note"},
}


def declaring(graph, node="confirm", more=(), **answers):
    return {"graphs": {graph: {"questions": {node: answers}, **dict(more)}}}


def _fact(name, default):
    file = World.current().folder / name
    return file.read_text() if file.exists() else default


def refunding():
    def confirm(state):
        details = {"order": "A-17", "amount": state["amount"]}
        details |= {"request_id": uuid4().hex} if _fact("has_id", "") else {}
        risk = _fact("risk", "low")
        answer = interrupt({"question": "Refund this order?", "details": details, "risk": risk})
        if answer["approved"]:
            World.current().do("refund", answer.get("details", details)["amount"])
        return {"answers": [answer]}

    return line(confirm=confirm)


def refunding_inside():
    return line(inner=refunding().compile())


def mailing():
    def confirm(state):
        answer = interrupt({"question": "Send this mail?", "draft": "Dear Kim,\n\nIt is 2*3*4."})
        if answer["send"]:
            World.current().do("mail", answer["text"])
        return {"answers": [answer]}

    return line(confirm=confirm)


def invoicing():
    def confirm(state):
        invoice = {"total": Decimal("19.90"), "due": date(2027, 1, 31), "lines": ("a", "b")}
        answer = interrupt({"invoice": invoice})
        return {"answers": [repr(answer)]}

    return line(confirm=confirm)


def paying_then_asking_why():
    def confirm(state):
        if interrupt({"question": "Pay?", "payment": {"amount": state["amount"]}}):
            World.current().do("pay", state["amount"])
        return {"answers": [interrupt("What shall the receipt say?").strip()]}

    return line(confirm=confirm)


def served():
    makers = [refunding, refunding_inside, mailing, invoicing, paying_then_asking_why]
    return {make.__name__: make() for make in makers}
