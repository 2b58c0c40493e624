"""A question, the item that puts it to a reviewer, and their parts. Times are in UTC."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from signoff.domain.format_traits import TRAITS, Traits
from signoff.domain.rulings import DEFAULT_PRIORITY, Approvals, Revision, Ruling

Action = Literal["approve", "edit", "cancel", "reply"]
ACTIONS: tuple[Action, ...] = ("approve", "edit", "cancel", "reply")
Verdict = Literal["approved", "cancelled", "answered", "revised"]
"""What a decision amounts to. A revised proposal comes back for another look."""
Hold = Literal["context", "format", "size"]
"""What an item is held for: a lost context, an old checkpoint format, or a cut payload."""

OMIT = {"$omit": True}
"""As the new value of a tool's argument: leave it out, so that the tool uses its default."""


class Difference(TypedDict):
    """One way in which a question is not the one that was answered."""

    name: str
    """The field, as `volatile` and `allow` name it."""
    path: str
    """The same, from the top of the payload."""
    was: Any
    now: Any
    can_allow: bool


class ToolCall(TypedDict):
    name: str
    args: dict[str, Any]
    description: str | None
    schema: dict[str, Any] | None
    """The JSON Schema of `args`."""
    actions: list[Action]
    kinds: NotRequired[dict[str, str]]
    """As `Question.kinds`, for `args`. Format 0001 did not store it."""
    is_copy: NotRequired[bool]
    """A server has given only an inexact copy of `args`."""


class CallAnswer(TypedDict):
    """One entry of `{"calls": [...]}`, the value of a decision on several calls."""

    action: Action
    value: NotRequired[Any]
    note: NotRequired[str | None]


class Turn(TypedDict):
    """One message of a conversation."""

    role: str
    text: str
    images: NotRequired[list[str]]
    """A digest of each, by which it is found in the thread's state."""


class Progress(TypedDict):
    """Where a longer review stands."""

    step: int
    of: int
    label: str | None


class DraftContent(TypedDict, total=False):
    """With none of these, there is no draft."""

    boxes: dict[str, Any]
    """What each box holds: a field by its position, any other by its name."""
    said: dict[str, Any]
    """The same by label, to be shown once the form is gone."""
    earlier: list[dict[str, Any]]
    """`said`, as it was for earlier revisions of the question."""


class Choice(TypedDict):
    """One way to answer a plain question, as its node's code takes it."""

    label: str
    value: Any
    """The answer. `{"$field": name}` in it stands for that field of `Question.form`."""
    verdict: Verdict
    fields: list[str]
    """Those that it sends."""
    needs: list[str]
    """Those of them that must not be blank."""


