"""LangGraph's checkpoints and writes.

SQLite has each checkpoint as one value. Postgres has it as JSONB, with a blob for each version of
a channel whose value is not plain. Objects stay serialized, so no type is imported or constructed.
"""

import hashlib
import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import ormsgpack

from signoff.storage.copying.parts import (
    Destination,
    Part,
    Row,
    Uncopyable,
    canonical,
    check_json,
    check_names,
)
from signoff.storage.postgres import jsonb

_KEY = ("thread_id", "checkpoint_ns", "checkpoint_id")
_BLOBS = Destination("checkpoint_blobs", (*_KEY[:2], "channel", "version", "type", "blob"))
# msgpack's extension type for the whole value of a DeltaChannel.
_DELTA_SNAPSHOT = 7
# It sorts before every digit, so a version with a suffix keeps its place among the others.
_SUFFIX = "#"

_NEWEST_FIRST = """
    SELECT thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id,
        coalesce(CAST(metadata AS TEXT), '{}'), type, CAST(checkpoint AS BLOB)
    FROM checkpoints ORDER BY thread_id DESC, checkpoint_ns DESC, checkpoint_id DESC
"""
# Joined as PostgresSaver does, so a blob that it would not find counts as missing.
_READ_BACK = """
    SELECT thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id,
        metadata::text, checkpoint::text, ARRAY(
            SELECT ARRAY[convert_to(b.channel, 'UTF8'), convert_to(b.type, 'UTF8'), b.blob]
            FROM jsonb_each_text(c.checkpoint -> 'channel_versions') AS v, LATERAL (
                SELECT * FROM checkpoint_blobs
                WHERE (thread_id, checkpoint_ns, channel, version)
                    = (c.thread_id, c.checkpoint_ns, v.key, v.value)
                LIMIT 1
            ) AS b
        )
    FROM checkpoints AS c
"""

# By channel and version, the hash of each value that it has had. None stands for no value.
_Seen = dict[tuple[str, Any], dict[bytes | None, int]]


class _Blob(NamedTuple):
    type: str
    content: bytes


class _Checkpoint(NamedTuple):
    ids: Row
    """Its thread, namespace, own id and parent's id."""
    metadata: str
    body: dict[str, Any]
    """With the values that stay in the JSONB."""
    blobs: dict[str, _Blob]


class Checkpoints(Part):
    name = table = "checkpoints"
    destination = Destination(table, (*_KEY, "parent_checkpoint_id", "metadata", "checkpoint"))

    def inserts(self) -> Iterator[list[tuple[Destination, Row]]]:
        for _, of_namespace in groupby(self._read(), lambda each: each.ids[:2]):
            seen: _Seen = {}
            for checkpoint in of_namespace:
                what = _thread(checkpoint.ids[0])
                blobs = [(_BLOBS, row) for row in _new_blobs(checkpoint, seen)]
                body = json.dumps(checkpoint.body)
                check_names(what, *checkpoint.ids)
                check_json(f"the metadata of {what}", checkpoint.metadata)
                check_json(what, body)
                yield [*blobs, (self.destination, (*checkpoint.ids, checkpoint.metadata, body))]

    def expected(self) -> Iterator[Row]:
        return map(_content, self._read())

    def read_back(self) -> str:
        return _READ_BACK

    def comparable(self, row: Row) -> Row:
        *ids, metadata, body, found = row
        blobs = {channel.decode(): _Blob(type.decode(), blob) for channel, type, blob in found}
        return _content(_Checkpoint(tuple(ids), metadata, json.loads(body), blobs))

    def _read(self) -> Iterator[_Checkpoint]:
        for *ids, metadata, type, content in self.source.execute(_NEWEST_FIRST):
            if type not in ("msgpack", "json"):
                how = "encrypted" if "+" in str(type) else f"stored as {type}"
                why = f"has a checkpoint that is {how}, which only its own program can read"
                raise Uncopyable(_thread(ids[0]), why)
            try:
                body, blobs = _split(type, content)
            except (ValueError, TypeError, LookupError, AttributeError):
                raise Uncopyable(_thread(ids[0]), "has a damaged checkpoint") from None
            yield _Checkpoint(tuple(ids), metadata, body, blobs)


