"""Threads that compress outside the interpreter's lock, and children started in three ways."""

import hashlib
import json
import multiprocessing
import os
import random
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor


def document(seed):
    """Strings on both sides of 512 bytes, where Python's own arenas give way to malloc."""
    chance = random.Random(seed)
    return {f"key {i}": [chance.randbytes(chance.randrange(600)).hex(), i] for i in range(400)}


def digest(seed):
    original = document(seed)
    text = json.dumps(original).encode()
    assert json.loads(zlib.decompress(zlib.compress(text))) == original
    return hashlib.sha256(text).hexdigest()


def through_child(seed):
    text = json.dumps(document(seed), indent=0).encode()
    return zlib.crc32(subprocess.run(["sort"], input=text, capture_output=True, check=True).stdout)


def main():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map(digest, range(8)), sep="\n")
    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(digest if seed % 4 else through_child, seed) for seed in range(32)]
        print(*(job.result() for job in jobs), sep="\n")
    child = os.posix_spawnp("sh", ["sh", "-c", "exit 7"], os.environ)
    print("status", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


main()
