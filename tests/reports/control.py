"""Usage: control.py ANSWER [PID]

Listens as a program with control=1 would, prints its pid, and gives every caller that answer.
"""
import os
import socket
import sys

listener = socket.socket(socket.AF_UNIX)
listener.bind(f"\0gleaner-control-{sys.argv[2] if sys.argv[2:] else os.getpid()}")
listener.listen()
print(os.getpid(), flush=True)
while True:
    with listener.accept()[0] as caller:
        if caller.recv(64):
            caller.sendall(sys.argv[1].encode())
