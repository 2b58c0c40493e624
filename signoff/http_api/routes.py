"""The calls. Each is named for the method of `TokenDesk` whose roles it needs."""

import time
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Path, Query, Request, Response
from fastapi.routing import APIRoute

from signoff.desk.token_desk import ROLES_FOR, TokenDesk, expect_role
from signoff.domain import as_json
from signoff.domain.as_json import WholeDecision
from signoff.http_api import bodies, errors, models
from signoff.http_api.calls import Call, Service

MAX_KEY = 255


class _Read(Request):
    """A request whose body has been read already, for FastAPI to check against its model."""

    def __init__(self, call: Call) -> None:
        scope = call.request.scope
        headers = [(b"content-type", b"application/json"), *scope["headers"]]
        super().__init__({**scope, "headers": headers, "signoff.call": call})
        self._value = call.body.value

    async def body(self) -> bytes:
        return b"" if self._value is None else b"{}"

    async def json(self) -> Any:
        return self._value


class _Guarded(APIRoute):
    """The token, its rate and its role come first, so that no stranger's body is ever read."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, name = super().get_route_handler(), self.name
        assert name in ROLES_FOR

        async def guarded(request: Request) -> Response:
            service: Service = request.app.state.service
            try:
                authorization = request.headers.get("authorization", "")
                token = await service.in_thread(service.token, authorization)
                checked_at = time.monotonic()
                service.rate.count(token.name)
                expect_role(token, name)
                bodies.each_once(request.query_params.multi_items())
                body = await bodies.read(request, takes_file=name == "submit")
                return await handle(_Read(Call(service, request, token, checked_at, body)))
            except Exception as error:
                return errors.response_to(error)

        return guarded


async def _call(request: Request) -> Any:
    return request.scope["signoff.call"]


Calling = Annotated[Call, Depends(_call)]
Id = Annotated[str, Path()]
Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=MAX_KEY,
        description="With the same key, a repeated request does nothing and gets the first answer.",
    ),
]

router = APIRouter(route_class=_Guarded)
# A thread's id may hold a slash.
_THREAD = "/threads/{id:path}"


def _with_thread(call: Call, act: Callable[[TokenDesk], str]) -> Callable[[TokenDesk], Any]:
    return lambda desk: models.thread(desk.thread(act(desk)), call.site)


@router.post("/threads", status_code=201, response_model=models.Thread, summary="Start a thread")
async def submit(call: Calling, new: models.NewThread, key: Key = None) -> Response:
    """It starts in the background. To bring a file, send a form with `document`."""
    settings: dict[str, Any] = {"owner": new.owner, "context": new.context or {}}
    settings |= {"thread_id": new.thread_id, "document": call.body.document}
    start = _with_thread(call, lambda desk: desk.submit(new.graph, new.input, **settings))
    return await call.act(key, start, 201)


@router.get(_THREAD, response_model=models.Thread, summary="Read a thread")
async def thread(call: Calling, id: Id, query: Annotated[models.Waiting, Query()]) -> Response:
    """A `status` of "done" does not say that it was approved: read `decisions`."""
    return await call.thread_at_rest(id, query.wait)


@router.post(f"{_THREAD}/messages", response_model=models.Thread, summary="Continue a thread")
async def send(call: Calling, id: Id, new: models.NewMessage, key: Key = None) -> Response:
    """Another turn on a thread that is done or cancelled."""
    return await call.act(key, _with_thread(call, lambda desk: desk.send(id, new.input)))


@router.post(f"{_THREAD}/retry", response_model=models.Thread, summary="Retry a failed thread")
async def retry(call: Calling, id: Id, key: Key = None) -> Response:
    """It runs again from where it stopped, with the answer that it was given."""
    return await call.act(key, _with_thread(call, lambda desk: desk.retry(id)))


@router.post(f"{_THREAD}/stop", response_model=models.Thread, summary="Stop a running thread")
async def stop(call: Calling, id: Id, key: Key = None) -> Response:
    """The thread fails. A step that has begun may still run to its end."""
    return await call.act(key, _with_thread(call, lambda desk: desk.stop(id)))


@router.post(f"{_THREAD}/end", response_model=models.Thread, summary="End a thread")
async def end(call: Calling, id: Id, key: Key = None) -> Response:
    """Nothing more of it runs."""
    return await call.act(key, _with_thread(call, lambda desk: desk.end(id)))


@router.get("/items", response_model=models.Items, summary="List what waits")
async def waiting(call: Calling, query: Annotated[models.ItemsWanted, Query()]) -> Response:
    """Highest priority first, then oldest."""
    last = None if query.after is None else models.place_of(query.after)
    wanted = query.model_dump(include={"graph", "queue", "search"})

    def page(desk: TokenDesk) -> Any:
        found = desk.waiting(last, limit=query.limit + 1, **wanted)
        shown = found[: query.limit]
        return {
            "items": [models.item(each, call.site) for each in shown],
            "next": models.cursor_after(shown[-1]) if len(found) > len(shown) else None,
        }

    return await call.read(page)


@router.get("/items/{id}", response_model=models.Item, summary="Read an item")
async def item(call: Calling, id: Id) -> Response:
    """404 once it no longer waits."""
    return await call.read(lambda desk: models.item(desk.item(id), call.site))


@router.post("/items/{id}/decision", response_model=WholeDecision, summary="Decide an item")
async def decide(call: Calling, id: Id, new: models.NewDecision, key: Key = None) -> Response:
    """409 if it is decided or no longer asked, and 422 if the answer does not fit it."""
    value = new.value if "value" in new.model_fields_set else ...
    options: dict[str, Any] = {"note": new.note, "allow": new.allow, "delay": new.delay}
    return await call.act(
        key, lambda desk: as_json.decision(desk.decide(id, new.action, value, **options))
    )


@router.get("/decisions/{id}", response_model=WholeDecision, summary="Read a decision")
async def decision(call: Calling, id: Id) -> Response:
    """With what has come of it by now, also if it was undone or not used."""
    return await call.read(lambda desk: as_json.decision(desk.decision(id)))


@router.post("/decisions/{id}/undo", response_model=WholeDecision, summary="Undo a decision")
async def undo(call: Calling, id: Id, key: Key = None) -> Response:
    """This token's own, while its `delay` lasts."""
    return await call.act(key, lambda desk: as_json.decision(desk.undo(id)))


@router.get("/events", response_model=models.Events, summary="Poll for events")
async def events(call: Calling, query: Annotated[models.EventsWanted, Query()]) -> Response:
    """What webhooks send, without content, and oldest first. Following `next` misses none."""

    def page(desk: TokenDesk) -> Any:
        found = desk.events(query.after, query.limit)
        cursor = found[-1].id if found else query.after
        return {"events": [each.body() for each in found], "next": cursor}

    return await call.read(page)
