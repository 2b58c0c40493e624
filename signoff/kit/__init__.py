"""For graph authors: one reviewed pause, or a whole reviewed extraction graph.

The kit knows nothing of the desk, so a graph built with it also runs under plain LangGraph.
"""

from signoff.kit.card import Answer
from signoff.kit.clerk import Clerk, Draft
from signoff.kit.hooks import Case, Context, Reading
from signoff.kit.loop import review_graph
from signoff.kit.model.reader import current_model
from signoff.kit.parsing.language import Language, languages
from signoff.kit.parsing.replies import read_reply
from signoff.kit.pause import ask, review
from signoff.kit.values import rebase

__all__ = [
    "Answer",
    "Case",
    "Clerk",
    "Context",
    "Draft",
    "Language",
    "Reading",
    "ask",
    "current_model",
    "languages",
    "read_reply",
    "rebase",
    "review",
    "review_graph",
]
