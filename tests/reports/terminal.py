"""Usage: terminal.py watch|interrupt COMMAND...

Runs the command on a terminal, and prints what it showed and its status. With `interrupt`, types
Ctrl-C after the first output.
"""
import os
import pty
import signal
import sys

pid, terminal = pty.fork()
if pid == 0:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvp(sys.argv[2], sys.argv[2:])

screen = os.read(terminal, 4096)
if sys.argv[1] == "interrupt":
    os.write(terminal, b"\x03")
try:
    while more := os.read(terminal, 4096):
        screen += more
except OSError:
    pass  # Linux reports the end of a terminal as an error.
print(screen.decode())
print("status", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
