"""python3-magic keeps libmagic's handle in an integer. Uses some of them beside a leak."""
import ctypes
import resource
import sys

import magic

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.malloc.argtypes = [ctypes.c_size_t]

# Enough that a stale copy of a pointer cannot save them all.
handles = [magic.Magic(mime=True) for _ in range(4)]
for _ in range(12):
    for size in [*range(16, 1024, 16), 4096, 28000] * 520:
        ctypes.memset(libc.malloc(size), 0xEE, size)
    for handle in handles:
        if handle.from_buffer(b"%PDF-1.4\n") != "application/pdf":
            sys.exit("damaged")
print("intact")

peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
sys.exit(3 if peak_mib > 100 else 0)
