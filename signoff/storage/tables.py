"""Signoff's tables as they are now. Every change to them is a new file in migrations/versions."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy
from pydantic_core import to_json
from sqlalchemy import Boolean, Column, Dialect, Index, Integer, Table, TypeDecorator


class _WithoutNul(TypeDecorator[str]):
    """Postgres refuses that character, and a graph may put it in any subject or error."""

    impl = sqlalchemy.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


Text = sqlalchemy.Text().with_variant(_WithoutNul(), "postgresql")


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite would drop the zone."""

    impl = sqlalchemy.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Json(TypeDecorator[Any]):
    """JSON in a text column. In a JSON column, SQLite would turn 1.0 into the integer 1."""

    impl = sqlalchemy.Text
    cache_ok = True
    should_evaluate_none = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return to_json(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


metadata = sqlalchemy.MetaData()

threads = Table(
    "signoff_threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("graph", Text, nullable=False),
    Column("owner", Text),
    Column("owner_from_file", Boolean, nullable=False, server_default=sqlalchemy.false()),
    Column("context", Json, nullable=False),
    Column("configurable", Json, nullable=False),
    Column("context_from", Text),
    Column("contexts_given", Integer, nullable=False, server_default="0"),
    Column("first_shown", Text),
    Column("as_of", Text),
    Column("error", Text),
    Column("ended", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
    # The rest is index. Clearing `revision` has it rebuilt from the checkpoints.
    Column("mark", Text, key="revision"),
    Column("head", Text),
    Column("shape", Json),
    Column("status", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("search", Text, nullable=False),
    Column("last_decision", Text),
    Column("updated_at", Moment, nullable=False),
    Index("signoff_threads_by_time", "updated_at", "id"),
    Index("signoff_threads_by_status", "status", "updated_at", "id"),
    Index("signoff_threads_by_graph", "graph", "updated_at", "id"),
)

IS_OPEN = threads.c.status.in_(["waiting", "failed"])

# A partial index serves only queries that repeat its condition, with no parameter in it.
UNTOLD = sqlalchemy.text("told < 2")

# The inbox: exactly the items that can be decided now.
items = Table(
    "signoff_items",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("graph", Text, nullable=False),
    Column("since", Moment, nullable=False),
    Column("search", Text, nullable=False),
    Column("card", Json, nullable=False),
    # The last kind of notice stored for it, so that the collector skips what it has reported.
    Column("told", Integer, nullable=False, server_default="0"),
    # The rest is what the rules make of it. Empty for no queue.
    Column("queue", Text, nullable=False, server_default=""),
    # 100 less its priority, so that one index gives the inbox's order.
    Column("rank", Integer, nullable=False, server_default="50"),
    # Those who have approved it, each as `same_name` gives it and between line breaks.
    Column("approvers", Text, nullable=False, server_default=""),
    # If not, one decision from anyone settles it.
    Column("is_ruled", Boolean, nullable=False, server_default=sqlalchemy.false()),
    # Whether a rule is about to decide it, and when one next has something to do.
    Column("is_automatic", Boolean, nullable=False, server_default=sqlalchemy.false()),
    Column("due_at", Moment),
    Index("signoff_items_by_time", "rank", "since", "id"),
    Index("signoff_items_by_graph", "graph", "rank", "since", "id"),
    Index("signoff_items_by_queue", "queue", "rank", "since", "id"),
    Index("signoff_items_due", "due_at"),
    Index("signoff_items_by_thread", "thread_id"),
    # Partial on Postgres too. To say so here would have every command import that dialect.
    Index("signoff_items_untold", "told", "since", sqlite_where=UNTOLD),
)

decisions = Table(
    "signoff_decisions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("item_id", Text, nullable=False),
    # The item's id for as long as this decision holds it. Unique, so an item is decided once.
    Column("claim", Text),
    Column("thread_id", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("value", Json, nullable=False),
    Column("note", Text),
    Column("by", Text, nullable=False),
    Column("verified", Boolean, nullable=False, default=False),
    Column("at", Moment, nullable=False),
    Column("graph", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("asked_at", Moment, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("corrected", Json, nullable=False),
    Column("declined_calls", Json, nullable=False, server_default="[]"),
    # Of a visitor who gave no name. All of those have the same `by`.
    Column("browser", Text, nullable=False, server_default=""),
    Column("allowed", Json, nullable=False, server_default="[]"),
    # If its node asked something else: that question's `interrupt_id`, and its `differences`.
    Column("changed", Json),
    # Of answers that were sent together, the one whose id the checkpoints carry.
    Column("sent_with", Text),
    Column("tool_error", Text),
    Column("called_with", Json),
    Column("led_to", Text),
    Column("failed_at", Json),
    Column("state", Text, nullable=False),
    Column("outcome", Text),
    Column("resume", Json, nullable=False),
    # The nodes that ran, once the checkpoints that tell it are pruned.
    Column("ran", Json),
    Column("erased", Boolean, nullable=False, default=False),
    Column("card", Json, nullable=False),
    # The item that the graph asks, where `item_id` is a changed proposal. Not in format 0001.
    Column("asked_id", Text),
    Column("queue", Text, nullable=False, server_default=""),
    Column("rule", Text),
    Column("grounds", Json),
    Column("earlier", Json, nullable=False, server_default="[]"),
    Column("joined", Text),
    # Of an approval under rules, as in `Vote`.
    Column("known_as", Json),
    Column("proposal", Json),
    Index("signoff_decisions_once", "claim", unique=True),
    Index("signoff_decisions_by_item", "item_id"),
    Index("signoff_decisions_by_thread", "thread_id", "at"),
    Index("signoff_decisions_by_person", "by", "browser", "at"),
)

# Work that is not finished. A failed thread's jobs are `held` until a person acts.
jobs = Table(
    "signoff_jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("token", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("by", Text),
    Column("decision_id", Text),
    Column("rank", Integer, nullable=False),
    Column("due_at", Moment, nullable=False),
    # When it first came due. `due_at` moves on each time that it is put off.
    Column("since", Moment, nullable=False),
    Column("attempts", Integer, nullable=False),
    # Attempts that began and left no outcome, and why the last did, where that is known.
    Column("unfinished", Integer, nullable=False, server_default="0"),
    Column("cause", Text),
    Column("failed_before", Boolean, nullable=False),
    Column("held", Boolean, nullable=False),
    Column("input", sqlalchemy.LargeBinary),
    # Whether the process that added it had a worker free, so that no other need be woken.
    Column("has_worker", Boolean, nullable=False, server_default=sqlalchemy.false()),
    Index("signoff_jobs_in_order", "held", "rank", "due_at"),
    Index("signoff_jobs_by_thread", "thread_id"),
)

events = Table(
    "signoff_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("by", Text),
    Column("verified", Boolean, nullable=False, default=False),
    Column("at", Moment, nullable=False),
    Column("text", Text, nullable=False),
    Column("decision_id", Text),
    Index("signoff_events_by_thread", "thread_id", "id"),
)

files = Table(
    "signoff_files",
    metadata,
    Column("sha256", Text, primary_key=True),
    # The text, width and height of each. Before the content, which SQLite would read past.
    Column("pages", Json, nullable=False),
    Column("content", sqlalchemy.LargeBinary, nullable=False),
)

documents = Table(
    "signoff_documents",
    metadata,
    Column("thread_id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("is_kept", Boolean, nullable=False),
    Index("signoff_documents_by_content", "sha256"),
)

skips = Table(
    "signoff_skips",
    metadata,
    Column("person", Text, primary_key=True),
    Column("item_id", Text, primary_key=True),
    Column("at", Moment, nullable=False),
)

reservations = Table(
    "signoff_reservations",
    metadata,
    Column("person", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("item_id", Text, nullable=False),
    Column("until", Moment, nullable=False),
    Index("signoff_reservations_once", "item_id", unique=True),
)

drafts = Table(
    "signoff_drafts",
    metadata,
    Column("person", Text, primary_key=True),
    Column("thread_id", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    Column("item_id", Text, nullable=False),
    Column("typed", Json, nullable=False),
)

notices = Table(
    "signoff_notices",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    # The id of the item, or of the event that says the thread failed.
    Column("about", Text, nullable=False),
    # The item's queue and approvers at the time. When those change, it is announced anew.
    Column("stage", Text, nullable=False, server_default=""),
    Index("signoff_notices_once", "thread_id", "kind", "about", unique=True),
    sqlite_autoincrement=True,  # Targets would take a reused id for one already sent.
)

targets = Table(
    "signoff_targets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("through", Integer, nullable=False),
    Column("sent_at", Moment),
    Column("streak", Integer, nullable=False),
)

heartbeats = Table(
    "signoff_pulses",
    metadata,
    Column("process", Text, primary_key=True),
    Column("workers", Integer, nullable=False),
    Column("stuck", Integer, nullable=False, server_default="0"),
    Column("at", Moment, nullable=False),
)

graphs = Table(
    "signoff_graphs",
    metadata,
    Column("name", Text, primary_key=True),
    Column("outline", Text),
    Column("last_check", Json),
    # Whether a project has a graph of this name, which a bundled one must not stand in for.
    Column("is_projects", Boolean, nullable=False, server_default=sqlalchemy.false()),
)

configs = Table(
    "signoff_configs",
    metadata,
    Column("version", Integer, primary_key=True),
    Column("content", Json, nullable=False),
    Column("by", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

# Each queue that a thread's items have been in. It says who may see the thread.
thread_queues = Table(
    "signoff_thread_queues",
    metadata,
    Column("thread_id", Text, primary_key=True),
    Column("queue", Text, primary_key=True),
    Column("item_id", Text, nullable=False),  # the first that was in it
)

# The threads that have saved each record in the store, while there were queues.
record_writers = Table(
    "signoff_record_writers",
    metadata,
    Column("record", Text, primary_key=True),  # a hash of its namespace and key
    Column("thread_id", Text, primary_key=True),
)

# What rules did, and each move of an item. Limits and suspensions are read from it.
rule_log = Table(
    "signoff_rule_log",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("item_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("rule", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("facts", Json, nullable=False),
    Column("decision_id", Text),
    Column("at", Moment, nullable=False),
    Index("signoff_rule_log_by_thread", "thread_id"),
    Index("signoff_rule_log_by_rule", "rule", "kind", "at"),
)

keys = Table(
    "signoff_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

logouts = Table(
    "signoff_logouts",
    metadata,
    Column("login", Text, primary_key=True),  # a hash, which names nobody
    Column("at", Moment, primary_key=True),
)

server_cache = Table(
    "signoff_mirror",
    metadata,
    Column("thread_id", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("mark", Text, key="revision", nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("state", Json, nullable=False),
)

tokens = Table(
    "signoff_tokens",
    metadata,
    Column("id", Text, primary_key=True),  # the part of it that is no secret
    Column("hash", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("graphs", Json, nullable=False),
    Column("queues", Json, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment),
    Column("revoked_at", Moment),
)

# Each request with an Idempotency-Key that has changed something.
requests = Table(
    "signoff_requests",
    metadata,
    Column("by", Text, primary_key=True),
    Column("key", Text, primary_key=True),  # a hash
    Column("digest", Text, nullable=False),
    Column("thread_id", Text, nullable=False),
    Column("decision_id", Text),
    Column("at", Moment, nullable=False),
    Column("status", Integer),
    # NULL until it is stored, and empty once it is erased.
    Column("response", Text),
    Index("signoff_requests_by_time", "at"),
    Index("signoff_requests_by_thread", "thread_id"),
)

# What programs are told, by webhooks and at /events.
outbox = Table(
    "signoff_outbox",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("thread_id", Text, nullable=False),
    Column("graph", Text, nullable=False),
    Column("data", Json, nullable=False),
    # Of an item's event: the item as its graph asks it, and the queue that it was in.
    Column("asked_id", Text),
    Column("queue", Text),
    Column("at", Moment, nullable=False),
    Column("content", Json),
    Index("signoff_outbox_by_id", "id"),
    Index("signoff_outbox_by_thread", "thread_id", "number"),
    sqlite_autoincrement=True,
)

# The events that a webhook has not taken yet.
deliveries = Table(
    "signoff_deliveries",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("url", Text, nullable=False),
    Column("thread_id", Text, nullable=False),
    Column("event", Integer, nullable=False),
    Column("due_at", Moment),  # NULL once it is given up
    Column("attempts", Integer, nullable=False),
    Column("failing_since", Moment),
    Column("error", Text),
    Index("signoff_deliveries_due", "url", "due_at"),
    Index("signoff_deliveries_by_thread", "thread_id", "event"),
    sqlite_autoincrement=True,  # A sender must not take a new one for the one that it has sent.
)
