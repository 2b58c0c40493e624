"""Takes back what Postgres grants by default on the tables, sequences and functions made here.

A host such as Supabase grants every new table to the role behind its public API. Each object is
checked once, so what an operator grants afterwards stays.
"""

import logging
import re
from collections.abc import Collection
from typing import Any

from psycopg import Connection, sql

from signoff.storage.migrations import VERSION_TABLE

log = logging.getLogger(__name__)

_NOTE = "Signoff has checked the default grants of these objects: "
_NAMES = (
    "^(signoff_.*|procrastinate_.*"
    "|checkpoints|checkpoint_(blobs|writes|migrations)"
    "|store|store_(vectors|migrations)|vector_migrations)$"
)
_OBJECTS = f"""
    SELECT * FROM (
        SELECT oid, relname AS name, oid::regclass::text AS quoted, relnamespace AS namespace,
            relowner AS owner, relacl AS acl, CASE relkind WHEN 'S' THEN 'S' ELSE 'r' END AS kind
        FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'S')
        UNION ALL
        SELECT oid, proname, oid::regprocedure::text, pronamespace,
            proowner, coalesce(proacl, acldefault('f', proowner)), 'f'
        FROM pg_proc
    ) o
    WHERE name ~ '{_NAMES}'
    AND namespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
"""
_OWNER = f"(SELECT relowner FROM pg_class WHERE oid = to_regclass('{VERSION_TABLE}'))"
_OURS = f"""
    SELECT oid FROM ({_OBJECTS}) o WHERE pg_has_role(owner, 'USAGE')
    AND (owner = {_OWNER} OR pg_get_userbyid(owner) = current_user)
"""
# To run Signoff, a role must log in, add jobs, and create tables, as LangGraph tries at each start.
_RUNNERS = f"""
    SELECT r.oid, r.rolname FROM pg_roles r, pg_class jobs
    WHERE jobs.oid = 'signoff_jobs'::regclass AND r.rolcanlogin
    AND NOT pg_has_role(r.oid, {_OWNER}, 'USAGE')
    AND has_schema_privilege(r.oid, jobs.relnamespace, 'CREATE')
    AND EXISTS (
        SELECT FROM aclexplode(jobs.relacl) g WHERE g.privilege_type = 'INSERT'
        AND CASE g.grantee WHEN 0 THEN false ELSE pg_has_role(r.oid, g.grantee, 'USAGE') END
    )
"""
# Grantee 0 is PUBLIC, which may call any new function without an entry in pg_default_acl.
_DEFAULT_GRANTS = f"""
    WITH runners AS ({_RUNNERS})
    SELECT o.kind, o.quoted, string_agg(g.privilege_type, ', '),
        (SELECT rolname::text FROM pg_roles WHERE oid = g.grantee),
        ARRAY(
            SELECT rolname::text FROM runners r
            WHERE CASE g.grantee WHEN 0 THEN true ELSE pg_has_role(r.oid, g.grantee, 'USAGE') END
        )
    FROM ({_OBJECTS}) o, aclexplode(o.acl) g
    WHERE o.oid = ANY(%s::oid[]) AND g.grantee <> o.owner
    AND g.grantee NOT IN (SELECT oid FROM runners)
    AND (o.kind = 'f' AND g.grantee = 0 OR EXISTS (
        SELECT FROM pg_default_acl d, aclexplode(d.defaclacl) given
        WHERE d.defaclrole = o.owner AND d.defaclnamespace IN (0, o.namespace)
        AND d.defaclobjtype::text = o.kind
        AND (given.grantee, given.privilege_type) = (g.grantee, g.privilege_type)
    ))
    GROUP BY o.kind, o.quoted, g.grantee
"""
_KINDS = {"r": "TABLE", "S": "SEQUENCE", "f": "FUNCTION"}


def existing(connection: Connection[Any]) -> set[int]:
    """The ids of the objects with the names that Signoff uses, whoever made them."""
    return {oid for oid, *_ in connection.execute(_OBJECTS.encode())}


def unchecked(connection: Connection[Any]) -> set[int]:
    return {oid for (oid,) in connection.execute(_OURS.encode())} - _checked(connection)


def mark_checked(connection: Connection[Any], ids: Collection[int]) -> None:
    """By id and not by name, because a restored table is a new one, with new default grants."""
    if _value(connection, f"SELECT pg_has_role({_OWNER}, 'USAGE')"):
        ids = sorted(_checked(connection).union(ids) & existing(connection))
        note = sql.Literal(_NOTE + " ".join(map(str, ids)))
        table = sql.Identifier(VERSION_TABLE)
        connection.execute(sql.SQL("COMMENT ON TABLE {} IS {}").format(table, note))


def revoke_defaults(connection: Connection[Any]) -> None:
    """A role that runs Signoff keeps its rights, and gets those that it had through another."""
    ids, losers = unchecked(connection), set()
    found = connection.execute(_DEFAULT_GRANTS.encode(), [list(ids)]).fetchall()
    for kind, quoted, rights, grantee, runners in found:
        what = sql.SQL(f"{rights} ON {_KINDS[kind]} {quoted}")
        who = sql.Identifier(grantee) if grantee else sql.SQL("PUBLIC")
        connection.execute(sql.SQL("REVOKE ") + what + sql.SQL(" FROM {} CASCADE").format(who))
        for runner in map(sql.Identifier, runners):
            connection.execute(sql.SQL("GRANT ") + what + sql.SQL(" TO ") + runner)
        if grantee or kind != "f":
            losers.add(grantee or "PUBLIC")
    mark_checked(connection, ids)
    if losers:
        log.warning(
            "Took the default grants on Signoff's tables from %s. Grant again what is needed.",
            ", ".join(sorted(losers)),
        )


def _checked(connection: Connection[Any]) -> set[int]:
    note = _value(connection, f"SELECT obj_description('{VERSION_TABLE}'::regclass, 'pg_class')")
    return set(map(int, re.findall(r"\d+", note or "")))


def _value(connection: Connection[Any], query: str) -> Any:
    return connection.execute(query.encode()).fetchall()[0][0]
