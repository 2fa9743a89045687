import hashlib
import json
import logging
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

from harness.service import read_reply, running
from runtime import Classifier, SentimentError, serve
from runtime.__main__ import main as predict
from runtime.classifier import PRETRAINED
from runtime.text.tokenizer import Tokenizer

TOKEN = "0123456789abcdef"
BEARER = f"Bearer {TOKEN}"
KIOSK = "http://kiosk.example:1880"
PRIVATE = "xyzzy"  # stands in texts, and may come back in no error and no log
OWN_MODEL = Path(__file__).with_name("format-1") / "windowed.int8.tflite"
SLOW = {"texts": [" ".join(f"good {n}" for n in range(10_000))] * 10, "explain": True}


@pytest.fixture(scope="module")
def service():
    with running() as service:
        yield service
        service.process.terminate()
        log, _ = service.process.communicate(timeout=60)
    assert log == ""  # after all the bad requests below


@pytest.fixture(scope="module")
def guarded():
    with running("--model", OWN_MODEL, "--allow-origin", KIOSK + "/", token=TOKEN) as service:
        yield service


def start_request(service, length, start=b""):
    connection = service.connect()
    connection.putrequest("POST", "/predict")
    connection.putheader("Content-Length", length)
    connection.endheaders(start)
    return closing(connection)


@pytest.mark.parametrize("text", ["A wonderful film", "", "awful \udc00 \0 👎", "Dull and slow. " * 200])
def test_it_gives_the_fields_of_the_json_option(service, text, capsys):
    predict(["--json", "--explain", "--only", "negative,positive", text])
    expected = json.loads(capsys.readouterr().out)
    answer = service.ask({"text": text, "explain": True, "only": ["negative", "positive"]}).body
    assert list(answer) == list(expected)
    assert answer["scores"] == pytest.approx(expected["scores"], abs=1e-4)
    assert (answer["label"], answer["explanation"]) == (expected["label"], expected["explanation"])


def test_many_texts_give_a_list_and_an_id_is_echoed(service):
    answers = service.ask({"texts": ["wonderful", "terrible", ""], "id": "é\udc00", "room": 4}).body
    assert [answer["label"] for answer in answers] == ["positive", "negative", None]
    assert [answer["id"] for answer in answers] == ["é\udc00"] * 3
    assert service.ask({"text": "fine", "id": 0}).body["id"] == 0
    assert service.ask({"texts": []}).body == []
    assert len(service.ask({"texts": ["fine"] * serve.MAX_TEXTS}).body) == serve.MAX_TEXTS
    assert service.ask(iter([b'{"text": "wonder', b'ful"}'])).body["label"] == "positive"  # chunked


def test_health_names_the_model(service, guarded):
    for server, model in ((service, PRETRAINED), (guarded, OWN_MODEL)):
        assert server.ask(None, "GET /health", Authorization=BEARER).body == {
            "model": model.name,
            "labels": list(Classifier(model).labels),
            "checksum": hashlib.sha256(model.read_bytes()).hexdigest(),
        }


