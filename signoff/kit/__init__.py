"""For graph authors: one reviewed pause, or a whole reviewed extraction graph.

The kit knows nothing of the desk, so a graph built with it also runs under plain LangGraph.
"""

from signoff.kit.hooks import Case, Context, Reading
from signoff.kit.language import Language, languages
from signoff.kit.loop import review_graph
from signoff.kit.pause import Verdict, review
from signoff.kit.replies import Reply, read_reply

__all__ = [
    "Case",
    "Context",
    "Language",
    "Reading",
    "Reply",
    "Verdict",
    "languages",
    "read_reply",
    "review",
    "review_graph",
]
