"""The manual says what the code does."""

import os
import re

import pytest

from signoff.catalog import Catalog
from signoff.site import SITE

PAGES = [SITE / "README.md", *sorted(SITE.glob("docs/*.md"))]


def mermaid(entry):
    def node(name):
        return {"__start__": "START([start])", "__end__": "END([end])"}.get(name, name)

    lines = [
        f"  {node(source)} {'-.->' if routed else '-->'} {node(target)}"
        for source, target, routed in entry.diagram.edges
    ]
    return "\n".join(["flowchart LR", f"  %% {entry.name}", *lines]) + "\n"


def test_the_workflows_diagrams_are_those_of_the_graphs():
    """With SIGNOFF_REDRAW=1, this redraws them."""
    page, catalog = SITE / "docs/workflows.md", Catalog(None)
    drawn, found = re.subn(
        r"flowchart LR\n  %% (\w+)\n[^`]*",
        lambda block: mermaid(catalog[block[1]]),
        page.read_text(),
    )
    if os.environ.get("SIGNOFF_REDRAW"):
        page.write_text(drawn)
    assert found >= 4
    assert page.read_text() == drawn


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
