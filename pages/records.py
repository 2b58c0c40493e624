"""Records: what was saved, by owner."""

from signoff.ui import links, records, shell, text

with shell.page("Records") as user:
    text.heading("Records", "What was saved, by owner.")
    if namespaces := user.namespaces():
        records.draw(user, records.choose_namespace(namespaces))
    else:
        text.empty("Nothing is saved yet", "What you approve is kept here.")
        links.onward(links.REVIEW, "Review the next item")
