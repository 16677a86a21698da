# shellcheck shell=bash disable=SC2034 # The variables are for tests/suites/run.
# What the suites share that follow GNOME's convention of installed tests: each NAME.test in
# `folder` gives a command that speaks TAP. A suite sets `folder`, and `left_out` to a regular
# expression for the names that are not to run.

folder='' left_out='^$'

list_tests() {
    basename -s .test "$folder"/*.test | grep -Ev "$left_out"
}

command_for() {
    read -ra command < <(sed -n 's/^Exec=//p' "$folder/$1.test")
}

outcomes() {
    sed -En 's/^((not )?ok) [0-9]+ (- )?([^ ]+).*/\1 \4/p' | sort
}
