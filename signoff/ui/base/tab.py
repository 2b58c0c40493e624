"""What one browser tab remembers between runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal
from uuid import uuid4

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.decisions import Decision
from signoff.domain.items import DraftContent, Item
from signoff.errors import InvalidAnswer, SignoffError
from signoff.ui.base.text import Tone


@dataclass(frozen=True)
class Message:
    """What came of the last thing that the reviewer did."""

    tone: Tone
    lead: str
    detail: str | None = None


@dataclass(frozen=True)
class UnsentClick:
    """A click that did not go through: it has a fault, or is to be confirmed first."""

    about: str
    """The id of its item or thread."""
    message: str
    fields: dict[str, str] = field(default_factory=dict)
    typed: dict[str, Any] = field(default_factory=dict)
    to_confirm: Literal["sentence", "value", "no"] | None = None
    """What `message` is: an edit in words, an answer in JSON, or one that only reads as a no."""
    given: Any = ...
    """What the button stood for, so that confirming presses the same one."""

    @classmethod
    def refused(cls, about: str, error: SignoffError, **typed: Any) -> "UnsentClick":
        faults = error.fields if isinstance(error, InvalidAnswer) else {}
        return cls(about, str(error), faults, typed)


@dataclass(frozen=True)
class Move:
    """Where Review goes next: to an item, after a decision's thread, or else to the next one."""

    to: str | None
    after: Decision | None


@dataclass
class Tab:
    id: str = field(default_factory=lambda: uuid4().hex)
    page: str | None = None
    timezone: str | None = None
    drawn: bool = False
    """Whether a run has finished, so that its buttons' callbacks are known."""
    missed: Callable[[], None] | None = None
    """The callback of a click that came before any run had finished."""
    shown: str | None = None
    """The item that Review showed last."""
    filled: str | None = None
    """The item whose form the browser has been given, and may have changed since."""
    unsaved: tuple[Item, DraftContent] | None = None
    """A draft that could not be saved, because the database was away."""
    queue: str | None = None
    """The Inbox's tab, from which Review takes the next item."""
    move: Move | None = None
    left: str | None = None
    """The item that Review last moved on from."""
    is_address_new: bool = True
    """False for a click within Review, which may still carry the address of the item before."""
    is_guarded: bool = False
    """Whether the browser has said that button_guard.js runs."""
    is_locked: bool = False
    """Whether the form that is being drawn must have its buttons disabled."""
    message: Message | None = None
    unsent: UnsentClick | None = None
    reserver: UserDesk | None = None
    """Who reserves the item that is shown, if they may answer it."""
    active_at: float = 0.0
    """When the reviewer last clicked or typed on Review."""
    admitted: Callable[[], bool] = lambda: True
    """Whether the login that the page was drawn for still holds."""

    @classmethod
    def current(cls) -> "Tab":
        tab: Tab = st.session_state.setdefault("this-tab", cls())
        return tab

    def unsent_for(self, about: str) -> UnsentClick | None:
        return self.unsent if self.unsent and self.unsent.about == about else None

    def is_at(self, item_id: str) -> bool:
        """False once the reviewer has moved on, though the item's buttons may still be in sight."""
        return self.shown == item_id and self.move is None

    def leave(self, *, to: str | None = None, after: Decision | None = None) -> None:
        self.move, self.unsent = Move(to, after), None

    def enter(self, page: str) -> None:
        if self.page not in (None, page):
            self.move = self.left = self.filled = self.unsent = self.message = None
        self.page, self.is_address_new = page, True
