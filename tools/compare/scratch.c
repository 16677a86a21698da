#include "scratch.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "common/words.h"
#include "options/options.h"

/* Others may pass through the outer directory, but not list it. The inner one has a secret name. */
enum { OUTER_MODE = 0711, INNER_MODE = 01733 };

static char outer[PATH_MAX];
static const char *inner;
static pid_t maker;

static void remove_at_exit(void)
{
    if (getpid() == maker)
        scratch_remove();
}

static _Noreturn void give_up(void)
{
    die(EXIT_GLEANER_FAILED, "cannot make a directory in %s: %s", g_get_tmp_dir(), strerror(errno));
}

void scratch_make(void)
{
    g_autofree char *pattern = g_strdup_printf("%s/gleaner-compare.XXXXXX", g_get_tmp_dir());
    uint64_t secret;
    if (getentropy(&secret, sizeof secret) != 0 || !mkdtemp(pattern) || !realpath(pattern, outer))
        give_up();
    inner = words_compose("%s/%016lx", outer, secret);
    maker = getpid();
    atexit(remove_at_exit);
    if (mkdir(inner, 0700) != 0 || chmod(inner, INNER_MODE) != 0 || chmod(outer, OUTER_MODE) != 0)
        give_up();
    if (strstr(outer, "%p"))
        die(EXIT_GLEANER_FAILED, "cannot work in %s, where %%p would become a pid; change TMPDIR",
            outer);
}

const char *scratch_path(void)
{
    return inner;
}

void scratch_empty(void)
{
    g_autoptr(GDir) listing = g_dir_open(inner, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(inner, name, NULL);
        unlink(path);
    }
}

void scratch_remove(void)
{
    scratch_empty();
    rmdir(inner);
    rmdir(outer);
}
