# shellcheck shell=bash
# What the tests of hidden pointers share. They run the library with the options that users get.

# shellcheck source=tests/command/command.sh
. "$(dirname "${BASH_SOURCE[0]}")/../command/command.sh"

base_options=
hiding=$abs_top_builddir/tests/hidden/hiding

# cases_in GROUP...
cases_in() {
    local group
    for group; do
        "$hiding" | grep "^$group/" | sort
    done
}

need_library() {
    [[ -n $GLEANER_LIBRARY ]] || skip "only results count without the library"
}

# is_intact OPTIONS COMMAND...: right results, in bounded memory, and not a word from the library.
is_intact() {
    run_case observed "$@" >stdout
    expect_equal "$(<stdout)" intact
    expect_empty stderr
    expect_stats '.cycles > 0 and .reclaimed_bytes > 0'
}

# is_damaged OPTIONS COMMAND...: it finds wrong data, or dies of it. So its test can fail.
is_damaged() {
    local status=0
    need_library
    ulimit -c 0
    preloaded "$@" >stdout 2>stderr || status=$?
    case $status in
    1) expect_match stderr '\(errno |damaged|MagicException' ;;
    134 | 135 | 139) ;;
    *) fail "$(tail stderr)"$'\n'"status $status, which is no sign of damage" ;;
    esac
    expect_empty stdout
}

# is_unbounded COMMAND...: right results, but the leak stays.
is_unbounded() {
    expect_status 3 "$@"
    expect_equal "$(<stdout)" intact
}

# tried VERDICT [OPTION...] [--] PROGRAM...: leaves the trial's report in trial.json.
tried() {
    local verdict=$1 status=0
    shift
    need_library
    gleaner trial --output=trial.json "$@" >stdout 2>stderr || status=$?
    expect_verdict "$verdict" $status
}

# expect_verdict VERDICT STATUS
expect_verdict() {
    [[ -s trial.json ]] || fail "$(tail stderr)"$'\n'"no report, and status $2"
    expect_stats ".version == 1 and .verdict == \"$1\"" trial.json
    case $1:$2 in
    passed:0) ;;
    passed:* | *:0 | *:124 | *:137) fail "$(tail stderr)"$'\n'"$1, with status $2" ;;
    esac
}

# A trial reclaims nothing, so its programs leak less than the usual amount.
# shellcheck disable=SC2034 # For the scripts that include this one.
trial_mib=128
