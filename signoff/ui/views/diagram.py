"""A graph's diagram, with the nodes that a thread stands at marked."""

from collections.abc import Collection

import streamlit as st

from signoff.domain.workflows import Diagram
from signoff.ui.base import text

ENDS = {"__start__": "Start", "__end__": "End"}


def draw(diagram: Diagram, current: Collection[str]) -> None:
    with st.container(key="diagram", horizontal_alignment="center"):
        st.graphviz_chart(dot(diagram, current), alt="The steps of the workflow")
    text.muted("A dashed arrow is one of several ways that a step can go.")


def dot(diagram: Diagram, current: Collection[str]) -> str:
    """Graphviz source. Colours come from style.css, so that they follow the theme."""
    ids = {name: f"n{position}" for position, name in enumerate(diagram.nodes)}
    lines = [
        'bgcolor="transparent" ranksep=0.3',
        'node [shape=box style=rounded fontname="Helvetica" fontsize=11 height=0.4 margin=0.12]',
        "edge [arrowsize=0.7]",
    ]
    for name, node in ids.items():
        words = text.clip(ENDS.get(name, name), 60)
        look = "shape=ellipse margin=0.03" if name in ENDS else ""
        if name in current:
            words, look = f"{words} (now)", 'class="current" penwidth=2'
        lines.append(f"{node} [label={text.dot_string(words)} {look}]")
    lines += [
        f"{ids[source]} -> {ids[target]} [style={'dashed' if routed else 'solid'}]"
        for source, target, routed in diagram.edges
        if source in ids and target in ids
    ]
    return "digraph {\n" + "\n".join(lines) + "\n}"
