"""Small graphs that ask plain questions, in the ways that people write them.

The shapes are in about the proportions that public code has. The graphs were written without sight
of the code that reads them, and their descriptions are model-labelled.
"""

from tests.node_analysis import (
    nodes_forms,
    nodes_mixed,
    nodes_stored,
    nodes_text,
    nodes_truth,
    nodes_verdicts,
    nodes_words,
)

CASES = [
    *nodes_truth.CASES,
    *nodes_words.CASES,
    *nodes_text.CASES,
    *nodes_verdicts.CASES,
    *nodes_forms.CASES,
    *nodes_mixed.CASES,
    *nodes_stored.CASES,
]
