"""Unassigned: other programs' threads, which wait until a person says whose graph they are."""

from signoff.desk.unknown_graphs import SHOWN
from signoff.ui.base import links, text
from signoff.ui.base.tab import Tab
from signoff.ui.screens import lists, unassigned
from signoff.ui.shell import shell

with shell.page("Unassigned") as user:
    links.back(links.INBOX, "Inbox")
    text.heading(
        "Unassigned threads",
        "They do not say which graph wrote them, and the wrong one would destroy a thread.",
    )
    if message := Tab.current().message:
        text.notice(message.tone, message.lead)
    groups = user.unassigned()
    if groups and not user.may("admin"):
        text.notice("quiet", "Only an admin can name their graph.")
    titles = lists.titles(user.workflows())
    for group in groups:
        unassigned.draw(group, titles, may_assign=user.may("admin"))
    if not groups:
        text.empty("Every thread has its graph", "Their questions are in the Inbox.")
    if made := user.assignments() if user.may("admin") else []:
        text.section("Assigned, with nothing decided or run yet")
        for assignment in made[:SHOWN]:
            unassigned.draw_assigned(assignment, titles)
        if len(made) > SHOWN:
            text.muted(f"and {len(made) - SHOWN:,} earlier")
