"""Reads a node's source to learn how it uses the answer to a plain question. Nothing is run.

1. `graph_code.py` finds the `interrupt()` that asked.
2. A pass over the code (`interpreter/`, `following.py`) with any answer notes what is read of it,
   which gives its shape (`answer_shapes.py`).
3. Further passes, each with one answer, note the *way* that the graph goes (`trials.py`).
4. Answers that go different ways are a yes, a no or neither (`verdicts.py`), and become the buttons
   (`choices.py`). `usage.py` judges any other answer by the way that it goes.
"""

from signoff.node_analysis.graph_code import GraphCode
from signoff.node_analysis.questions import with_choices
from signoff.node_analysis.usage import Usage

__all__ = ["GraphCode", "Usage", "with_choices"]
