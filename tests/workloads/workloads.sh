# shellcheck shell=bash
# Runs a command of a workload table under glibc and under the library.

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/../programs/preload.sh"

# The bounds are those that users get.
base_options=
workloads=$abs_top_srcdir/tests/workloads

# Leaves the peak of the largest process, in KiB, in the files plain.peak and gleaned.peak.
same_output_as_glibc() {
    local command=$1
    ln -s "$workloads"/*.{jq,lua,pl,py,sql} "$abs_top_builddir"/tests/workloads/{trees,handoff} .
    limited time -f %M -o plain.peak bash -o pipefail -c "$command" >plain.out 2>&1
    observed "" time -f %M -o gleaned.peak bash -o pipefail -c "$command" >gleaned.out 2>&1 ||
        fail "$(tail gleaned.out gleaned.peak)"
    [[ -s plain.out ]] || fail "the workload printed nothing"
    diff plain.out gleaned.out
}

# check_table FILE FUNCTION: one test for each line, which gives FUNCTION its command.
check_table() {
    local name command
    while IFS=$'\t' read -r name command _; do
        [[ $name == \#* ]] || check "$name" "$2" "$command"
    done <"$workloads/$1"
    finish
}
