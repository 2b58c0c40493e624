"""Rules: what each has done, what one would have done, and which the history suggests."""

import streamlit as st

from signoff.ui.base import text
from signoff.ui.screens import lists, rules
from signoff.ui.shell import shell

with shell.page("Rules") as user:
    text.heading("Rules", "What is decided without a person, and how far that can be trusted.")
    reports, titles = user.rules(), lists.titles(user.workflows())
    in_force, typed, suggested = st.tabs(
        ["In force", "Try a rule", "Suggestions"],
        default=None if reports else "Suggestions",
        key="rules-tab",
        on_change="rerun",
    )
    with in_force:
        rules.in_force(user, reports, titles)
    with typed:
        approving = (each.rule.when for each in reports if each.rule.auto == "approve")
        shell.fragment(rules.try_a_rule)(user, titles, next(approving, ""))
    if suggested.open:  # Finding them reads the whole history.
        with suggested:
            rules.suggestions(user, titles)
