"""Keeps 100 MiB from libc's malloc as integers, only reads them, and leaks 384 MiB beside them."""
import ctypes
import resource
import sys

BYTES = 8192
ROUNDS = 48

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]


def filled(byte):
    address = libc.malloc(BYTES)
    ctypes.memset(address, byte, BYTES)
    return address


kept = []
for turn in range(ROUNDS):
    if turn < 25:
        for _ in range((4 << 20) // BYTES):
            kept.append(filled(len(kept) % 127 + 1))
    for _ in range((8 << 20) // BYTES):
        filled(0xEE)

for index, address in enumerate(kept):
    if ctypes.string_at(address, BYTES) != bytes([index % 127 + 1]) * BYTES:
        sys.exit("damaged")
print("intact")
sys.exit(3 if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > 340 << 10 else 0)
