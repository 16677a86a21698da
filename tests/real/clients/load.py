"""What the clients share. The server listens on the file `socket` in the working directory."""

import hashlib
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor

CLIENTS = 6


def wait_until(condition):
    """The caller's time limit ends a wait that is in vain."""
    while not condition():
        time.sleep(0.01)


def connect():
    """Returns a binary file, once the server listens."""
    with socket.socket(socket.AF_UNIX) as connection:
        wait_until(lambda: connection.connect_ex("socket") == 0)
        return connection.makefile("rwb")


def send(stream, data):
    stream.write(data)
    stream.flush()


def expect(actual, expected):
    if actual != expected:
        raise AssertionError(f"got {actual!r:.200}, expected {expected!r:.200}")


def value(chance):
    """Mostly small, and now and then more than a socket holds."""
    return chance.randbytes(chance.randrange(1, 300_000 if chance.random() < 0.005 else 600))


def run_clients(client):
    """Runs the generator `client(number, chance)` on several threads, and prints their digests."""

    def digest(number):
        return hashlib.sha256(b"".join(client(number, random.Random(number)))).hexdigest()

    with ThreadPoolExecutor(CLIENTS) as pool:
        print(*pool.map(digest, range(CLIENTS)), sep="\n")
