# shellcheck shell=bash
# TAP for bash scripts. A script sources this file, calls `check` once for each test, and ends with
# `finish`. By hand, run it from the top of the build tree; arguments are patterns that choose
# tests by their description:
#
#     ../tests/programs/default.test 'roots/*'

set -u
export LC_ALL=C
unset GLEANER_OPTIONS

: "${abs_top_srcdir:=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")}"
: "${abs_top_builddir:=$PWD}"
: "${GLEANER_LIBRARY=$abs_top_builddir/.libs/libgleaner.so}"
: "${GLEANER_LIBGC:=$abs_top_builddir/preload/gc/.libs/libgc.so.1}"
: "${GLEANER:=$abs_top_builddir/tools/gleaner}"

tap_patterns=("$@")
tap_count=0
tap_failures=0
tap_scratch=$(mktemp -d) || exit 99
trap 'rm -rf "$tap_scratch"' EXIT
# Some tests drop their privileges.
chmod 755 "$tap_scratch"

tap_is_wanted() {
    local pattern
    for pattern in "${tap_patterns[@]:-*}"; do
        # shellcheck disable=SC2053 # The right side is meant as a pattern.
        [[ $1 == $pattern ]] && return 0
    done
    return 1
}

# check DESCRIPTION COMMAND...
# One test. COMMAND runs in a subshell under `set -e -o pipefail`, in an empty directory of its own.
# Its output is shown if it fails. Status 77 skips the test, with the last line as the reason.
# Bash ignores `set -e` inside a condition, so never put `check` in one.
check() {
    local description=$1 status
    shift
    tap_is_wanted "$description" || return 0
    tap_count=$((tap_count + 1))
    local directory=$tap_scratch/$tap_count log=$tap_scratch/log
    mkdir -m 755 "$directory"
    (
        set -eE -o pipefail
        trap 'echo "status $? from: $BASH_COMMAND" >&2' ERR
        cd "$directory"
        "$@"
    ) </dev/null >"$log" 2>&1
    status=$?
    case $status in
    0) echo "ok $tap_count - $description" ;;
    77) echo "ok $tap_count - $description # SKIP $(tail -n 1 "$log")" ;;
    *)
        tap_failures=$((tap_failures + 1))
        echo "not ok $tap_count - $description"
        tail -n 40 "$log" | awk '{ print "# " $0 }'
        ;;
    esac
    rm -rf "$directory"
}

finish() {
    echo "1..$tap_count"
    exit $((tap_failures > 0 || tap_count == 0))
}

# skip_all REASON: ends a script that has run no test yet.
skip_all() {
    echo "1..0 # SKIP $*"
    exit 0
}

# The rest is for use inside a test.

fail() {
    echo "$*" >&2
    exit 1
}

skip() {
    echo "$*" >&2
    exit 77
}

# need PROGRAM...: skips the test unless they are installed.
need() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# expect_status STATUS COMMAND...: leaves the command's output in the files stdout and stderr.
expect_status() {
    local expected=$1 status=0
    shift
    "$@" >stdout 2>stderr || status=$?
    ((status == expected)) || fail "$(tail stderr)"$'\n'"status $status, not $expected, from: $*"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# expect_match FILE REGEX: some line matches the extended regular expression.
expect_match() {
    grep -Eq -- "$2" "$1" || fail "$(tail "$1")"$'\n'"no line of $1 matches: $2"
}

# expect_empty FILE
expect_empty() {
    [[ -e $1 && ! -s $1 ]] || fail "$(tail "$1")"$'\n'"$1 should be empty"
}
