"""What every page starts from: who asks, the templates, and the form that was sent."""

from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

import jinja2
import msgspec
from fastapi import Depends, Request, Response
from starlette.responses import HTMLResponse, RedirectResponse

from diffproof.core.errors import UsageError
from diffproof.render import phrases
from diffproof.server.access import Server, Who, form
from diffproof.server.pages import assets, formats
from diffproof.store import jobs, repositories
from diffproof.store.jobs import BUSY, J
from diffproof.store.records import Project

T = TypeVar("T")

# An address names one of these and never carries words, so a link cannot put any on a page.
DONE = {
    "approve": "Approved. The review is being posted.",
    "reject": "Rejected. Nothing will be posted.",
    "dismissed": "Dismissed.",
    "restored": "The finding is open again.",
    "feedback": "Your feedback is recorded.",
    "saved": "Saved. The next review uses these settings.",
    "added": "The note is added.",
    "deleted": "The note is deleted.",
    "snapshot": "The snapshot is taken.",
    "rollback": "Rolled back. The notes that this replaced are in a new snapshot.",
    "started": "Started.",
}
MOST_COUNTED = 100

templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    finalize=formats.visible,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def link(path: str, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


templates.filters.update({function.__name__: function for function in formats.FILTERS})
templates.globals.update(asset=assets.address, link=link, phrases=phrases, BUSY=BUSY)


def render(request: Request, name: str, status: int = 200, /, **values: Any) -> Response:
    theme = request.cookies.get("diffproof_theme")
    common = {
        "request": request,
        "local": request.app.state.service.settings.local,
        "theme": theme if theme in ("light", "dark") else "auto",
        "done": DONE.get(request.query_params.get("done", "")),
        "viewer": None,
    }
    return HTMLResponse(templates.get_template(f"{name}.html").render(common | values), status)


def onward(path: str, **query: object) -> Response:
    return RedirectResponse(link(path, **query), 303)


class Visitor:
    """One request from someone who is signed in."""

    def __init__(self, request: Request, service: Server, viewer: Who) -> None:
        self.request, self.service, self.viewer = request, service, viewer
        self.local = service.settings.local

    def show(self, template: str, /, **values: Any) -> Response:
        mine = repositories.within(J.repository, self.viewer.scope)
        with self.service.store.reading() as db:
            held = jobs.where(db, J.state == "awaiting_approval", mine, limit=MOST_COUNTED)
        waiting = f"{MOST_COUNTED - 1}+" if len(held) == MOST_COUNTED else len(held)
        return render(self.request, template, viewer=self.viewer, waiting=waiting, **values)

    def projects(self) -> list[Project]:
        self.service.catch_up()
        with self.service.store.reading() as db:
            return repositories.listed(db, self.viewer.scope)


async def _fields(request: Request, _: Who) -> dict[str, str]:
    """A name that is sent twice, as checkboxes' is, has its values joined by commas."""
    sent = await form(request)
    # A browser sends each line break as CRLF.
    return {name: ",".join(map(str, sent.getlist(name))).replace("\r\n", "\n") for name in sent}


Visit = Annotated[Visitor, Depends()]
Fields = Annotated[dict[str, str], Depends(_fields)]


def read(fields: dict[str, Any], kind: type[T]) -> T:
    """The record that a form describes. A blank field is one that was left out."""
    names = getattr(kind, "__struct_fields__", ())
    given = {name: value for name, value in fields.items() if name in names and value != ""}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("$.", "")
        raise UsageError(f"The form is not valid: {problem}.", "Correct it.") from None
