"""The context of another program's thread: an admin's form for it, and a check that it holds."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from zlib import crc32

import streamlit as st

from signoff.desk.user import UserDesk
from signoff.domain.items import Item
from signoff.errors import Conflict, InvalidAnswer, InvalidInput
from signoff.ui.base import text
from signoff.ui.fields import read_values
from signoff.ui.forms.graph_input import Inputs

SUPPLY = "Supply this context"
STORED = "This decides nothing. It is stored with the thread, so it must hold no secrets."


def expect_unchanged(user: UserDesk, shown: Item) -> None:
    """On a server, a question that was asked again keeps its id, whatever its context."""
    if (now := user.item(shown.id)) and now.context != shown.context:
        raise Conflict("Its context has changed since it was shown, so look at it again.")


@dataclass(frozen=True)
class ContextForm:
    thread_id: str
    inputs: Inputs
    current: dict[str, Any] | None
    """What was supplied before. A correction starts from that, and never from the defaults."""

    @classmethod
    def of(
        cls, user: UserDesk, graph: str, thread_id: str, current: dict[str, Any] | None = None
    ) -> Self:
        schema = user.schemas(graph)[1] or {}
        key = f"context-of-{thread_id}-{crc32(json.dumps(current).encode())}"
        return cls(thread_id, Inputs.of(key, schema, (), current), current)

    def draw(self, faults: Mapping[str, str]) -> None:
        """Call it inside a form."""
        lead = "Give what the thread's own program ran it with."
        if self.inputs.fields:
            has_defaults = any(field.value is not None for field in self.inputs.fields)
            if has_defaults and not self.current:
                lead += " The form starts with the graph's defaults."
            text.muted(lead)
            self.inputs.draw(faults)
        else:
            text.muted(lead)
            st.text_area(
                "Context, as a JSON object",
                json.dumps(self.current, indent=2) if self.current else "",
                key=self._json_key,
                placeholder="{}",
            )
        text.muted(STORED)

    def supply(self, user: UserDesk, state: Mapping[str, Any]) -> None:
        if self.inputs.fields:
            context = (self.current or {}) | self.inputs.as_shown(state)
        elif not isinstance(context := read_values.read_json(state.get(self._json_key, "")), dict):
            raise InvalidAnswer('The context must be a JSON object, such as {"region": "eu"}.')
        try:
            user.supply_context(self.thread_id, context)
        except InvalidInput as error:  # The graph's own validators say more than its schema does.
            said = str(error)
            faults = {f.dotted: said for f in self.inputs.fields if f"({f.dotted}: " in said}
            raise InvalidAnswer(said, faults) from None

    @property
    def _json_key(self) -> str:
        return f"{self.inputs.key}-json"
