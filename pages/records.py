"""Records: what was saved, by owner."""

import streamlit as st

from signoff.ui.base import links, text
from signoff.ui.screens import downloads, records
from signoff.ui.shell import shell

with shell.page("Records") as user:
    text.heading("Records", "What was saved, by owner.")
    if kinds := user.record_kinds():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kind = records.choose_kind(kinds)
            wanted = records.name_filter(kind)
            st.space("stretch")
            downloads.menu(user, "records")
        records.draw(user, kind, wanted)
    else:
        text.empty("Nothing is saved yet", "What you approve is kept here.")
        links.onward(links.REVIEW, "Review the next item")
