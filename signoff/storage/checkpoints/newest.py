"""The newest root checkpoint of many threads, in one query."""

import json
from collections.abc import Collection

from sqlalchemy import Connection, text

from signoff.storage.checkpoints import revisions
from signoff.storage.rows import NewestCheckpoint, Stamp

_SQLITE = f"""
    SELECT c.thread_id, {revisions.sql("sqlite", "c.thread_id")}, c.checkpoint_id, c.metadata,
           c.parent_checkpoint_id, c.type, c.checkpoint, w.task_path, w.channel, w.type, w.value
    FROM json_each(:ids) AS wanted
    CROSS JOIN checkpoints AS c ON c.thread_id = wanted.value AND c.checkpoint_ns = ''
        AND c.checkpoint_id = (
            SELECT max(checkpoint_id) FROM checkpoints
            WHERE thread_id = wanted.value AND checkpoint_ns = ''
        )
    LEFT JOIN writes AS w ON w.thread_id = c.thread_id AND w.checkpoint_ns = ''
        AND w.checkpoint_id = c.checkpoint_id
"""
# An older SqliteSaver stores no task's path. Its waiting threads are then read the slow way.
_WITH_PATHS, _WITHOUT_PATHS = text(_SQLITE), text(_SQLITE.replace("w.task_path", "''"))
# A checkpoint is JSON there, and values that are not plain are kept apart from it, as blobs.
_POSTGRES = text(f"""
    SELECT c.thread_id, {revisions.sql("postgresql", "c.thread_id")}, c.checkpoint_id, c.metadata,
           c.parent_checkpoint_id, c.checkpoint,
           ARRAY(
               SELECT ARRAY[convert_to(b.channel, 'UTF8'), convert_to(b.type, 'UTF8'), b.blob]
               FROM jsonb_each_text(c.checkpoint -> 'channel_versions') AS v
               JOIN checkpoint_blobs AS b ON b.thread_id = c.thread_id AND b.checkpoint_ns = ''
                   AND b.channel = v.key AND b.version = v.value AND b.type <> 'empty'
           ),
           ARRAY(
               SELECT ARRAY[convert_to(w.task_path, 'UTF8'), convert_to(w.channel, 'UTF8'),
                            convert_to(w.type, 'UTF8'), w.blob]
               FROM checkpoint_writes AS w WHERE w.thread_id = c.thread_id
                   AND w.checkpoint_ns = '' AND w.checkpoint_id = c.checkpoint_id
           )
    FROM unnest(CAST(:ids AS text[])) AS wanted (id), LATERAL (
        SELECT * FROM checkpoints WHERE thread_id = wanted.id AND checkpoint_ns = ''
        ORDER BY checkpoint_id DESC LIMIT 1
    ) AS c
""")


def of_threads(connection: Connection, thread_ids: Collection[str]) -> dict[str, NewestCheckpoint]:
    read = _from_sqlite if connection.dialect.name == "sqlite" else _from_postgres
    return read(connection, list(thread_ids))


def _from_sqlite(connection: Connection, ids: list[str]) -> dict[str, NewestCheckpoint]:
    found: dict[str, NewestCheckpoint] = {}
    if "heads" not in connection.info:
        columns = connection.scalars(text("SELECT name FROM pragma_table_info('writes')")).all()
        connection.info["heads"] = _WITH_PATHS if "task_path" in columns else _WITHOUT_PATHS
    rows = connection.execute(connection.info["heads"], {"ids": json.dumps(ids)}).all()
    for id, revision, checkpoint_id, metadata, parent, type_, blob, path, channel, *value in rows:
        if id not in found:
            newer = revisions.head(revision) != checkpoint_id
            stamp = Stamp(checkpoint_id, "", parent, json.loads(metadata or "{}"))
            found[id] = NewestCheckpoint(revision, stamp, (type_, blob), {}, [], newer)
        if channel is not None:
            found[id].writes.append((path, channel, (value[0], value[1])))
    return found


def _from_postgres(connection: Connection, ids: list[str]) -> dict[str, NewestCheckpoint]:
    rows = connection.execute(_POSTGRES, {"ids": ids})
    return {
        id: NewestCheckpoint(
            revision,
            Stamp(checkpoint_id, "", parent, metadata),
            state,
            {channel.decode(): (type_.decode(), blob) for channel, type_, blob in blobs},
            [(path.decode(), to.decode(), (type_.decode(), v)) for path, to, type_, v in writes],
            revisions.head(revision) != checkpoint_id,
        )
        for id, revision, checkpoint_id, metadata, parent, state, blobs, writes in rows
    }
