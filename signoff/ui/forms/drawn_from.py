"""Views beside a form that must say so once its boxes no longer hold what they show."""

import json
from base64 import b64encode
from collections.abc import Mapping

from signoff.ui.base.text import Html, banner, tag

PROPOSAL = "the proposal, without your changes"


def view(texts: Mapping[str, str], *body: Html | None, css: str = "") -> Html:
    """`texts` has, by a box's key, what the view was drawn from. edited.js compares them."""
    # As base64, since the page's sanitiser drops an attribute that looks like markup.
    source = b64encode(json.dumps(texts).encode()).decode()
    return tag("div", *body, css=f"so-drawn {css}".strip(), **{"data-from": source})


def outdated(shows: str) -> Html:
    """It is seen only once a box is changed."""
    lead = tag("strong", f"This shows {shows}.")
    return tag("div", banner("warn", lead, " What is in the form is sent."), css="so-outdated")
