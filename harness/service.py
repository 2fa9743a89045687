"""The real `python -m runtime.serve`, on a free port of loopback."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from runtime.serve import TOKEN_VARIABLE


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: Any  # parsed, if it is JSON


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen[str]
    port: int

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=120)

    def ask(self, body: Any, route: str = "POST /predict", **headers: str) -> Reply:
        """One request on a connection of its own. A dict is sent as JSON, and anything else as it is."""
        method, path = route.split()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(self.connect()) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            return read_reply(connection)

    def megabytes(self, kind: str = "VmRSS") -> float:
        """Its memory now, or with VmHWM at its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{kind}:")[1].split()[0]) * 1024 / 1e6


def read_reply(connection: HTTPConnection) -> Reply:
    response = connection.getresponse()
    headers, content = dict(response.getheaders()), response.read()
    is_json = headers.get("content-type") == "application/json"
    return Reply(response.status, headers, json.loads(content) if is_json else content)


@contextmanager
def running(*options: object, token: str = "") -> Iterator[Service]:
    """What the service writes after its first line stays to be read from `process.stdout`."""
    with subprocess.Popen(
        [sys.executable, "-m", "runtime.serve", "--port", "0", *map(str, options)],
        env=os.environ | {TOKEN_VARIABLE: token},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            assert process.stdout
            line = process.stdout.readline()
            assert line.startswith("Listening on http://127.0.0.1:"), line
            yield Service(process, int(line.rpartition(":")[2]))
        finally:
            process.kill()
