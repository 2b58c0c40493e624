"""The demo's rules, and sample decisions to test rules against. No real database gets either."""

from random import Random
from typing import Any

from signoff.config import signoff_toml
from signoff.demo.samples import BY, thread_id
from signoff.desk.desk import Desk
from signoff.domain.items import Action
from signoff.storage.configs import Configs

GRAPH = "refund"
REFUNDS = 150

_IS_LARGE = 'graph == "invoice" && data.total != null && data.total > 5000'
_IS_DEAR = f'graph == "{GRAPH}" && data.amount > 200'
CONFIG = {
    "queues": {"finance": {"members": ["group:finance"]}},
    "rules": [
        {"name": "no large refunds", "when": _IS_DEAR, "auto": "cancel", "shadow": True},
        {"name": "large invoices", "when": _IS_LARGE, "queue": "finance", "approvals": 2},
        {"name": "late invoices", "when": _IS_LARGE, "after": "2d", "priority": 90},
    ],
}
_LARGE_INVOICE = """\
Vendor: Tamar Kitchen Fitters Ltd
Invoice no. TK-318
Date: 7 December 2026
Espresso machine 1 x £6,450.00 = £6,450.00
Grinder 2 x £890.00 = £1,780.00
Fitting, hours 6 x £55.00 = £330.00
VAT: £1,712.00
Total: £10,272.00"""
_REASONS = ["Damaged", "Late", "Wrong item", "Changed their mind"]


def add_history(desk: Desk) -> None:
    """To a new database. Each thread is a real run, and is decided under the samples' name."""
    if not {GRAPH, "invoice"} <= {entry.name for entry in desk.core.catalog}:
        return
    Configs(desk.core.database).store(signoff_toml.read(CONFIG).as_json(), BY, replace=True)
    desk.core.config.refresh()
    random = Random(7)
    for order in range(1001, 1001 + REFUNDS):
        amount = round(
            random.uniform(3, 50) if random.random() < 0.88 else random.uniform(50, 400), 2
        )
        refund = {"order": str(order), "amount": amount, "reason": random.choice(_REASONS)}
        id = thread_id(f"refund-{order}")
        (item,) = desk.wait(desk.submit(GRAPH, {"refund": refund}, by=BY, thread_id=id).id).items
        desk.decide(item.id, *_answer(amount, random), by=BY)
    desk.wait(id)


def add_large_invoice(desk: Desk) -> None:
    """It has one of the two approvals that the demo's rules demand."""
    if desk.core.catalog.config.rules:
        id = thread_id("large-invoice")
        desk.submit("invoice", _LARGE_INVOICE, owner="noor", by=BY, thread_id=id)
        desk.decide(desk.wait(id).items[0].id, "approve", by=BY)


def _answer(amount: float, random: Random) -> tuple[Action, Any]:
    """Small ones always pass, so that a rule for those can be earned and one for all cannot."""
    if amount <= 75 or random.random() < 0.6:
        return "approve", ...
    return (
        ("cancel", ...) if random.random() < 0.5 else ("approve", {"amount": round(amount / 2, 2)})
    )
