"""An invoice, and the sums that it must satisfy before it can be approved."""

from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from babel.numbers import get_currency_precision, is_currency
from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import InitErrorDetails

Data = dict[str, Any]
# A JSON number of up to 15 digits stays exact in every program that reads it.
Number = Annotated[Decimal, Field(max_digits=15)]


def _asking(question: str, **options: Any) -> Any:
    return Field(json_schema_extra={"question": question}, **options)


class Line(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, extra="forbid")

    description: str = _asking("What is this line for?", min_length=1)
    quantity: Number | None = None
    unit_price: Number | None = None
    amount: Number = _asking("What does this line come to?")


class Invoice(BaseModel):
    # The descriptions guide a model as well as the reviewer.
    model_config = ConfigDict(str_strip_whitespace=True)

    vendor: str = _asking("Who sent the invoice?", min_length=1, max_length=200)
    number: str = _asking("What is the invoice's number?", min_length=1, max_length=100)
    issued: date = _asking("When was it issued?")
    due: date | None = None
    kind: Literal["invoice", "credit_note"] = "invoice"
    currency: str = _asking("Which currency is it in?", description="A code such as EUR or USD.")
    tax_included: bool = Field(False, title="Prices include tax")
    lines: list[Line] = _asking(
        "What was charged? Add each line.",
        description="Shipping and fees are lines too, and a discount is one with a negative "
        "amount. Subtotals, tax and payments are not lines.",
    )
    tax: Number | None = Field(None, description="All the tax, as an amount.")
    total: Number = _asking("What is the total?", description="With tax, before any payments.")

    @field_validator("currency")
    @classmethod
    def _is_a_code(cls, code: str) -> str:
        if not is_currency(code):
            raise ValueError("Give the currency as its code, such as EUR or USD.")
        return code

    # `info.data` has the valid fields above the one that is checked.
    @field_validator("lines")
    @classmethod
    def _each_line_holds(cls, lines: list[Line], info: ValidationInfo) -> list[Line]:
        if not lines:
            raise ValueError("What was charged? Add each line.")
        currency, faults = info.data.get("currency"), list[InitErrorDetails]()
        for row, line in enumerate(lines):
            quantity, price = line.quantity, line.unit_price
            if quantity is None or price is None or holds(quantity, price, line.amount, currency):
                continue
            error = ValueError(
                f"{quantity:f} × {money(price, currency)} is {money(quantity * price, currency)}, "
                f"not {money(line.amount, currency)}. If a discount explains it, give that a line "
                "of its own, or clear the unit price."
            )
            at, context = (row, "amount"), {"error": error}
            faults.append({"type": "value_error", "loc": at, "input": line.amount, "ctx": context})
        if faults:  # Unlike a ValueError, this puts each fault at its cell.
            raise ValidationError.from_exception_data("lines", faults)
        return lines

    @field_validator("total")
    @classmethod
    def _all_adds_up(cls, total: Decimal, info: ValidationInfo) -> Decimal:
        if not info.data.keys() >= {"lines", "tax", "tax_included"}:
            return total
        currency, tax = info.data.get("currency"), info.data["tax"] or 0
        added = 0 if info.data["tax_included"] else tax
        reached = sum((line.amount for line in info.data["lines"]), Decimal(added))
        if reached == total:
            return total
        is_short = abs(reached) < abs(total)
        hint = "Is a line missing?" if is_short else "Is a discount missing?"
        if reached - total == added:
            hint = "Do the prices include tax?"
        raise ValueError(
            f"The lines {'and tax ' if added else ''}come to {money(reached, currency)}, which is "
            f"{money(abs(total - reached), currency)} {'less' if reached < total else 'more'} "
            f"than the total. {hint}"
        )

    def in_words(self) -> str:
        count = f"{len(self.lines)} line{'' if len(self.lines) == 1 else 's'}"
        return f"{money(self.total, self.currency)} {self.currency} in {count}"


def holds(quantity: Decimal, price: Decimal, amount: Decimal, currency: str | None) -> bool:
    """Whether rounding to the currency's smallest unit explains any difference."""
    half = Decimal("0.5").scaleb(-_places(currency))
    off = abs(quantity * price - amount)
    # The price may be the rounded one, as in 3 × 33.33 = 100.00, but only by a few cents in all.
    return off <= half or off < half * min(abs(quantity), Decimal(10))


def money(amount: Decimal, currency: str | None) -> str:
    """With the currency's usual decimals, or more if the amount has more."""
    own = len(f"{amount.normalize():f}".partition(".")[2])
    return f"{amount:,.{max(own, _places(currency))}f}"


def _places(currency: str | None) -> int:
    return get_currency_precision(currency) if currency else 2
