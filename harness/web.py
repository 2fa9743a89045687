"""A folder from `export.web` in Node and in Chromium. Needs .ci/install-web."""

import json
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, Route, sync_playwright

from harness.jvm import run

TOOLS = Path(__file__).parents[1] / ".tools" / "web"
_DRIVER = Path(__file__).with_name("web_driver.mjs")


def install(folder: Path) -> None:
    """The documented command, on the packages that are already on this machine."""
    run("npm", "install", "--prefix", folder, "--offline", "--cache", TOOLS / "cache", "--no-audit")


def ask_node(folder: Path, command: str, texts: Any = (), **options: Any) -> Any:
    """The answer of a command of web_driver.mjs."""
    job = {"folder": folder.resolve().as_uri(), "command": command, "texts": texts, "options": options}
    return _unwrap(json.loads(run("node", _DRIVER, stdin=json.dumps(job))))


@dataclass
class Visit:
    """A page from a static host. A request to any other host is recorded and never sent."""

    page: Page
    address: str
    requests: list[str] = field(default_factory=list)

    def ask(self, command: str, texts: Any = (), **options: Any) -> Any:
        """As `ask_node`, in this page."""
        job = {"folder": self.address.rstrip("/"), "command": command, "texts": texts, "options": options}
        self.page.add_script_tag(path=_DRIVER, type="module")
        self.page.wait_for_function("globalThis.reply !== undefined")
        return _unwrap(json.loads(self.page.evaluate("json => reply(json)", json.dumps(job))))

    def route(self, route: Route) -> None:
        self.requests.append(route.request.url)
        if route.request.url.startswith(self.address):
            route.continue_()
        else:
            route.abort()


@contextmanager
def start_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def visit(browser: Browser, folder: Path, **settings: Any) -> Iterator[Visit]:
    """Serve `folder` below the host's root, and open its page. `settings` are a Playwright context's."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(folder.parent))) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            with browser.new_context(**settings) as context:
                opened = Visit(context.new_page(), f"http://127.0.0.1:{server.server_port}/{folder.name}/")
                context.route("**/*", opened.route)
                opened.page.goto(opened.address)
                opened.page.get_by_text("Loading…").wait_for(state="hidden", timeout=120_000)
                yield opened
        finally:
            server.shutdown()


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def _unwrap(reply: dict[str, Any]) -> Any:
    if "error" in reply:
        raise RuntimeError(reply["error"])
    return reply["answer"]
