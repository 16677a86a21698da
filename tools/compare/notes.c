#include "notes.h"

#include <math.h>
#include <stdarg.h>

#include "common/words.h"
#include "figures.h"

struct notebook {
    GPtrArray *notes;
    const struct comparison *comparison;
    const struct result *result; /* that the notes are about, or NULL */
};

static G_GNUC_PRINTF(2, 3) void add(const struct notebook *book, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    g_autofree char *text = g_strdup_vprintf(format, list);
    va_end(list);
    const char *note = book->result ? words_compose("%s: %s", book->result->contender->label, text)
                                    : words_intern(text);
    g_ptr_array_add(book->notes, (char *)note);
}

static const char *describe_exit(enum ending ending, int code)
{
    return ending == ENDING_CRASHED ? words_compose("died of %s", words_signal(code))
                                    : words_compose("exited with status %d", code);
}

static const char *describe_ending(const struct comparison *comparison, const struct run *run)
{
    const enum ending ending = run->measurement->ending;
    const char *whose = comparison_has_server(comparison) ? "had a client that " : "";
    switch (ending) {
    case ENDING_FAILED:
    case ENDING_CRASHED:
        return words_compose("%s%s", whose, describe_exit(ending, run->measurement->code));
    case ENDING_SERVER_DIED:
        return words_compose("had a server that %s%s",
                             describe_exit(run->server.ending, run->server.code),
                             isnan(run->server.ready_seconds) ? " before it was ready"
                             : run->measurement->was_stopped  ? " as it was stopped"
                                                              : "");
    case ENDING_NOT_READY:
        return words_compose("had a server that was not ready in %g s, so no more were made",
                             comparison->service.ready_timeout);
    case ENDING_TIMEOUT:
        return words_compose("%spassed the limit of %g s, so no more were made", whose,
                             comparison->job.timeout);
    default:
        return words_compose("wrote more than %d GiB, so no more were made", MOST_STREAM_GIB);
    }
}

/* Many servers log to standard output. */
static const char *last_words(const struct run *run)
{
    const struct server_run *server = &run->server;
    const enum ending ending = run->measurement->ending;
    if (ending == ENDING_NOT_READY && *server->poll_said)
        return server->poll_said;
    if (ending == ENDING_NOT_READY || ending == ENDING_SERVER_DIED)
        return *server->errors.last_line ? server->errors.last_line : server->output.last_line;
    return run->errors.last_line;
}

static void note_endings(const struct notebook *book)
{
    const struct comparison *comparison = book->comparison;
    const struct result *result = book->result;
    const char *said = last_words(result->worst);
    if (result->worst->measurement->ending != ENDING_OK)
        add(book, "%zu of %s %s%s%s", result->worst_count, words_count(result->run_count, "run"),
            describe_ending(comparison, result->worst), *said ? "; last words: " : ".",
            figure_name(said));
    else if (result->errors == LIKENESS_DIFFERENT && comparison->reference->errors == LIKENESS_SAME)
        add(book, "standard error differs.");
    if (result->left_running)
        add(book, "ended %s that the %s left running.",
            words_count(result->left_running, "process"),
            comparison_has_server(comparison) ? "client" : "program");
}

/* Tells of the processes that the row's figures do not cover. */
static void note_coverage(const struct notebook *book)
{
    const struct comparison *comparison = book->comparison;
    const struct result *result = book->result;
    size_t silent = 0, unserved = 0;
    bool was_killed = false;
    for (const struct run *run = result->runs; run < result->runs + result->run_count; run++) {
        silent = MAX(silent, run_silent_processes(comparison, run));
        unserved = MAX(unserved, run->measurement->attendance.unserved);
        was_killed |= run->measurement->was_stopped && run->measurement->was_killed;
    }
    if (was_killed)
        add(book, "the server was killed, since it had not ended %g s after SIGTERM.",
            comparison->service.stop_timeout);
    if (unserved && comparison_has_server(comparison))
        add(book, "%s of the server ran without this row's library.",
            words_count(unserved, "process"));
    if (result->contender->family != FAMILY_GLEANER)
        return;
    if (silent)
        add(book, "%s left no statistics, so that run's cycles and pauses are unknown.",
            words_count(silent, "process"));
    else if (!result->collection.known && run_exited(result->typical))
        add(book, "no process wrote statistics, so the library may not have been loaded; try "
                  "'gleaner doctor PROGRAM'.");
}

static void note_collector(const struct notebook *book)
{
    const struct collection *collection = &book->result->collection;
    if (collection->barrier && *collection->barrier_reason)
        add(book, "used barrier=%s: %s.", figure_name(collection->barrier),
            figure_name(collection->barrier_reason));
}

/* Tells of a row in which libgc does work that the row's name and figures do not show. */
static void note_libgc(const struct notebook *book)
{
    const struct result *result = book->result;
    const struct contender *contender = result->contender;
    if (book->comparison->ground == GROUND_MALLOC) {
        bool uses_libgc = false;
        for (size_t i = 0; i < result->run_count; i++)
            uses_libgc |= result->runs[i].measurement->attendance.uses_libgc;
        /* The shim brings a libgc of its own. */
        if (uses_libgc && contender->family != FAMILY_BOEHM)
            add(book, "a process used libgc, whose work this row does not show; add --gc.");
    } else if (contender->family == FAMILY_BOEHM) {
        if (!result->collection.known && run_exited(result->typical))
            add(book, "no libgc could be timed, so its cycles and pauses are unknown.");
    } else if (!contender->replaces_libgc) {
        add(book, "this row serves only malloc; libgc still collects the program's heap, and its "
                  "cycles are not counted.");
    }
}

GPtrArray *notes_gather(const struct comparison *comparison)
{
    struct notebook book = {.notes = g_ptr_array_new(), .comparison = comparison};
    if (comparison_has_server(comparison))
        add(&book, "Time and output are the client's; the other figures are the server's.");
    if (comparison->ground == GROUND_LIBGC)
        add(&book, "The program uses libgc: boehm is the program as it is, and gleaner is --gc.");
    bool differs = false;
    for (size_t i = 0; i < comparison->result_count; i++) {
        book.result = &comparison->results[i];
        note_endings(&book);
        note_collector(&book);
        note_coverage(&book);
        note_libgc(&book);
        differs |= book.result->output == LIKENESS_DIFFERENT && run_exited(book.result->worst);
    }
    book.result = NULL;
    if (comparison->reference->output == LIKENESS_DIFFERENT)
        add(&book, "The output varies from run to run even under %s.",
            comparison->reference->contender->label);
    else if (differs && !comparison->kept_directory)
        add(&book, "To see how the output differs, add --keep-output=DIR.");
    if (comparison->interruption || comparison->obstacle)
        add(&book, "Interrupted: these are the runs that had ended.");
    return book.notes;
}
