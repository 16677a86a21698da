# shellcheck shell=bash
# Runs everything in cases/ under one set of options.

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/preload.sh"

# Prints the barrier of each process whose statistics tell of a cycle.
# jq would take a tenth as long to start as a case does to run.
barriers_in_statistics() {
    find stats -type f -exec awk -F '"' '
        $2 == "cycles" { cycles = substr($3, 2) + 0 }
        $2 == "barrier" { barrier = $4 }
        $0 == "}" && cycles { print barrier }' {} +
}

# Prints the barrier of each cycle that ran to its end.
barriers_in_log() {
    sed -En '/given up/!s/^gleaner: cycle .* barrier=([a-z]+) .*/\1/p' stderr
}

# Through a pipe, which no limit on files can cut short.
logged() {
    local options=$1
    shift
    { preloaded "$options:log=stderr" "$@" 2>&1 >&3 | cat >&2; } 3>&1
}

# expected_barrier WANTED CASE: the case is named here if what it does rules that one out.
expected_barrier() {
    case $1:$2 in
    mprotect:limits/*data*) second_barrier ;;
    mprotect:peers/*) second_barrier ;;
    uffd:epoll/*no_file_can_be_opened | uffd:process/chroot*) echo none ;;
    *) echo "$1" ;;
    esac
}

# A case proves little unless cycles ran, and with the barrier that was meant.
#
# A process that confines, replaces or kills itself may leave no statistics. Its case is run once
# more with the log on standard error, which outlasts all that. The first run does without, since
# that log shortens the life of the marker.
passes_silently() {
    local options=$1 barrier name=$3 used
    barrier=$(expected_barrier "$2" "$name")
    run_case observed "$options" "$programs/leaking" "$name"
    sed -i '/^gleaner: cannot write the statistics/d' stderr
    expect_empty stderr
    [[ -n $GLEANER_LIBRARY ]] || return 0

    used=$(barriers_in_statistics | sort -u)
    if [[ -z $used ]]; then
        run_case logged "$options" "$programs/leaking" "$name"
        used=$(barriers_in_log | tail -n 1)
        sed -Ei '/^gleaner: (cycle|site) /d' stderr
        expect_empty stderr
    fi
    [[ -n $used ]] || fail "no cycle ran"
    expect_equal "$used" "$barrier"
}

# check_all_cases OPTIONS BARRIER
check_all_cases() {
    local name
    for name in $("$programs/leaking" | sort); do
        check "$name" passes_silently "$1" "$2" "$name"
    done
    finish
}
