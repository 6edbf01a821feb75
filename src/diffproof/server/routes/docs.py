"""The API's description, and a page of it that loads nothing from elsewhere."""

import json
from html import escape
from typing import Any

from fastapi import APIRouter, Request, Response
from starlette.responses import HTMLResponse

from diffproof.server.api import as_json

router = APIRouter(include_in_schema=False)


def plain_page(title: str, body: str, headers: dict[str, str] | None = None) -> HTMLResponse:
    return HTMLResponse(
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><meta name="color-scheme" '
        f'content="light dark"><title>{title}</title><main><h1>{title}</h1>{body}</main></html>',
        headers=headers,
    )


@router.get("/openapi.json")
def description(request: Request) -> Response:
    return as_json(request.app.state.describe())


@router.get("/docs")
def docs(request: Request) -> Response:
    document = request.app.state.describe()
    parts = ['<p>The same for programs: <a href="/openapi.json">openapi.json</a>.</p>']
    for path, operations in document["paths"].items():
        parts += [_operation(f"{m.upper()} {path}", about) for m, about in operations.items()]
    parts.append("<h2>Types</h2>")
    for name, schema in document["components"]["schemas"].items():
        parts.append(f'<h3 id="{escape(name)}">{escape(name)}</h3>{_schema(schema)}')
    return plain_page("The diffproof API", "".join(parts))


def _operation(line: str, about: dict[str, Any]) -> str:
    text = f"<h2><code>{escape(line)}</code></h2><p>{escape(about.get('description', ''))}</p>"
    if names := [f"{p['name']} ({p['in']})" for p in about.get("parameters", ())]:
        text += f"<p>Parameters: {escape(', '.join(names))}</p>"
    answer = next(iter(about["responses"].values()))
    for label, part in {"Takes": about.get("requestBody", {}), "Gives": answer}.items():
        if schema := part.get("content", {}).get("application/json", {}).get("schema"):
            name = escape(schema.get("items", schema).get("$ref", "").rpartition("/")[2])
            many = "a list of " if "items" in schema else ""
            text += f'<p>{label} {many}<a href="#{name}">{name}</a></p>'
    return text


def _schema(schema: dict[str, Any]) -> str:
    fields = (f"{name}: {json.dumps(kind)}" for name, kind in schema.get("properties", {}).items())
    return (
        f"<p>{escape(schema.get('description', ''))}</p><pre>{escape(chr(10).join(fields))}</pre>"
    )
