# shellcheck shell=bash
# The two kinds of test of a model.

# shellcheck source=tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tap.sh"

command -v spin >/dev/null || skip_all "spin is not installed"

search() {
    timeout 600 bash "$abs_top_srcdir/tests/model/search" "$@"
}

# holds MODEL
holds() {
    check "$1: as built, every state is safe" search "$1"
}

finds_hazard() {
    local model=$1 flaw=$2 hazard=$3 verdict='assertion violated'
    [[ $hazard != deadlock ]] || verdict='invalid end state'
    export DEPTH=200000 # SPIN clears its whole stack first, and the flaws lie nearer than this
    expect_status 1 search "$model" "-D$flaw" "-DONLY=$hazard"
    expect_match stdout "^pan:1: $verdict"
}

# breaks MODEL FLAW HAZARD
breaks() {
    check "$1: $2 leads to $3" finds_hazard "$@"
}
