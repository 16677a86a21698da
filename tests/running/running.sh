# shellcheck shell=bash
# What the tests of running processes share. They run the library with the options that users get.

# shellcheck source=tests/command/command.sh
. "$(dirname "${BASH_SOURCE[0]}")/../command/command.sh"

[[ -n $GLEANER_LIBRARY ]] || skip_all "these are about the library"

base_options=
# shellcheck disable=SC2034 # For the scripts that include this one.
here=$abs_top_srcdir/tests/running grows=$abs_top_builddir/tests/running/grows
# shellcheck disable=SC2034
daemon=$abs_top_builddir/tests/running/daemon
export PLUGIN=$abs_top_builddir/tests/running/.libs/plugin.so

# start COMMAND...: sets `pid` to the first line that it prints. It must end with its input.
start() {
    local id=$((++started))
    mkfifo "input$id" "output$id"
    limited "$@" <"input$id" >"output$id" 2>errors &
    job=$!
    exec {input}>"input$id" {output}<"output$id"
    read -r -u "$output" pid || fail "$(<errors)"$'\n'"it did not start: $*"
}
started=0

# Lets the last one take its next step.
step() {
    echo >&"$input"
    read -r -u "$output" _ || fail "$(<errors)"$'\n'"it has ended"
}

stop() {
    exec {input}>&-
    wait "$job"
}

# ask REQUEST [ARGUMENT...]: leaves the answer in the file stdout.
ask() {
    expect_status 0 gleaner ctl "$pid" "$@"
    expect_empty stderr
}

# expect_now FILTER: of the present statistics.
expect_now() {
    ask stats
    expect_stats "$1" stdout
}

need_root() {
    ((EUID == 0)) || skip "this needs root"
}
