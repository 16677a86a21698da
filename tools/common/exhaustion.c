#include "exhaustion.h"

#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "options/options.h"

static _Noreturn void give_up(void)
{
    static const char message[] = "gleaner: there is not enough memory\n";
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _exit(EXIT_GLEANER_FAILED);
}

static void note_error(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (strstr(message, "failed to allocate"))
        give_up();
    g_log_default_handler(domain, level, message, data);
}

/* GLib aborts if it has no memory even for that message. */
static void note_abort(int number)
{
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): abort raises it in its own thread. */
    if (errno == ENOMEM)
        give_up();
    signal(number, SIG_DFL);
    raise(number);
}

void exhaustion_init(void)
{
    json_set_alloc_funcs(g_malloc, g_free); /* or it would leave values out */
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, note_error, NULL);
    if (signal(SIGABRT, note_abort) == SIG_IGN) /* the program is to inherit that */
        signal(SIGABRT, SIG_IGN);
}
