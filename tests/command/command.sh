# shellcheck shell=bash
# What the tests of the command share. Includes preload.sh and tap.sh.

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/../programs/preload.sh"

unset LD_PRELOAD
# shellcheck disable=SC2034 # For the scripts that include this one.
built_library=$(realpath "$abs_top_builddir/.libs")/libgleaner.so

gleaner() {
    limited "$GLEANER" "$@"
}

# refuses STATUS REGEX ARGUMENT...: the command fails with one line, and prints nothing else.
refuses() {
    local status=$1 message=$2
    shift 2
    expect_status "$status" gleaner "$@"
    expect_match stderr "^gleaner: .*$message"
    expect_equal "$(wc -l <stderr)" 1
    expect_empty stdout
}

# expect_row LABEL REGEX: the doctor's report, in the file stdout, has that row.
expect_row() {
    expect_match stdout "^  $1  +$2"
}

# script FILE LINE...
script() {
    printf '%s\n' "${@:2}" >"$1"
    chmod +x "$1"
}

# with_tmpfs DIRECTORY COMMAND...: the command, and it alone, finds the directory empty.
with_tmpfs() {
    # shellcheck disable=SC2016 # For the inner shell.
    limited unshare --map-root-user --mount \
        sh -c 'mount -t tmpfs none "$1" && shift && exec "$@"' sh "$@"
}

need_namespaces() {
    with_tmpfs /proc true || skip "this user cannot make a mount namespace"
}

# compile_collected FILE FLAG...: a program that is written for libgc.
compile_collected() {
    gcc "$abs_top_srcdir/tests/command/collected.c" -o "$@"
}
