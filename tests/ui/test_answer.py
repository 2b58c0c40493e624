"""No button drops what was typed."""

from typing import Any

import pytest

from signoff import InvalidAnswer
from signoff.domain.items import Action
from signoff.ui.review.clicks import Typed, compose


@pytest.mark.parametrize(
    ("action", "typed", "given"),
    [
        ("approve", Typed({}, words="8 weeks"), ...),
        ("approve", Typed({}, reason="a duplicate"), ...),
        ("edit", Typed({"weeks": 8}, words="and Coursera"), ...),
        ("reply", Typed({"weeks": 8}, words="and Coursera"), ...),
        ("reply", Typed({}, words="but not today"), "Ship it"),
        ("reply", Typed({"weeks": 8}), "Ship it"),
    ],
)
def test_button_that_would_drop_something_is_refused(
    action: Action, typed: Typed, given: Any
) -> None:
    with pytest.raises(InvalidAnswer):
        compose(action, typed, given)


def test_cancel_keeps_a_typed_reply_with_the_reason() -> None:
    assert compose("cancel", Typed({}, "too long", "no budget")) == (..., "no budget\ntoo long")


def test_approve_carries_the_changes() -> None:
    assert compose("approve", Typed({"weeks": 8})) == ({"weeks": 8}, None)
