# shellcheck shell=bash disable=SC2034 # The variables are for tests/suites/run.
# The tests of GLib, GObject and GIO, but for those that want a network or a message bus.

# shellcheck source=tests/suites/installed-tests.bash
. "$(dirname "${BASH_SOURCE[0]}")/installed-tests.bash"

packages=(libglib2.0-tests)
folder=/usr/share/installed-tests/glib
left_out='dbus|network|portal|proxy|resolver|socket|srvtarget|tls'