@dataclass(frozen=True, kw_only=True)
class Question:
    """What an interrupt asks, whichever format it came in. All of its text is outside text."""

    format: str
    title: str
    actions: list[Action]
    data: Any = None
    """The proposal, as JSON values."""
    subject: str = ""
    """What tells this item from others of its title: "Rust on Udemy"."""
    description: str | None = None
    before: Any = None
    beside: Any = None
    """What the payload holds under keys that its format does not know."""
    errors: dict[str, str] = field(default_factory=dict)
    schema: dict[str, Any] | None = None
    """The JSON Schema of `data`, if the graph gave one."""
    source: str | None = None
    """The text that the proposal was read from."""
    source_images: list[str] = field(default_factory=list)
    """As `Turn.images`, those of the person's last message, if there is no `conversation`."""
    spans: dict[str, list[list[int]]] = field(default_factory=dict)
    """For a field, the [start, end] offsets in `source` that its value came from."""
    notice: str | None = None
    """Why the question is back, such as a reply that was not understood."""
    producer: str | None = None
    """What made the proposal: "rules" or "model"."""
    unsupported: list[str] = field(default_factory=list)
    """The fields whose values a model gave and `source` does not bear out."""
    progress: Progress | None = None
    interim: bool = False
    """Approving it only leads to the next question, and lets nothing act."""
    on_cancel: str | None = None
    """What its Cancel does, in the graph's own words."""
    tool_name: str | None = None
    """For rules: the tool whose call it proposes, where its format has no `calls`."""
    conversation: list[Turn] = field(default_factory=list)
    """The messages before the question."""
    options: list[str] = field(default_factory=list)
    """Ready-made replies."""
    calls: list[ToolCall] = field(default_factory=list)
    answer_schema: dict[str, Any] | None = None
    """That of the answer, if the graph gave one, it is declared, or the node's code tells."""
    choices: list[Choice] = field(default_factory=list)
    """The answers that its node's code tells apart."""
    form: dict[str, Any] | None = None
    """The JSON Schema of what a reviewer writes for those. A `default` is the starting value."""
    unread: str | None = None
    """For a plain question with no choices, why its node's code does not give any."""
    kinds: dict[str, str] = field(default_factory=dict)
    """For a dotted path in `data` whose text stands for another type: such as "decimal"."""
    held: str | None = None
    """Why it cannot be decided, or only cancelled, and the remedy."""
    held_for: Hold | None = None
    wire: dict[str, Any] = field(default_factory=dict, repr=False)
    """What formats/ and node_analysis/ note for wording and judging an answer. Theirs alone."""
    payload: Any = field(default=None, repr=False)
    """What the node asked with, as JSON values, where the other fields do not tell."""

    @property
    def traits(self) -> Traits:
        return TRAITS[self.format]

    @property
    def has_calls_in_data(self) -> bool:
        """Whether it is a breakpoint before tool calls, which are then `data["tool_calls"]`."""
        return bool(self.wire.get("has_calls"))

    @property
    def has_several_states(self) -> bool:
        """Whether it is a breakpoint in several subgraphs, whose states are `data["states"]`."""
        return bool(self.wire.get("has_states"))

    @property
    def declaration(self) -> list[Any]:
        """Where its proposal is and which answers it takes, if signoff.toml declares those."""
        return [self.wire.get("at"), self.wire.get("answers")]

    @property
    def images(self) -> list[str]:
        """The digests of all that its card shows."""
        in_turns = (digest for turn in self.conversation for digest in turn.get("images", []))
        return [*self.source_images, *in_turns]

    @property
    def headline(self) -> str:
        return (self.traits.subject_leads and self.subject) or self.title

    @property
    def name(self) -> str:
        """Its title and subject, where there is only one line for both."""
        is_whole = self.traits.subject_leads or self.subject in ("", self.title)
        return self.headline if is_whole else f"{self.title} · {self.subject}"


@dataclass(frozen=True, kw_only=True)
class Item(Question):
    """One question that a thread waits on. A changed question has another id."""

    id: str
    thread_id: str
    graph: str
    owner: str | None
    since: datetime
    node: str
    question_id: str = ""
    """The same for each revision of a thread's question, and not for its parallel siblings."""
    context: dict[str, Any] | None = None
    """What another program's thread will be resumed with, as it was supplied."""
    state: dict[str, Any] = field(default_factory=dict)
    """The state fields that `show` in signoff.toml names, as they were when it asked."""
    details: list[list[Any]] = field(default_factory=list, repr=False)
    """Short values that may tell it from its neighbours in a list: path, label, text, rank."""
    changed: list[Difference] = field(default_factory=list)
    """If it is asked again because its node asked something else: how it differs."""
    repeats: bool = False
    """Its node has had an answer before, and will run again what it did with that one."""
    call_ids: list[str | None] = field(default_factory=list, repr=False)
    """Of its tool calls, where they are known."""
    decimals: list[str] = field(default_factory=list, repr=False)
    """The paths of the texts that are exact decimals, such as "data.total", for the rules."""
    interrupt_id: str = field(repr=False)
    checkpoint_id: str = field(repr=False)
    """The thread's root checkpoint when it asked."""
    queue: str | None = None
    priority: int = DEFAULT_PRIORITY
    """From 0 to 100. The highest is listed first."""
    approvals: Approvals = field(default_factory=Approvals)
    ruling: Ruling = field(default_factory=Ruling, repr=False)
    revision: Revision | None = field(default=None, repr=False)
    """If an approver has changed the proposal, and it waits for another."""

    @property
    def nodes(self) -> list[str]:
        """A breakpoint may guard several."""
        return list(self.wire.get("nodes") or [self.node])

    @property
    def allowable(self) -> list[str]:
        """The fields that a reviewer can allow to differ."""
        names = dict.fromkeys(each["name"] for each in self.changed if each["can_allow"])
        return [name for name in names if name not in self.ruling.get("may_not_differ", ())]

    @property
    def as_asked(self) -> "Item":
        """As its graph asks it, before an approver's changes."""
        return replace(self, **self.revision["asked"], revision=None) if self.revision else self


class Place(NamedTuple):
    """Where an item stands in the inbox's order."""

    priority: int
    since: datetime
    id: str


@dataclass(frozen=True, kw_only=True)
class Draft:
    """What a reviewer typed for an item and has not sent."""

    item_id: str
    typed: DraftContent
