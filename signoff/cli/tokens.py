"""`signoff token`: creates, lists and revokes the tokens of the HTTP API."""

import re
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import typer

from signoff.cli import options, output
from signoff.cli.options import AsJson, By, Flags, with_flags
from signoff.domain.json_values import to_json
from signoff.domain.tokens import Token
from signoff.errors import InvalidInput

TokenName = Annotated[str, typer.Argument(help="It acts as token:NAME.")]


class Role(StrEnum):
    SUBMITTER = "submitter"
    VIEWER = "viewer"
    REVIEWER = "reviewer"


@with_flags
def create_token(
    name: TokenName,
    role: Annotated[Role, typer.Option(help="A submitter has only its own threads.")],
    graph: Annotated[
        list[str] | None, typer.Option(help="Only this one. May be repeated.", metavar="NAME")
    ] = None,
    queue: Annotated[
        list[str] | None, typer.Option(help="It is in this one. May be repeated.", metavar="NAME")
    ] = None,
    expires: Annotated[
        str | None, typer.Option(help="After so long, as in 12h or 90d.", metavar="TIME")
    ] = None,
    by: By = None,
    *,
    flags: Flags,
) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again."""
    from signoff.policy.rules import span_of
    from signoff.storage.tokens import Tokens

    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}", name):
        raise InvalidInput("A token's name has up to 60 of a to z, digits, and . _ or - inside.")
    span = None if expires is None else span_of(expires)
    if expires is not None and span is None:
        raise InvalidInput("--expires should be a whole number with s, m, h or d, such as 90d.")
    with flags.open_desk(workers=0, create=True) as desk:
        now = datetime.now(UTC)
        token = Token(
            name=name,
            role=role.value,
            graphs=[desk.core.catalog[each].name for each in dict.fromkeys(graph or ())],
            queues=[str(desk.core.known_queue(each)) for each in dict.fromkeys(queue or ())],
            created_at=now,
            created_by=options.name_from(by),
            expires_at=now + span if span else None,
        )
        output.say(Tokens(desk.core.database).create(token))


@with_flags
def list_tokens(*, flags: Flags, as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    from signoff.storage.tokens import Tokens

    with flags.open_desk(workers=0) as desk:
        found = Tokens(desk.core.database).all()
    if as_json:
        return output.dump([to_json(each) | {"state": each.state} for each in found])
    if not found:
        return output.say("There is no token: make one with `signoff token create`.")
    rows = [
        [
            *(each.name, each.role, ", ".join(each.graphs) or "all", ", ".join(each.queues) or "-"),
            *(output.when(each.created_at), output.when(each.expires_at), each.state),
        ]
        for each in found
    ]
    head = ["NAME", "ROLE", "GRAPHS", "QUEUES", "CREATED", "EXPIRES", "STATE"]
    return output.table([head, *rows])


@with_flags
def revoke_token(name: TokenName, *, flags: Flags) -> None:
    """Stop a token from working, at once and in every process."""
    from signoff.storage.tokens import Tokens

    with flags.open_desk(workers=0) as desk:
        Tokens(desk.core.database).revoke(name)
    output.say(f"The token {name} is revoked.")
