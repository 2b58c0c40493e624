"""How each interrupt format behaves, so that no other code needs to know a format by its name.

A stored card holds only the name. The table is here, below formats/, since an `Item` and a
`Decision` read it to choose their words.
"""

from dataclasses import dataclass
from typing import Literal

Layout = Literal["proposal", "calls", "breakpoint", "value"]


@dataclass(frozen=True, kw_only=True)
class Traits:
    layout: Layout
    """Which card Review draws."""

    # The question
    subject_leads: bool = False
    """The graph words a subject that is fit to be the headline."""
    data_is_payload: bool = False
    """`data` is the whole payload, with the words of the question still in it."""
    is_breakpoint: bool = False
    """No node waits for an answer: the thread has stopped before a step."""
    description_is_markdown: bool = False
    description_repeats_call: bool = False
    """By default it ends with the tool's name and arguments."""

    # The answer
    node_reads_answer: bool = False
    """Only the node's own code, or a declaration for it, tells what an answer means."""
    has_answer_schema: bool = False
    """The graph gave one, and the whole answer is a value that fits it."""
    has_declared_answers: bool = False
    """signoff.toml says what each action sends."""
    options_decide: bool = False
    """Its options are the decision itself, and an edit is sent as a sentence."""
    is_conversation: bool = False
    """A reply is read as words, an edit comes back for another look, and the card says why."""
    edit_runs: bool = False
    """Changing the proposal also approves it."""
    reply_is_result: bool = False
    """A reply is passed off as the tool's result."""
    cancel_sends_reason: bool = False
    """To the agent whose call is cancelled."""
    approval_may_omit_args: bool = False
    """The node then uses its own."""


TRAITS = {
    "signoff": Traits(layout="proposal", subject_leads=True, is_conversation=True),
    "middleware": Traits(
        layout="calls",
        description_repeats_call=True,
        reply_is_result=True,
        cancel_sends_reason=True,
    ),
    "agent-inbox": Traits(
        layout="calls", description_is_markdown=True, approval_may_omit_args=True
    ),
    "typed": Traits(
        layout="value", data_is_payload=True, node_reads_answer=True, has_answer_schema=True
    ),
    "choice": Traits(layout="proposal", node_reads_answer=True, options_decide=True),
    "plain": Traits(layout="value", data_is_payload=True, node_reads_answer=True),
    "declared": Traits(layout="proposal", has_declared_answers=True, edit_runs=True),
    "breakpoint": Traits(layout="breakpoint", is_breakpoint=True, edit_runs=True),
}
