# shellcheck shell=bash
# What the tests of `gleaner compare` share. Includes command.sh.

# shellcheck source=tests/command/command.sh
. "$(dirname "${BASH_SOURCE[0]}")/../command/command.sh"

PATH=$abs_top_builddir/tests/workloads:$abs_top_builddir/tests/compare:$PATH
shim=$abs_top_builddir/tools/boehm/.libs/gleaner-boehm.so

need_boehm() {
    [[ -e $shim ]] || skip "Gleaner was built without libgc"
}

# compare ARGUMENT...: by default one run each of glibc and Gleaner. Leaves report.json, and the
# table in the file stdout. Nothing may stay in the temporary directory.
compare() {
    mkdir -p temporary
    TMPDIR=$PWD/temporary expect_status 0 \
        gleaner compare --runs=1 --with=glibc,gleaner --json=report.json "$@"
    expect_equal "$(ls -A temporary)" ""
}

expect_report() {
    expect_stats "$1" report.json
}

expect_all() {
    expect_report ".results | length > 0 and all($1)"
}

# expect_result NAME CONDITION
expect_result() {
    expect_report ".results[] | select(.name == \"$1\") | $2"
}

# Every process in the file pids has ended.
expect_gone() {
    local pid
    [[ -s pids ]] || fail "the program did not start"
    while read -r pid; do
        [[ ! -e /proc/$pid ]] || fail "process $pid is still there"
    done <pids
}
