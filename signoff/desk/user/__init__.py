"""The desk as one person uses it. Pages get only this, so they cannot act in another's name, or
beyond their role.

It serves Signoff's own pages and command, and may change with them. `Desk` is the public API.
"""

from signoff.desk.user.documents import ThreadDocuments
from signoff.desk.user.records import RecordsAndReports
from signoff.desk.user.reviewing import Reviewing
from signoff.desk.user.rules import Rules
from signoff.desk.user.threads import Threads
from signoff.desk.user.workflows import Workflows


class UserDesk(Reviewing, Threads, ThreadDocuments, Workflows, RecordsAndReports, Rules):
    """Each method names the least role that it needs, with `@needs`."""
