"""Answer other programs over HTTP: POST /predict and GET /health."""

import argparse
import asyncio
import hashlib
import hmac
import ipaddress
import json
import logging
import os
import re
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtime.classifier import PRETRAINED, Classifier
from runtime.cli.arguments import add_model_arguments, load_classifier
from runtime.cli.command import Arguments, command
from runtime.errors import SentimentError, require
from runtime.streaming import as_fields

if TYPE_CHECKING:  # the extra is imported late, so that `main` can name it where it is missing
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN_VARIABLE = "EDGE_SENTIMENT_TOKEN"  # not an option, which `ps` would show to every user
MAX_BODY_BYTES = 1_000_000
MAX_TEXTS = 1_000
MAX_ID_CHARACTERS = 200  # as it is repeated for every text
BODY_SECONDS = 10
STOP_SECONDS = 60  # for the requests under way; systemd kills after 90
# A short request is answered on the event loop, in less time than handing it to a thread would take.
SHORT_BODY_BYTES = 1_000
LONG_HELD = 16  # further long requests wait unread, which bounds the memory
LONG_THREADS = 2  # so that one long text holds up no other

_TOKEN = re.compile(r"[!-~]{16,}")
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9_.:\[\]-]+")
_LOOPBACK_HOST = re.compile(r"(?:localhost|127(?:\.[0-9]{1,3}){3}|\[::1\])(?::[0-9]+)?", re.IGNORECASE)
_EXAMPLE = 'send {"text": "..."} or {"texts": ["...", "..."]}'


class _Refusal(Exception):
    """A 4xx. Its cause quotes nothing of the request, since callers log it."""

    def __init__(self, status: int, cause: str) -> None:
        self.status, self.cause = status, cause


def _predict(classifier: Classifier, body: bytearray) -> str:
    """The JSON that answers a request's body."""
    request = _parse(body)
    if request.get("only") is not None:
        classifier = _restrict(classifier, request["only"])
    try:
        if "text" in request:
            texts, predictions = [request["text"]], [classifier.predict(request["text"])]
        else:
            texts, predictions = request["texts"], classifier.predict_batch(request["texts"])
    except SentimentError as error:  # a text is too long
        raise _Refusal(413, str(error)) from None
    echoed = {"id": request["id"]} if "id" in request else {}
    answers = [
        echoed | as_fields(prediction, classifier.explain(text) if request.get("explain") else None)
        for text, prediction in zip(texts, predictions, strict=True)
    ]
    return json.dumps(answers[0] if "text" in request else answers)


def _parse(body: bytearray) -> dict[str, Any]:
    try:
        request = json.loads(body)
    except json.JSONDecodeError as error:
        raise _Refusal(400, f"the body is not JSON ({error}): {_EXAMPLE}") from None
    except UnicodeError:
        raise _Refusal(400, "the body is not UTF-8: encode it so") from None
    except (RecursionError, ValueError):
        raise _Refusal(400, f"the body is nested too deeply, or has too long a number: {_EXAMPLE}") from None
    if not isinstance(request, dict) or ("text" in request) == ("texts" in request):
        raise _Refusal(400, f"the body must be an object with either text or texts: {_EXAMPLE}")
    texts = request["texts"] if "texts" in request else [request["text"]]
    if not _are_strings(texts):
        raise _Refusal(400, f"text must be a string, and texts a list of strings: {_EXAMPLE}")
    if len(texts) > MAX_TEXTS:
        raise _Refusal(413, f"there are {len(texts):,} texts and the limit is {MAX_TEXTS:,}: send fewer")
    if not isinstance(request.get("explain"), bool | None):
        raise _Refusal(400, "explain must be true or false")
    if "id" in request and not _is_id(request["id"]):
        raise _Refusal(400, f"id must be valid JSON of at most {MAX_ID_CHARACTERS} characters")
    return request


def _are_strings(values: object) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _is_id(value: object) -> bool:
    try:
        return len(json.dumps(value, allow_nan=False, ensure_ascii=False)) <= MAX_ID_CHARACTERS
    except (RecursionError, ValueError):
        return False


def _restrict(classifier: Classifier, only: Any) -> Classifier:
    if _are_strings(only):
        with suppress(SentimentError):
            return classifier.restrict(only)
    raise _Refusal(400, f"only takes a list of two or more of {json.dumps(classifier.manifest.labels)}")


def _admit(headers: Mapping[str, str], token: str, origins: Sequence[str]) -> None:
    # A browser sends a form's POST to any address without asking first, but always names the page's origin.
    if "origin" in headers and headers["origin"] not in origins:
        raise _Refusal(403, "pages of this origin may not use the service: start it with --allow-origin")
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
            raise _Refusal(401, "the token is missing or wrong: send `Authorization: Bearer TOKEN`")
    # Any site can point its own name at 127.0.0.1, which makes the service part of its origin.
    elif not _LOOPBACK_HOST.fullmatch(headers.get("host", "localhost")):
        raise _Refusal(403, f"the Host must be localhost or a loopback address, or set {TOKEN_VARIABLE}")


async def _read(stream: AsyncIterator[bytes], body: bytearray, limit: int) -> bool:
    """Add to `body` until the stream ends or `limit` is passed. Returns whether it ended."""
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for block in stream:
                body += block
                if len(body) > limit:
                    return False
    except TimeoutError:
        raise _Refusal(408, f"the body did not arrive within {BODY_SECONDS} seconds: send it again") from None
    return True


