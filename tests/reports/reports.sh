# shellcheck shell=bash
# What the tests of leak reports share. Includes command.sh.

# shellcheck source=tests/command/command.sh
. "$(dirname "${BASH_SOURCE[0]}")/../command/command.sh"

unset LSAN_OPTIONS NO_COLOR
here=$abs_top_srcdir/tests/reports
subject=$tap_scratch/subject

# compile OUTPUT SOURCE FLAG...: with gcc and fixed flags, since the tests know its frames.
compile() {
    gcc -D_GNU_SOURCE -O2 -g -o "$@"
}

build_subject() {
    compile "$subject" "$here/subject.c" || exit 99
}

# leaks STATUS ARGUMENT...: runs gleaner leaks, and leaves the report in report.json.
leaks() {
    expect_status "$1" gleaner leaks --output=report.json "${@:2}"
}

# expect_json FILTER EXPECTED: what jq makes of report.json.
expect_json() {
    expect_equal "$(jq -c "$1" report.json)" "$2"
}

expect_leaked() {
    expect_json .summary.leaked_bytes "$1"
}

# expect_functions EXPECTED: the first leak's stack, down to main.
expect_functions() {
    expect_json '[first(.processes[].leaks[]).stack[].function] | .[:index("main") + 1]' "$1"
}

# record LINE...: a raw record of process 7, whose identity is 99.
record() {
    printf '%s\n' 'gleaner-record 1' 'event exit' 'process 7 1 99' "$@" end
}
