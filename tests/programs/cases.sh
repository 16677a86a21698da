# shellcheck shell=bash
# Runs everything in cases/ under one set of options.

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/preload.sh"

# These groups move or hide pointers, or cut a cycle short. The others are mostly about the trap and
# signals, which are the same under each policy and hardly in play without a barrier. So three of the
# sets run one half in `make check`, and both in `make cases`.
# shellcheck disable=SC2034 # For those sets.
groups_of_cycles='children|epoll|footprint|forks|kernel|limits|mappings|mutation|roots|stacks|threads'

# choose_unless_told PATTERN: stands for the script's arguments, if it has none.
choose_unless_told() {
    ((${#tap_patterns[@]})) || tap_patterns=("$1")
}

# Adds to `used` each barrier of a process whose statistics tell of a cycle, once.
# This starts no program, since it runs for every case in each of five sets.
add_barriers_in_statistics() {
    local file text
    local pattern=$'\n *"cycles": [1-9].*\n *"barrier": "([^"]*)".*\n}\n'
    for file in stats/*; do
        [[ -s $file ]] || continue
        IFS= read -r -d '' text <"$file" || :
        if [[ $text =~ $pattern && " $used " != *" ${BASH_REMATCH[1]} "* ]]; then
            used+=${used:+ }${BASH_REMATCH[1]}
        fi
    done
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
    local options=$1 barrier name=$3 used=
    barrier=$(expected_barrier "$2" "$name")
    mkdir -m 777 stats
    run_case preloaded "$options:stats='$PWD/stats/%p.json'" "$programs/leaking" "$name"
    [[ ! -s stderr ]] || sed -i '/^gleaner: cannot write the statistics/d' stderr
    expect_empty stderr
    [[ -n $GLEANER_LIBRARY ]] || return 0

    add_barriers_in_statistics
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
