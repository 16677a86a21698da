# shellcheck shell=bash disable=SC2034 # The variables are for tests/suites/run.
# The tests of Graphene, whose vectors need aligned blocks.

# shellcheck source=tests/suites/installed-tests.bash
. "$(dirname "${BASH_SOURCE[0]}")/installed-tests.bash"

packages=(graphene-tests)
folder=/usr/share/installed-tests/graphene-1.0
