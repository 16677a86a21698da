"""Usage: nginx.py MASTER-PID. Fetches a file whole, in parts and through a compressing proxy."""

import gzip
import os
import signal
import sys
from pathlib import Path

from load import connect, expect, run_clients, send, wait_until

WORDS = Path("words.txt").read_bytes()


def get(path, header="Accept: */*", status=b"200"):
    with connect() as stream:
        send(stream, f"GET {path} HTTP/1.0\r\n{header}\r\n\r\n".encode())
        head, _, body = stream.read().partition(b"\r\n\r\n")
    expect(head.split()[1:2], [status])
    return body


def reload():
    expect(get("/generation"), b"first")
    Path("generation.conf").write_text("return 200 second;\n")
    os.kill(int(sys.argv[1]), signal.SIGHUP)
    wait_until(lambda: get("/generation") == b"second")


def client(number, chance):
    for step in range(30):
        if (number, step) == (0, 10):
            reload()
        expect(get("/words.txt"), WORDS)
        expect(gzip.decompress(get("/packed/words.txt", "Accept-Encoding: gzip")), WORDS)
        first, last = sorted(chance.sample(range(len(WORDS)), 2))
        part = get("/words.txt", f"Range: bytes={first}-{last}", b"206")
        expect(part, WORDS[first : last + 1])
        yield part


run_clients(client)
