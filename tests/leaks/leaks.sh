# shellcheck shell=bash
# Builds the programs whose leaks are known, and judges reports of them. Includes preload.sh.

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/../programs/preload.sh"

sources=$abs_top_srcdir/tests/leaks
ulimit -c 0

# compile ARGUMENT...: a tail call would take a function that a test looks for out of the stack.
compile() {
    "${CC:-cc}" -D_GNU_SOURCE -g -w -pthread -fno-builtin -fno-optimize-sibling-calls "$@"
}

# build_cases FLAG...: makes ./cases and its libraries.
build_cases() {
    compile -O2 -shared -fPIC -o first.so "$sources/plugin.c" &&
        compile -O2 -shared -fPIC -o other.so -DLEAK=other_leak -DLEAK_BYTES=334 "$sources/plugin.c" &&
        compile -O2 -shared -fPIC -o linked.so "$sources/linked.c" &&
        compile "$@" -o cases "$sources"/cases/*.c "$sources"/cases/*.cc \
            -Wl,--no-as-needed "$PWD/linked.so" -lstdc++
}

# Runs the cases that are named on standard input, each as often as it is named.
run_each() {
    local name run=0 status
    while read -r name; do
        run=$((run + 1)) status=0
        ./cases "$name" "$run" </dev/null || status=$?
        echo "$name $run $status" >>statuses
    done
}

has_no_fault() {
    [[ -z $1 ]] || fail "$1"
}

# check_cases REPEATS FLAG...: one test for each case; the basic ones must hold REPEATS times. One
# command watches all the runs, so that it reads libc's debug information once.
check_cases() {
    local repeats=$1 group name fault
    shift
    cd "$tap_scratch" && build_cases "$@" && ./cases >listing || exit 99
    while IFS=$'\t' read -r group name _; do
        tap_is_wanted "$group/$name" || continue
        echo "$name"
        [[ $group != basics ]] || yes "$name" | head -n $((repeats - 1))
    done <listing >names
    if ! limited "$GLEANER" leaks --format=json --output=report.json --exit-code=0 -- \
        bash -c "$(declare -f run_each); run_each" <names >output 2>&1; then
        tail output statuses >&2
        exit 99
    fi
    jq -r --rawfile listing listing --rawfile statuses statuses -f "$sources/verdicts.jq" \
        report.json >verdicts || exit 99
    while IFS=$'\t' read -r name fault; do
        check "$name" has_no_fault "$fault"
    done <verdicts
    finish
}
