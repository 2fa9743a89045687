"""The service under 16 clients at once: its answers, its speed on one core, and its memory."""

import argparse
import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.timing import print_table, shuffled
from harness.service import Service, running
from runtime import Classifier
from runtime.streaming import as_fields

CLIENTS, ROUNDS = 16, 10
_HEAD = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"


def _count_wrong(port: int, exchanges: list[tuple[bytes, bytes]]) -> int:
    """Speaks HTTP by hand, since `http.client` takes as long as the service does."""
    wrong = 0
    with (
        socket.create_connection(("127.0.0.1", port), timeout=60) as client,
        client.makefile("rb") as replies,
    ):
        for body, expected in exchanges:
            client.sendall(_HEAD % len(body) + body)
            head = b"".join(iter(lambda: replies.readline() or b"\r\n", b"\r\n"))
            length = int(head.partition(b"content-length: ")[2].split()[0])
            wrong += replies.read(length) != expected
    return wrong


def _cpu_seconds(service: Service) -> float:
    user, system = Path(f"/proc/{service.process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def serve_speed(data: Path, requests: int = 100_000) -> None:
    texts, _ = shuffled(data / "apps/phone-sentences.csv.gz")
    serial = map(as_fields, map(Classifier().predict, texts))
    exchanges = [
        (json.dumps({"text": text}).encode(), json.dumps(answer).encode())
        for text, answer in zip(texts, serial, strict=True)
    ]
    one_round = [exchanges[n % len(exchanges)] for n in range(requests // ROUNDS)]
    shares = [one_round[client::CLIENTS] for client in range(CLIENTS)]
    wrong, memory = 0, []
    with running() as service, ThreadPoolExecutor(CLIENTS) as clients:
        os.sched_setaffinity(service.process.pid, {max(os.sched_getaffinity(0))})
        started, cpu_before = time.perf_counter(), _cpu_seconds(service)
        for _ in range(ROUNDS):
            wrong += sum(clients.map(_count_wrong, [service.port] * CLIENTS, shares))
            memory.append(service.megabytes())
        seconds, cpu = time.perf_counter() - started, _cpu_seconds(service) - cpu_before
        peak = service.megabytes("VmHWM")
    sent = len(one_round) * ROUNDS
    row = {
        "Requests": f"{sent:,}",
        "Wrong answers": wrong,
        "A second": f"{sent / seconds:,.0f}",
        "A second of its CPU time": f"{sent / cpu:,.0f}",
        "MB after a tenth": f"{memory[0]:.1f}",
        "MB at the end": f"{memory[-1]:.1f}",
        "Peak MB": f"{peak:.1f}",
    }
    print_table(list(row), [list(row.values())])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--requests", type=int, default=100_000)
    arguments = parser.parse_args()
    serve_speed(arguments.data, arguments.requests)
