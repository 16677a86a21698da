# shellcheck shell=bash
# Runs everything in cases/ under one set of options.

# shellcheck source=tests/programs/preload.sh
. "$(dirname "${BASH_SOURCE[0]}")/preload.sh"

# A case would prove little if the library gave up its barrier to pass it. Only those that confine
# or replace their process may do so, and they may be unable to write statistics.
passes_silently() {
    local options=$1 barrier=$2 name=$3
    case $name in
    process/* | children/* | limits/* | epoll/*_no_file_*)
        run_case preloaded "$options" "$programs/leaking" "$name"
        ;;
    *)
        run_case observed "$options" "$programs/leaking" "$name"
        # jq takes a tenth as long to start as a case does to run.
        if [[ -n $GLEANER_LIBRARY ]]; then
            expect_match stats.json "\"barrier\": \"$barrier\""
            expect_match stats.json '"cycles": [1-9]'
        fi
        ;;
    esac
    expect_empty stderr
}

# check_all_cases OPTIONS BARRIER
check_all_cases() {
    local name
    for name in $("$programs/leaking" | sort); do
        check "$name" passes_silently "$1" "$2" "$name"
    done
    finish
}
