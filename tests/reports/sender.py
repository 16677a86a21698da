"""Usage: sender.py forge|reuse|stall|truncate COMMAND...

Sends faulty or confusing records to the gleaner leaks that started it, and then runs the command.
"""
import os
import re
import socket
import subprocess
import sys

path, token = re.findall(r"reporter=([^:]*)/([^:]*)", os.environ["GLEANER_OPTIONS"])[-1]


def send(text):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(path)
    connection.sendall(text.encode())
    return connection


def beginning(secret):
    return f"gleaner-record 1\ntoken {secret}\nevent exit\nprocess 7 1 99\nleak direct 0 0 5 1 99\n"


if sys.argv[1] == "forge":
    send(beginning("0" * len(token)) + "end\n").close()
elif sys.argv[1] == "reuse":
    for lines in (
        "event start\nprocess 50 1 98\ncommand stranger",
        "event exit\nprocess 50 1 98\ncommand stranger",
        "event spawn\nprocess 7 1 97\ncommand silent\nchild 50\npath /nowhere",
    ):
        send(f"gleaner-record 1\ntoken {token}\n{lines}\nend\n").close()
elif sys.argv[1] == "truncate":
    send(beginning(token)).close()
else:
    stalled = [send(""), send(beginning(token))]
subprocess.run(sys.argv[2:], check=True)
