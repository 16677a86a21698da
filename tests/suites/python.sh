# shellcheck shell=bash disable=SC2034 # The variables are for tests/suites/run.
# CPython's regression tests, with every object in the C heap. No resource is enabled, so the tests
# that need a network, a display or much memory skip themselves.

packages=(libpython3.11-testsuite\|libpython3.12-testsuite\|libpython3.13-testsuite python3)

# The modules for network protocols look up names even so.
list_tests() {
    /usr/bin/python3 -m test --list-tests | sed 's/^test\.//' |
        grep -Ev 'asyncio|ftp|http|imap|logging|nntp|pop|robot|smtp|sock|ssl|telnet|timeout|url|xmlrpc'
}

command_for() {
    command=(PYTHONMALLOC=malloc /usr/bin/python3 -m test --verbose --use none "$1")
}

outcomes() {
    sed -En 's/^((FAIL|ERROR): [^ ]+ \([^)]*\)).*/\1/p; s/^(Ran [0-9]+ tests?) .*/\1/p' | sort
}
