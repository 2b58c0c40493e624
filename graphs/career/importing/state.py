"""The state of an import. Waiting threads hold these names, so they never change."""

from typing import Annotated, Literal, TypedDict

from langchain_core.messages import AnyMessage
from langgraph.graph import add_messages

from signoff.kit import Answer, Draft

from ...conversation import Phase
from ..records import Record
from .reading import Finding


class State(TypedDict, total=False):
    messages: Annotated[list[AnyMessage], add_messages]
    owner: str
    today: str
    source: str

    # By job id: where each was found, and its latest draft.
    findings: dict[str, Finding]
    drafts: dict[str, Draft]
    story: Record
    """The import so far, merged with `before`."""
    before: Record
    """The saved story, as last read."""
    jobs: list[str]
    queue: list[str]
    """The jobs still to review; the first is on the card."""
    reopened: bool
    """Whether a job was reopened. From then on, each job on a card was accepted before."""
    left_out: str | None
    """The name of the job that was just left out, for the next card to tell."""

    stage: Literal["plan", "job", "story"]
    draft: Draft
    decision: Answer
    intent: Literal["approve", "edit", "cancel", "unclear", "reopen", "leave_out"]

    phase: Phase
    unchanged: bool
    answer: str | None
