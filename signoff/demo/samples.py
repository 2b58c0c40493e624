"""Sample threads for a first look, made by running the bundled graphs."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from signoff.desk.desk import Desk
from signoff.errors import Conflict

BY = "Samples"


class Sample(NamedTuple):
    name: str
    graph: str
    owner: str
    input: Any
    """A `Path` is submitted as a document."""
    approved: bool = False


_CV = (
    "From 2016 to 2019 I was a support engineer at Northwind in Leeds. "
    "Then I learned Python on Coursera for 12 weeks. "
    "From 2019 to 2022 I was a data analyst at Contoso in London, using SQL and Python. "
    "Since 2022 I have been a data scientist at Fabrikam in London."
)
_OLD_JOB = "Web developer at Tailspin in Porto from 2018 to 2021, using PHP and JavaScript"
_JOB = "Backend developer at Acme in Lisbon since June 2021, using Python, PHP and SQL, 70k EUR"
_REMINDER = {"reminder": {"to": "Sam", "text": "Your timesheet is due on Friday."}}
_INVOICE = Path(__file__).with_name("invoice.pdf")
_PURGE = """\
-- Runs every night at 02:00.
BEGIN;

SET LOCAL lock_timeout = '5s';
LOCK TABLE carts IN SHARE MODE;

INSERT INTO archived_carts (id, customer_id, total)
SELECT id, customer_id, total
FROM carts
WHERE updated_at < now() - interval '{days} days';

DELETE FROM carts{which};

COMMIT;"""
_OLD_PURGE = _PURGE.format(days=30, which="\nWHERE updated_at < now() - interval '30 days'")
# The edit does what was asked, and also drops the WHERE of the DELETE.
_FILE_EDIT = {
    "messages": [
        {"role": "user", "content": "Keep abandoned carts for 90 days instead of 30."},
        {"role": "assistant", "content": "I will change the period in jobs/purge_carts.sql."},
    ],
    "files": {"jobs/purge_carts.sql": _OLD_PURGE},
    "edit": {
        "file_path": "jobs/purge_carts.sql",
        "old_string": _OLD_PURGE,
        "new_string": _PURGE.format(days=90, which=""),
    },
}

SAMPLES = [
    # Approved, so that Records and Threads have something to show. The last of them fails.
    Sample("old-job", "upsert_context", "kim", _OLD_JOB, True),
    Sample("old-plan", "upsert_trail", "kim", "Learning SQL on DataCamp for 4 weeks, $25", True),
    Sample("job", "upsert_context", "kim", _JOB, True),
    Sample("todo", "todo", "kim", "Remind me to renew my passport in 10 days", True),
    Sample("own-job", "upsert_context", "me", "PHP developer at Litware since 2020, 60k EUR", True),
    Sample("failed", "flaky_reminder", "sam", _REMINDER, True),
    # Waiting. The first is the oldest in the inbox, and can be approved as it is.
    Sample("plain", "upsert_trail", "kim", "Learning Go on Coursera for 8 weeks, $49"),
    Sample("merge", "update_context", "kim", "Add Rust, drop PHP, salary is now 90k"),
    Sample("call", "agent", "kim", "Add a todo to book the dentist tomorrow"),
    Sample("invoice", "invoice", "noor", _INVOICE),
    Sample("edit", "file_edit", "sam", _FILE_EDIT),
    Sample("missing", "upsert_trail", "sam", "Started studying Kubernetes, 3 sessions a week"),
    Sample("french", "todo", "noor", "Je dois écrire à Élodie demain"),
    Sample("new-job", "upsert_context", "sam", "Product designer at Lumen in Berlin since 2024"),
    Sample("cv", "cold_start", "noor", _CV),
]


def thread_id(name: str) -> str:
    return f"sample-{name}"


# One sample is meant to fail, and its traceback would be the first thing that a newcomer sees.
logging.getLogger("signoff").addFilter(lambda record: record.args != (thread_id("failed"),))


def add_samples(desk: Desk) -> None:
    """Adds each sample once, so it is safe at every start and after a kill in the middle."""
    known = {workflow.name for workflow in desk.as_user(BY).workflows() if not workflow.error}
    for name, graph, owner, input, approved in SAMPLES:
        if graph in known:
            given: dict[str, Any] = {"document" if isinstance(input, Path) else "input": input}
            with suppress(Conflict):  # An earlier version added it, in other words.
                desk.submit(graph, **given, owner=owner, by=BY, thread_id=thread_id(name))
            thread = desk.wait(thread_id(name), timeout=120)
            for item in thread.items:
                if approved and thread.last_decision is None and not item.errors:
                    desk.wait(desk.decide(item.id, "approve", by=BY).thread_id)
