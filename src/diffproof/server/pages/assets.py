"""The stylesheet, the script and the icon. Their addresses change when they do."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Response

from diffproof.server.errors import found
from diffproof.store.records import digest

router = APIRouter()
FILES = {
    file.name: file.read_text("utf-8") for file in Path(__file__).with_name("static").iterdir()
}
VERSION = digest("".join(FILES[name] for name in sorted(FILES)), 8)


def address(name: str) -> str:
    return f"/static/{name}?v={VERSION}"


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    kept = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(found(FILES.get(name), "file"), 200, kept, mimetypes.guess_type(name)[0])
