"""The address that a monitor asks. It needs no login, so it gives counts and nothing else."""

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from signoff.desk.desk import Desk
from signoff.desk.maintenance import Maintenance
from signoff.errors import StorageError


def route(desk: Desk) -> Route:
    def answer(_: Request) -> JSONResponse:
        try:
            health = Maintenance(desk.core).health()
        except StorageError:
            return JSONResponse({"ok": False, "error": "The database cannot be used."}, 503)
        return JSONResponse(vars(health), 200 if health.ok else 503)

    return Route("/health", answer)
