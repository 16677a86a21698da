# shellcheck shell=bash disable=SC2034 # The variables are for those who source this file.
# Judging a program that was denied something: it lives, with right results, and the statistics
# tell the truth about what was used.

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/preload.sh"

confined=$programs/confined-cases

# Conditions on the statistics.
collects='.collecting and .cycles > 0 and .reclaimed_bytes > pow(2; 27)'
not_mprotect='.barrier != "mprotect"'
no_barrier='.barrier == "none"'

# steps_down CONDITION OPTIONS COMMAND...
# The leak may stay only if the statistics admit it. They must also satisfy CONDITION.
steps_down() {
    local condition=$1 options=$2 wanted=mprotect status=0
    shift 2
    [[ $options != *barrier=uffd* ]] || wanted=uffd
    TEST_SECONDS=${TEST_SECONDS:-30} observed "$options" "$@" || status=$?
    case $status in
    0) ;;
    3) expect_stats '(.collecting | not) or (.cycles_given_up > 0 and .given_up_reason != "")' ;;
    77) exit 77 ;;
    *) fail "exit status $status" ;;
    esac
    local explained="(.barrier == \"$wanted\" and .collecting) or .barrier_reason != \"\""
    # Both in one run of jq, which is slow to start.
    expect_stats "($explained) and ($condition) == true"
}