def _with_draining(app: "ASGIApp") -> "ASGIApp":
    """Discard the rest of a refused body. A client that is cut off while it sends never reads the cause."""

    async def drained(scope: "Scope", receive: "Receive", send: "Send") -> None:
        unread = True

        async def receive_part() -> "Message":
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def send_part(message: "Message") -> None:
            if unread and message["type"] == "http.response.body":
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(BODY_SECONDS):
                        while unread:
                            await receive_part()
                message = {**message, "body": b""}
            await send(message)

        await app(scope, receive_part, send_part)

    return drained


def _application(classifier: Classifier, model: Path, token: str, origins: Sequence[str]) -> "ASGIApp":
    from starlette.applications import Starlette
    from starlette.middleware.cors import CORSMiddleware
    from starlette.requests import ClientDisconnect, Request
    from starlette.responses import JSONResponse, Response
    from starlette.routing import Route

    checksum = hashlib.sha256(model.read_bytes()).hexdigest()
    about = {"model": model.name, "labels": classifier.labels, "checksum": checksum}
    long_turns, threads = asyncio.Semaphore(LONG_HELD), ThreadPoolExecutor(LONG_THREADS)
    too_large = f"the body is over the limit of {MAX_BODY_BYTES:,} bytes: send fewer texts at a time"

    async def health(request: Request) -> Response:
        _admit(request.headers, token, origins)
        return JSONResponse(about)

    async def predict(request: Request) -> Response:
        _admit(request.headers, token, origins)
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise _Refusal(413, too_large)
        stream, body = request.stream(), bytearray()
        if await _read(stream, body, SHORT_BODY_BYTES):
            return Response(_predict(classifier, body), media_type="application/json")
        async with long_turns:
            if not await _read(stream, body, MAX_BODY_BYTES):
                raise _Refusal(413, too_large)
            answer = await asyncio.wrap_future(threads.submit(_predict, classifier, body))
        return Response(answer, media_type="application/json")

    async def refuse(_: Request, error: Any) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
        return JSONResponse({"error": error.cause}, error.status, headers)

    async def point_out(_: Request, error: Any) -> Response:
        return JSONResponse({"error": "use POST /predict or GET /health"}, error.status_code, error.headers)

    async def ignore(_: Request, __: Any) -> Response:
        return Response(status_code=400)

    app: ASGIApp = Starlette(
        routes=[Route("/predict", predict, methods=["POST"]), Route("/health", health)],
        exception_handlers={_Refusal: refuse, 404: point_out, 405: point_out, ClientDisconnect: ignore},
    )
    if origins:
        app = CORSMiddleware(app, origins, allow_methods=["GET", "POST"], allow_headers=["Authorization"])
    return _with_draining(app)


def _hide_exception(record: logging.LogRecord) -> bool:
    """Keep only an unforeseen error's kind in the log, as its message may quote a text."""
    if record.exc_info and record.exc_info[0]:
        record.msg, record.args = f"a request failed with {record.exc_info[0].__name__}", ()
        record.exc_info = None
    return True


def listen(host: str, port: int, token: str) -> socket.socket:
    """Opens no address but loopback without a token."""
    if token and not _TOKEN.fullmatch(token):
        raise SentimentError(f"{TOKEN_VARIABLE} must have 16 or more ASCII characters, and no spaces")
    if not 0 <= port < 2**16:
        raise SentimentError(f"--port must be between 0 and 65535, not {port}")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found)  # IPv4 where a name has both kinds
        if not token and not ipaddress.ip_address(address[0]).is_loopback:
            raise SentimentError(
                f"other machines can reach --host {host}, so it needs a token: "
                f"set {TOKEN_VARIABLE} to a secret, such as `openssl rand -hex 16` prints"
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise SentimentError(f"cannot listen on {host}:{port} ({error}): change --host or --port") from None
    # Or else each answer's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    classifier: Classifier, model: Path, listener: socket.socket, *, token: str, origins: Sequence[str]
) -> None:
    """Answer until SIGTERM or Ctrl-C, and then finish the requests under way."""
    import uvicorn

    config = uvicorn.Config(
        _application(classifier, model, token, origins),
        ws="none",
        lifespan="off",
        log_level="warning",
        access_log=False,  # an address can hold a text too
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    logging.getLogger("uvicorn.error").addFilter(_hide_exception)
    with suppress(KeyboardInterrupt):  # uvicorn repeats the signal once it has stopped, which is no failure
        uvicorn.Server(config).run([listener])


def _origin(given: str) -> str:
    origin = given.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise argparse.ArgumentTypeError(f"{given!r} is no origin: name one such as http://localhost:1880")
    return origin


@command
def main(argv: Arguments) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m runtime.serve",
        description=__doc__,
        epilog=f"If {TOKEN_VARIABLE} is set, every request must bring it as a bearer token.",
    )
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback needs a token (%(default)s)")
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="0 takes a free one (8000)")
    parser.add_argument(
        "--allow-origin",
        type=_origin,
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let web pages from there use the service; can be repeated",
    )
    add_model_arguments(parser)
    arguments = parser.parse_args(argv)
    require("serve", "starlette", "uvicorn")
    classifier = load_classifier(arguments)
    classifier.self_test()
    token = os.environ.get(TOKEN_VARIABLE, "")
    with listen(arguments.host, arguments.port, token) as listener:
        host, port, *_ = listener.getsockname()
        print(f"Listening on http://{f'[{host}]' if ':' in host else host}:{port}", file=sys.stderr)
        serve(
            classifier, arguments.model or PRETRAINED, listener, token=token, origins=arguments.allow_origin
        )


if __name__ == "__main__":
    main()
