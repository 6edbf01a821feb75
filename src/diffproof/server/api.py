"""Routes that take and give msgspec records, and their OpenAPI description."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.openapi.utils import get_openapi

from diffproof.core.errors import UsageError
from diffproof.server.access import Who
from diffproof.server.errors import Problem

PREFIX = "/api/v1"
REFERENCE = "#/components/schemas/{name}"
MOST = 2**31 - 1
Size = Annotated[int, Query(ge=1, le=200)]
Handler = Callable[..., Any]


def as_json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


class Api:
    """A handler's `body` parameter is decoded by its type, and its result is encoded."""

    def __init__(self, tag: str) -> None:
        self.router = APIRouter(prefix=PREFIX, tags=[tag])
        self.types: dict[tuple[str, str], tuple[Any, Any, int]] = {}

    def route(self, line: str, status: int = 200) -> Callable[[Handler], Handler]:
        method, path = line.split()

        def register(handler: Handler) -> Handler:
            @wraps(handler)
            def endpoint(**arguments: Any) -> Response:
                result = handler(**arguments)
                return Response(status_code=204) if status == 204 else as_json(result, status)

            signature = inspect.signature(handler)
            taken, body = dict(signature.parameters), signature.parameters.get("body")
            if body:
                decoded: Any = Annotated[Any, Depends(_decoder(body.annotation))]
                taken["body"] = body.replace(annotation=decoded)
            endpoint.__dict__["__signature__"] = inspect.Signature(list(taken.values()))
            self.router.add_api_route(
                path, endpoint, methods=[method], status_code=status, response_model=None
            )
            given = body.annotation if body else None
            self.types[PREFIX + path, method.lower()] = given, signature.return_annotation, status
            return handler

        return register


def describe(app: FastAPI, apis: list[Api]) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    types = {route: kinds for api in apis for route, kinds in api.types.items()}
    wanted = [Problem, *(kind for kinds in types.values() for kind in kinds[:2])]
    (problem, *schemas), components = msgspec.json.schema_components(wanted, ref_template=REFERENCE)
    for (path, method), taken, given in zip(types, schemas[::2], schemas[1::2], strict=True):
        operation, (body, _, status) = document["paths"][path][method], types[path, method]
        if body:
            operation["requestBody"] = {"required": True, **_content(taken)}
        if status != 204:
            operation["responses"][str(status)] |= _content(given)
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "Refused", **_content(problem)}
            if path.startswith(PREFIX):
                operation["security"] = [{"bearer": []}, {"key": []}]
    schemes = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    }
    return document | {"components": {"schemas": components, "securitySchemes": schemes}}


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _decoder(kind: Any) -> Handler:
    # It depends on the viewer, so that nothing is read from someone who may not ask.
    async def decode(request: Request, _: Who) -> Any:
        try:
            return msgspec.json.decode(await request.body(), type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise UsageError(f"The body is not valid: {error}.", "See /docs.") from None

    return decode