BAD_BODIES = {
    "empty": (b"", 400, "not JSON"),
    "plain text": (PRIVATE.encode(), 400, "not JSON"),
    "Latin-1": (f'{{"text": "{PRIVATE} café"}}'.encode("latin-1"), 400, "not UTF-8"),
    "deep": (b"[" * 500_000, 400, "nested"),
    "long number": (b'{"id": ' + b"1" * 5_000 + b"}", 400, "number"),
    "a list": (json.dumps([PRIVATE]), 400, "an object"),
    "no text": ({PRIVATE: PRIVATE}, 400, "either text or texts"),
    "both": ({"text": PRIVATE, "texts": []}, 400, "either text or texts"),
    "null": ({"text": None}, 400, "must be a string"),
    "one string as texts": ({"texts": PRIVATE}, 400, "list of strings"),
    "number among texts": ({"texts": [PRIVATE, 1]}, 400, "list of strings"),
    "explain": ({"text": PRIVATE, "explain": "false"}, 400, "true or false"),
    "unknown label": ({"text": "", "only": ["positive", PRIVATE]}, 400, '"negative"'),
    "one string as only": ({"text": "", "only": "positive"}, 400, "a list"),
    "long id": ({"text": "", "id": PRIVATE * 100}, 400, "200 characters"),
    "infinite id": (b'{"text": "", "id": 1e999}', 400, "valid JSON"),
    "long text": ({"text": PRIVATE * 50_000}, 413, "200,000"),
    "long text among texts": ({"texts": ["", PRIVATE * 50_000]}, 413, "200,000"),
    "many texts": ({"texts": [""] * 1_001}, 413, "1,000"),
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_a_bad_request_gets_its_cause_and_none_of_its_text(service, name):
    body, status, cause = BAD_BODIES[name]
    reply = service.ask(body)
    assert reply.status == status
    assert cause in reply.body["error"]
    assert PRIVATE not in reply.body["error"]


@pytest.mark.parametrize(("route", "status"), [(f"GET /predict?text={PRIVATE}", 405), ("POST /", 404)])
def test_a_wrong_address_gets_the_right_ones(service, route, status):
    reply = service.ask(None, route)
    assert (reply.status, reply.body) == (status, {"error": "use POST /predict or GET /health"})


def test_a_large_body_is_refused_without_being_held(service):
    with start_request(service, 10**12) as connection:
        assert read_reply(connection).status == 413  # before a byte of it was sent
    before = service.megabytes()
    for body in (b" " * 30_000_000, (b" " * 100_000 for _ in range(300))):
        reply = service.ask(body, Connection="close")
        assert (reply.status, "1,000,000 bytes" in reply.body["error"]) == (413, True)
    assert service.megabytes() < before + 10


def test_a_stalled_or_vanished_client_holds_up_nobody(service):
    with start_request(service, 100, b'{"text'), socket.create_connection(("127.0.0.1", service.port)):
        assert service.ask({"text": "fine"}).status == 200
    with ExitStack() as stalled:
        for _ in range(serve.LONG_THREADS + 1):
            stalled.enter_context(start_request(service, 10_000, b" " * 5_000))
        started = time.perf_counter()
        assert service.ask({"text": "fine " * 1_000}).status == 200
        assert time.perf_counter() - started < serve.BODY_SECONDS / 2
    for _ in range(serve.LONG_HELD + 1):  # each must give its turn back
        with start_request(service, 10_000, b" " * 5_000):
            pass
    assert service.ask({"text": "fine " * 1_000}).status == 200


@pytest.mark.full
def test_a_stalled_body_times_out(service):
    with start_request(service, 100, b'{"text') as connection:
        assert read_reply(connection).status == 408


def test_web_pages_need_to_be_allowed_by_name(service, guarded):
    for origin in (KIOSK, "null"):
        reply = service.ask({"text": "fine"}, Origin=origin, Content_Type="text/plain")
        assert (reply.status, "access-control-allow-origin" in reply.headers) == (403, False)
    asked = {"Access_Control_Request_Method": "POST", "Access_Control_Request_Headers": "authorization"}
    for origin, allowed in ((KIOSK, True), ("http://kiosk.example", False)):
        for reply in (
            guarded.ask(None, "OPTIONS /predict", Origin=origin, **asked),
            guarded.ask({"text": "fine"}, Origin=origin, Authorization=BEARER),
        ):
            assert (reply.status == 200) == allowed
            assert reply.headers.get("access-control-allow-origin") == (KIOSK if allowed else None)


def test_another_hosts_name_needs_the_token(service, guarded):
    for host, status in {
        "localhost:80": 200,
        "[::1]": 200,
        "127.0.0.1.example": 403,
        "pi.example": 403,
    }.items():
        assert service.ask(None, "GET /health", Host=host).status == status
        assert service.ask({"text": "fine"}, Host=host).status == status
    assert guarded.ask({"text": "fine"}, Host="pi.example", Authorization=BEARER).status == 200


@pytest.mark.parametrize("given", ["", TOKEN, "Bearer ", BEARER[:-1], BEARER + "0", "Bearer é"])
def test_a_wrong_token_is_refused(guarded, given):
    for route in ("POST /predict", "GET /health"):
        reply = guarded.ask({"text": "fine"}, route, Authorization=given)
        assert (reply.status, reply.headers["www-authenticate"]) == (401, "Bearer")


def test_it_does_not_listen_on_wrong_terms(monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    monkeypatch.delenv(serve.TOKEN_VARIABLE, raising=False)
    with pytest.raises(SystemExit, match="needs a token: set EDGE_SENTIMENT_TOKEN"):
        serve.main(["--host", "0.0.0.0"])
    for host, port, token, cause in [
        ("::", 0, "", "needs a token"),
        ("127.0.0.1", 0, "short", "16 or more"),
        ("127.0.0.1", 65_536, "", "65535"),
    ]:
        with pytest.raises(SentimentError, match=cause):
            serve.listen(host, port, token)
    with pytest.raises(SystemExit, match="2"):
        serve.main(["--allow-origin", "*"])
    monkeypatch.setattr(Tokenizer, "ids", lambda *_: np.array([0]))  # a device that tokenizes wrongly
    with pytest.raises(SystemExit, match="self-test failed"):
        serve.main(["--model", str(OWN_MODEL)])
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(SystemExit, match="'serve' extra"):
        serve.main([])


def test_a_taken_port_is_named(service):
    with pytest.raises(SentimentError, match=f"{service.port}.*change --host or --port"):
        serve.listen("127.0.0.1", service.port, "")


def test_an_unforeseen_error_logs_no_text():
    error = (KeyError, KeyError(PRIVATE), None)
    record = logging.LogRecord("uvicorn.error", logging.ERROR, "", 0, "failed", (), error)
    assert serve._hide_exception(record)
    assert logging.Formatter().format(record) == "a request failed with KeyError"


def test_sixteen_clients_get_the_serial_answers(service, reviews):
    requests = [{"text": text[: 20 * n], "id": n} for n, (text, _) in enumerate(reviews[:80])]
    serial = [service.ask(request).body for request in requests]
    with ThreadPoolExecutor(16) as clients:
        assert [reply.body for reply in clients.map(service.ask, requests * 8)] == serial * 8


def test_a_kept_connection_answers_without_delay(service):
    waits = []
    with closing(service.connect()) as connection:
        for _ in range(30):
            started = time.perf_counter()
            connection.request("POST", "/predict", b'{"text": "fine"}')
            read_reply(connection)
            waits.append(time.perf_counter() - started)
    assert min(waits[20:]) < 0.03  # a delayed acknowledgement takes 0.04


def test_a_long_request_holds_up_no_other_and_outlives_sigterm():
    body = json.dumps(SLOW).encode()
    with running() as service, closing(service.connect()) as slow, ThreadPoolExecutor(1) as reader:
        slow.request("POST", "/predict", body)
        slow_reply = reader.submit(read_reply, slow)
        with start_request(service, 16, b'{"text": ') as unfinished:
            for text in ["fine"] * 5 + ["fine " * 500]:
                assert service.ask({"text": text}).status == 200
            assert not slow_reply.done()
            service.process.terminate()
            time.sleep(0.3)
            unfinished.send(b'"fine"}')
            assert read_reply(unfinished).status == 200
        assert len(slow_reply.result().body) == len(SLOW["texts"])
        assert service.process.communicate(timeout=60) == ("", None)
        assert service.process.returncode == 0
