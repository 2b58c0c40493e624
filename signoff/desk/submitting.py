"""Turns what a caller submits into a graph's input and a thread's config, or says why not."""

from collections.abc import Mapping
from datetime import date
from typing import Any
from uuid import uuid4

from signoff.catalog import input_check
from signoff.catalog.catalog import BUILT_IN
from signoff.catalog.entry import Entry
from signoff.domain.documents import NO_TEXT
from signoff.domain.json_values import to_json, words_in
from signoff.domain.limits import MAX_BYTES, check_json, check_name, check_text
from signoff.domain.messages import first_words
from signoff.domain.words import one_line
from signoff.engines.thread_configs import FILLS_TODAY, RESERVED
from signoff.errors import InvalidInput
from signoff.files import documents
from signoff.storage.checkpoints.saver import pack
from signoff.storage.rows import Submission, ThreadConfig
from signoff.subjects import masked


def prepare(
    entry: Entry,
    input: Any,
    *,
    today: date,
    thread_id: str | None = None,
    owner: str | None = None,
    context: Mapping[str, Any] | None = None,
    configurable: Mapping[str, Any] | None = None,
    document: documents.Source | None = None,
    check_input: bool = True,
) -> Submission:
    """Without `check_input`, an input that lacks a field becomes a thread, which fails."""
    if refusal := entry.refusal:
        raise InvalidInput(refusal)
    attachment = None
    if document is not None:
        text, attachment = documents.read_source(document)
        if input is None:
            input = text
        elif attachment is None:
            raise InvalidInput("Only a PDF or an image is kept beside an input: give one of them.")
    given = _as_mapping(input)
    packed, words = _input(entry, input, given)
    faults = input_check.faults_of(entry, given) if check_input else {}
    try:
        thread_config = _thread_config(entry, thread_id, owner, context, configurable, today)
    except InvalidInput as error:  # A form marks all of its faults at once.
        raise InvalidInput(str(error), error.fields and faults | error.fields) from None
    _refuse(faults)
    if attachment and words == NO_TEXT:
        words = attachment.document.name
    return Submission(thread_config, packed, masked(words), attachment)


def next_input(entry: Entry, input: Any, state: Any) -> tuple[bytes, str]:
    """A later turn's input and its words. It need not repeat what the thread's `state` has."""
    if refusal := entry.refusal:
        raise InvalidInput(refusal)
    given = _as_mapping(input)
    packed, words = _input(entry, input, given)
    _refuse(input_check.faults_of(entry, (state if isinstance(state, dict) else {}) | dict(given)))
    return packed, masked(words)


def _as_mapping(input: Any) -> Any:
    return {"messages": [{"role": "user", "content": input}]} if isinstance(input, str) else input


def _refuse(faults: dict[str, str]) -> None:
    if faults:
        said = " ".join(f"{path}: {fault}" if path else fault for path, fault in faults.items())
        raise InvalidInput(f"The input is not valid ({one_line(said, 500).rstrip('.')}).", faults)


def _input(entry: Entry, input: Any, given: Any) -> tuple[bytes, str]:
    """The input as it is stored until the thread starts, and the words to list it by."""
    if isinstance(input, str):
        check_text(input, "The text")
        if not entry.takes_text:
            raise InvalidInput(f"The graph {entry.name!r} has no messages, so it takes a mapping.")
        return pack(given), input
    if not isinstance(input, Mapping):
        raise InvalidInput(f"The input must be text or a mapping, not {type(input).__name__}.")
    try:
        packed = pack(dict(input))
    except (TypeError, RecursionError) as error:
        raise InvalidInput(f"The input cannot be stored in a checkpoint ({error}).") from None
    if len(packed) > MAX_BYTES:
        raise InvalidInput("The input is larger than the limit of 1 MB.")
    words = first_words(dict(input))
    if words is not None:
        check_text(words, "The text")
    elif (words := ", ".join(words_in(to_json(input)))).strip():
        check_text(words, "The input", limit=MAX_BYTES * 10)
    return packed, words


def _thread_config(
    entry: Entry,
    thread_id: str | None,
    owner: str | None,
    context: Mapping[str, Any] | None,
    configurable: Mapping[str, Any] | None,
    today: date,
) -> ThreadConfig:
    context = _json_mapping(context, "The context")
    configurable = _json_mapping(configurable, "`configurable`")
    for key in configurable:
        if key in RESERVED - {"source", "step"} or key.startswith("__"):
            raise InvalidInput(f"`configurable` must not set {key!r}, which Signoff manages.")
    if owner is not None:
        check_name(owner, "The owner")
    if entry.for_callers:
        configurable[BUILT_IN] = True

    declared = entry.context_fields
    if "owner" in declared and owner is not None:
        context.setdefault("owner", owner)
    if "today" in declared:
        day = context.setdefault("today", today.isoformat())
        configurable[FILLS_TODAY] = day == today.isoformat()
    try:
        entry.check_context(context)
    except InvalidInput as error:
        faults = input_check.of_type(entry.graph.context_schema, context) if entry.has_code else {}
        raise InvalidInput(str(error), {f"context.{p}": f for p, f in faults.items()}) from None

    in_context = context.get("owner", entry.default_owner)
    if isinstance(in_context, str):
        owner = check_name(in_context, "The owner")
    return ThreadConfig(
        id=str(uuid4()) if thread_id is None else check_name(thread_id, "The thread id"),
        graph=entry.name,
        owner=owner,
        context=context,
        configurable=configurable,
    )


def _json_mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, Mapping | None):
        raise InvalidInput(f"{what} must be a mapping, not {type(value).__name__}.")
    return dict(check_json(value or {}, what))
