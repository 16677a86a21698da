# shellcheck shell=bash disable=SC2034 # The variables are for tests/suites/run.
# The tests of GdkPixbuf, whose loaders are plugins that leave errors by longjmp.

# shellcheck source=tests/suites/installed-tests.bash
. "$(dirname "${BASH_SOURCE[0]}")/installed-tests.bash"

packages=(gdk-pixbuf-tests)
folder=/usr/share/installed-tests/gdk-pixbuf
left_out='cve|fail|randomly' # These ask for all the memory that there is.
