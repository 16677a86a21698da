# shellcheck shell=bash
# Stock programs behave the same with cycles running back to back, each of them verified.
#
# A scenario is a function that starts programs through `subject` and `collecting`, and prints their
# results. It is played under glibc and then under the library, and must print the same both times.
# TEST_OPTIONS adds to the library's options: TEST_OPTIONS=log=/tmp/cycles ../tests/real/tools.test

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/../programs/preload.sh"

# shellcheck disable=SC2034 # The scenarios use it.
real=$abs_top_srcdir/tests/real

# The second cycle is the first that is sure to begin with the program under way.
collected='.collecting and .cycles >= 2'

# Settings of the user's that would change what the programs do.
unset MAKEFLAGS MFLAGS MAKELEVEL JAVA_TOOL_OPTIONS NODE_OPTIONS "${!GIT_@}"
export PATH=$PATH:/usr/sbin PYTHONDONTWRITEBYTECODE=1

# subject COMMAND...
subject() {
    if [[ -n $GLEANER_LIBRARY ]]; then
        observed "stress=1:verify=1:${TEST_OPTIONS-}" "$@"
    else
        limited "$@"
    fi
}

# subject_under_defaults COMMAND...
subject_under_defaults() {
    base_options='' preloaded "${TEST_OPTIONS-}" "$@"
}

# collecting COMMAND...: a subject that must itself complete cycles, and not step down needlessly.
collecting() {
    subject "$@"
    expect_stats "$collected and (.barrier_reason == \"\" or .barrier == \"$(default_barrier)\")"
}

# collecting_from FILE COMMAND...: for one that is quick enough to outrun a marker which gets no
# CPU. The file is its input, and the second half is held back until it has completed its cycles.
collecting_from() {
    local half=$(($(wc -c <"$1") / 2))
    rm -f cycles.log
    {
        head -c "$half" "$1"
        await_cycles 2 cycles.log
        tail -c "+$((half + 1))" "$1"
    } | TEST_OPTIONS="${TEST_OPTIONS-}:log='$PWD/cycles.log'" collecting "${@:2}"
}

# expect_collectors COUNT: at least that many processes have completed cycles so far.
expect_collectors() {
    [[ -n $GLEANER_LIBRARY ]] || return 0
    local count
    count=$(jq -s "map(select($collected)) | length" stats/*.json)
    ((count >= $1)) || fail "$count processes completed cycles, not $1"
}

# play DIRECTORY SCENARIO
play() (
    mkdir -m 777 "$1" # Servers that start as root go on as nobody.
    cd "$1"
    "$2" 2>&1 | tee transcript
)

# same_as_plain SCENARIO [PROGRAM...]: the programs are those that it needs.
same_as_plain() {
    need "${@:2}"
    GLEANER_LIBRARY='' play plain "$1"
    [[ -s plain/transcript ]] || fail "the scenario printed nothing"
    echo "--- under the library"
    play gleaned "$1"
    diff {plain,gleaned}/transcript
}

# words COUNT: that many lines of a word and a number, the same on each run.
words() {
    awk -v count="$1" 'BEGIN {
        for (state = 1; count--;) {
            state = state * 16807 % 2147483647
            printf "w%x %d\n", state % 50021, state % 1000003
        }
    }'
}
