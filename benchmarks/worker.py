"""The other end of `timing.Worker`: one contender in a process of its own, which times what it is sent."""

import json
import sys
import time

from benchmarks.peak import read_megabytes
from benchmarks.peers.contenders import Entry


def main() -> None:
    contender = Entry(*json.loads(sys.argv[1])).load()
    for line in sys.stdin:
        method, texts = json.loads(line)
        start = time.perf_counter()
        try:
            getattr(contender, method)(texts)
            refusal = None
        except ValueError as error:
            refusal = str(error)
        print(json.dumps([time.perf_counter() - start, read_megabytes(), refusal]), flush=True)


if __name__ == "__main__":
    main()
