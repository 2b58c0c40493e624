"""The application that is mounted at /api/v1, and its OpenAPI document."""

from functools import partial
from typing import Any

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route

from signoff.desk.token_desk import ROLES_FOR
from signoff.domain.words import listed
from signoff.http_api import errors, models
from signoff.http_api.calls import Service
from signoff.http_api.routes import router

PREFIX = "/api/v1"

_NO_SUCH_CALL = f"There is no such call: {PREFIX}/openapi.json lists them."
_ERRORS = {
    401: "The token is missing, unknown, expired or revoked.",
    403: "The token may not do this.",
    404: "There is no such thing, or the token may not see it.",
    408: "The body was sent too slowly.",
    409: "It is too late for this, or too early. Nothing was changed.",
    413: "The body is too large.",
    422: "The request is not valid. Nothing was changed.",
    429: "Too many requests. Retry-After says when to ask again.",
    503: "The database, the graph or its LangGraph server cannot be used just now.",
}


def routes(service: Service) -> list[BaseRoute]:
    """Streamlit would answer the prefix alone with a page."""
    return [Mount(PREFIX, _application(service)), Route(PREFIX, errors.refusal(404, _NO_SUCH_CALL))]


def refusing(why: str) -> list[BaseRoute]:
    return [Mount(PREFIX, errors.refusal(503, why))]


def _application(service: Service) -> FastAPI:
    app = FastAPI(
        title="Signoff",
        version="1",
        summary="Ask for a review, and hear the outcome.",
        servers=[{"url": PREFIX}],
        docs_url=None,  # These two pages would load scripts from a third party.
        redoc_url=None,
        redirect_slashes=False,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI would report faulty requests, with their content, to a graph's OpenTelemetry.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _no_such_call},
    )
    app.state.service = service
    said: Any = {code: {"model": models.Error, "description": _ERRORS[code]} for code in _ERRORS}
    app.include_router(router, responses=said)
    app.webhooks.add_api_route("event", _event, methods=["POST"], summary="An event")
    vars(app)["openapi"] = partial(_described, app, app.openapi)
    return app


def _event(event: models.Event) -> None:
    """Signed as Standard Webhooks. Answer with 2xx, also to a `type` that you do not know.

    `signoff webhooks test` sends the type "test", whose `thread_id` and `graph` are null.
    With `content = true`, each of `decisions` is a `WholeDecision`.
    """


async def _no_such_call(request: Request, error: Any) -> Response:
    return errors.refusal(error.status_code, _NO_SUCH_CALL, headers=error.headers)


def _described(app: FastAPI, generate: Any) -> Any:
    """With what FastAPI cannot see, since it happens before a route's own function."""
    if app.openapi_schema:
        return app.openapi_schema
    document = generate()
    document["security"] = [{"token": []}]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for operation in (each for path in document["paths"].values() for each in path.values()):
        roles = operation["x-roles"] = [*ROLES_FOR[operation["operationId"]]]
        operation["description"] += f"\n\nFor a {listed(roles, 'or')} token."
    text = {"type": "string"}
    fields = dict.fromkeys(["graph", "owner", "thread_id"], text)
    fields |= dict.fromkeys(["input", "context"], text | {"description": "As JSON."})
    fields["document"] = text | {"format": "binary", "description": "Text, Word, PDF or image."}
    form = {"type": "object", "properties": fields, "required": ["graph"]}
    content = document["paths"]["/threads"]["post"]["requestBody"]["content"]
    content["multipart/form-data"] = {"schema": form | {"additionalProperties": False}}
    return document
