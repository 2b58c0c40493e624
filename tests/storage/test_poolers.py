"""Postgres behind a real PgBouncer."""

from contextlib import closing

import psycopg
import pytest

from signoff import Desk, StorageError
from signoff.desk.maintenance import Maintenance
from signoff.storage.opening import open_database
from signoff.storage.postgres import poolers
from tests.support import flows
from tests.support.postgres import PASSWORD


@pytest.mark.parametrize(
    "settings",
    [
        {"pool_mode": "transaction"},
        {"pool_mode": "transaction", "default_pool_size": 1},
        {"pool_mode": "transaction", "server_round_robin": 1},
        {"pool_mode": "statement"},
    ],
    ids=str,
)
def test_a_pooler_that_shares_backends_is_refused_at_the_start(cluster, url, settings):
    with cluster.pooler(url, **settings) as pooled:
        if "server_round_robin" in settings:  # It needs two backends to take in turn.
            with psycopg.connect(pooled) as one, psycopg.connect(pooled) as other:
                assert poolers.backend_of(one) != poolers.backend_of(other)
        with pytest.raises(StorageError, match="pooler in transaction mode") as refused:
            Desk.open(pooled, {})
    assert PASSWORD not in str(refused.value)


def test_behind_a_pooler_in_session_mode_each_approval_runs_once(cluster, url, start, world):
    with (
        cluster.pooler(url, pool_mode="session", default_pool_size=40) as pooled,
        Desk.open(pooled, flows.graphs()) as desk,
    ):
        items = [start(desk, "payment", {"amount": amount}).items[0] for amount in range(1, 9)]
        for item in items:
            desk.decide(item.id, "approve", by="lee")
        assert {desk.wait(item.thread_id).status for item in items} == {"done"}
    assert sorted(world.effects()) == [("pay", amount) for amount in range(1, 9)]


def to_transaction_mode(pooled):
    console = f"{pooled.rpartition('/')[0]}/pgbouncer"
    with psycopg.connect(console, autocommit=True) as connection:
        connection.execute("SET pool_mode = 'transaction'")


def test_a_pooler_that_changes_its_mode_later_grants_no_lock_twice(cluster, url):
    with (
        cluster.pooler(url, pool_mode="session") as pooled,
        closing(open_database(pooled)) as one,
        closing(open_database(pooled)) as other,
    ):
        to_transaction_mode(pooled)
        other.locks.taken("thread", [])  # Its backend goes back, and it gets the last one used.
        with one.locks.attempt("thread", "t") as is_ours:
            assert is_ours
            with pytest.raises(StorageError, match="pooler in transaction mode"):
                other.locks.attempt("thread", "t").__enter__()


def test_once_its_backend_has_changed_a_desk_takes_no_decision(cluster, url, start):
    with Desk.open(url, flows.graphs()) as desk:
        (item,) = start(desk, "payment").items
    with (
        cluster.pooler(url, pool_mode="session") as pooled,
        Desk.open(pooled, flows.graphs(), workers=0) as desk,
    ):
        to_transaction_mode(pooled)
        desk.waiting()  # Its backend now goes back to the pool,
        with psycopg.connect(pooled) as stranger:
            stranger.execute("SELECT")  # and to someone else.
            with pytest.raises(StorageError, match="pooler in transaction mode"):
                desk.decide(item.id, "approve", by="lee")
        with pytest.raises(StorageError, match="pooler in transaction mode"):
            Maintenance(desk.core).health()
