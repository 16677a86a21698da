# shellcheck shell=bash
# Running programs under the library, and reading its statistics. Includes tap.sh.
# With GLEANER_LIBRARY empty the cases run under plain glibc, and only their results count.

# shellcheck source=tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tap.sh"

programs=$abs_top_builddir/tests/programs

# These go in front of a test's own options. By default lost blocks are spared at first, which would
# hide a missed root or a lost race. A test of what users get makes this empty.
base_options=reclaim=on:

# limited COMMAND...: ends a command that hangs, and all that it started.
limited() {
    timeout -k 5 "${TEST_SECONDS:-120}" "$@"
}

# preloaded OPTIONS COMMAND...
preloaded() {
    local options=$base_options$1
    shift
    limited env LD_PRELOAD="$GLEANER_LIBRARY" GLEANER_OPTIONS="$options" "$@"
}

# observed OPTIONS COMMAND...: the same, with the statistics of each process in stats/PID.json.
# Those of the first are also stats.json.
observed() {
    local options="$base_options$1:stats='$PWD/stats/%p.json'"
    shift
    # shellcheck disable=SC2174 # It has no parent to make.
    [[ -d stats ]] || mkdir -p -m 777 stats
    # shellcheck disable=SC2016 # The inner shell expands these.
    limited sh -c 'ln -sf "stats/$$.json" stats.json && exec "$@"' sh \
        env LD_PRELOAD="$GLEANER_LIBRARY" GLEANER_OPTIONS="$options" "$@"
}

# run_case preloaded|observed OPTIONS COMMAND...
# A program that is built on support/case.h must give right results in bounded memory. Its messages
# are left in the file stderr.
run_case() {
    local status=0
    TEST_SECONDS=${TEST_SECONDS:-30} "$@" 2>stderr || status=$?
    [[ ! -s stderr ]] || cat stderr
    case $status in
    0) ;;
    3) [[ -z $GLEANER_LIBRARY ]] || fail "right results, but the leak was not reclaimed" ;;
    77) exit 77 ;;
    124 | 137) fail "no end in time, or killed" ;;
    *) fail "exit status $status" ;;
    esac
}

# expect_stats CONDITION [FILE...]: a jq condition holds for each file, by default stats.json.
expect_stats() {
    local condition=$1 file
    shift
    [[ -n $GLEANER_LIBRARY ]] || return 0
    for file in "${@:-stats.json}"; do
        [[ $(jq "$condition" "$file") == true ]] ||
            fail "$(jq -c . "$file")"$'\n'"$file does not satisfy: $condition"
    done
}

# await_cycles COUNT LOG: until the log tells of that many that were not given up.
await_cycles() {
    [[ -n $GLEANER_LIBRARY ]] || return 0
    # shellcheck disable=SC2016 # The inner shell expands these.
    limited bash -c 'until (($(grep -s "^gleaner: cycle" "$2" | grep -vc "given up") >= $1)); do
        sleep 0.02
    done' bash "$@"
}

kernel_has() {
    "$programs/probe" "$1"
}

# The barrier that the library should choose when mprotect is out of the question.
second_barrier() {
    if kernel_has uffd; then echo uffd; else echo none; fi
}

default_barrier() {
    if kernel_has dispatch; then echo mprotect; else second_barrier; fi
}
