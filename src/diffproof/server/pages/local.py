"""One user's dashboard: the server, on their own store, with a key that lasts for one run."""

import secrets
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

from diffproof.server.running import serve
from diffproof.server.settings import ServerSettings, for_dashboard


def run(port: int, announce: Callable[[str], None], open_browser: bool) -> None:
    token = secrets.token_urlsafe()
    with tempfile.TemporaryDirectory(prefix="diffproof-") as private:

        def ready(settings: ServerSettings) -> None:
            link = f"{settings.url}/?token={token}"
            announce(link)
            if open_browser:
                # Other users can read a browser's command line, so it gets a file with the link.
                page = Path(private, "dashboard.html")
                page.write_text(f'<meta http-equiv="refresh" content="0;url={link}">')
                # A browser in the terminal does not return until it is closed.
                threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()

        serve(for_dashboard(port, token), ready)