class Writes(Part):
    name = table = "writes"
    destination = Destination(
        "checkpoint_writes", (*_KEY, "task_id", "task_path", "channel", "type", "idx", "blob")
    )

    def rows(self) -> Iterator[Row]:
        columns = self.source.execute("SELECT name FROM pragma_table_info('writes')").fetchall()
        path = "task_path" if ("task_path",) in columns else "''"  # An older SqliteSaver has none.
        for row in self.source.execute(f"""
            SELECT thread_id, checkpoint_ns, checkpoint_id, task_id, {path}, channel, type, idx,
                coalesce(CAST(value AS BLOB), x'')
            FROM writes
        """):
            check_names(_thread(row[0]), *row[:7])
            yield row


def _thread(id: str) -> str:
    return f"the thread {id!r}"


def _split(type: str, content: bytes) -> tuple[dict[str, Any], dict[str, _Blob]]:
    option = ormsgpack.OPT_NON_STR_KEYS
    if type == "json":
        body = json.loads(content)
    else:
        body = ormsgpack.unpackb(content, ext_hook=ormsgpack.Ext, option=option)
    if body["v"] < 4:  # PostgresSaver finds these among the parent's writes.
        body.pop("pending_sends", None)
    plain, blobs = {}, {}
    for channel, value in body["channel_values"].items():
        if jsonb.fits(value):
            plain[channel] = value
        elif type == "json":
            blobs[channel] = _Blob(type, json.dumps(value).encode())
        else:
            blobs[channel] = _Blob(type, packed := ormsgpack.packb(value, option=option))
            if isinstance(value, ormsgpack.Ext) and _extension_type(packed) == _DELTA_SNAPSHOT:
                plain[channel] = True  # PostgresSaver's sign that the thread must not be pruned.
    # Through JSON, which fails here for anything that the JSONB could not hold.
    body = json.loads(json.dumps(body | {"channel_values": plain}))
    if not (blobs.keys() <= body["channel_versions"].keys() and "versions_seen" in body):
        raise ValueError
    return body, blobs


def _extension_type(packed: bytes) -> Any:
    return ormsgpack.unpackb(packed, ext_hook=lambda code, _: code)


def _new_blobs(checkpoint: _Checkpoint, seen: _Seen) -> Iterator[Row]:
    """Postgres has one value for a version, but SQLite may have several.

    That comes of a node which changes its state in place. The newest keeps the version, and
    each earlier one gets it with a suffix.
    """
    for channel, version in [*checkpoint.body["channel_versions"].items()]:
        blob = checkpoint.blobs.get(channel)
        digest = hashlib.blake2b(blob.content, digest_size=16).digest() if blob else None
        values = seen.setdefault((channel, version), {})
        is_new = digest not in values
        if number := values.setdefault(digest, len(values)):
            if not isinstance(version, str):
                raise Uncopyable(_thread(checkpoint.ids[0]), f"has two values for {channel!r}")
            version = _rename(checkpoint.body, channel, f"{version}{_SUFFIX}{number}")
        if blob and is_new:
            yield (*checkpoint.ids[:2], channel, str(version), *blob)


def _rename(body: dict[str, Any], channel: str, new: str) -> str:
    """Wherever a node has seen the version too, or that node would be due again."""
    old = body["channel_versions"][channel]
    for versions in (body["channel_versions"], *body["versions_seen"].values()):
        for name, version in versions.items():
            # LangGraph also notes a snapshot's version under "node:channel" and "node|channel".
            if version == old and (name == channel or _is_note_on(name, channel, body)):
                versions[name] = new
    return new


def _is_note_on(name: str, channel: str, body: dict[str, Any]) -> bool:
    return name not in body["channel_versions"] and name.endswith((f":{channel}", f"|{channel}"))


def _content(checkpoint: _Checkpoint) -> Row:
    ids, metadata, body, blobs = checkpoint
    body = body | {
        "channel_versions": _without_suffixes(body["channel_versions"]),
        "versions_seen": {node: _without_suffixes(v) for node, v in body["versions_seen"].items()},
    }
    values = (part for channel in sorted(blobs) for part in (channel, *blobs[channel]))
    return (*ids, canonical(metadata), json.dumps(body, sort_keys=True), *values)


def _without_suffixes(versions: dict[str, Any]) -> dict[str, str]:
    return {channel: str(version).partition(_SUFFIX)[0] for channel, version in versions.items()}
