/* A trial's report for a terminal or a log. */
#include "formats/text.h"

#include <string.h>
#include <sys/wait.h>

#include "common/words.h"
#include "writers.h"

/* What is shown without --verbose. */
enum { MOST_HIDDEN = 10, MOST_LOST = 10 };

static void print_rest(const struct page *page, size_t shown, const GPtrArray *losses)
{
    if (shown < losses->len)
        fprintf(page->stream, "--verbose shows %s.\n\n",
                words_count(losses->len - shown, "more place"));
}

static void print_hidden(const struct page *page, const GPtrArray *hidden)
{
    static const char *const titles[] = {[TOUCH_READ] = "read at",
                                         [TOUCH_WRITTEN] = "written at",
                                         [TOUCH_FREED] = "freed at",
                                         [TOUCH_KERNEL] = "given to the kernel at"};
    const size_t count = page_how_many(page, hidden->len, MOST_HIDDEN);
    for (size_t i = 0; i < count; i++) {
        const struct loss *loss = hidden->pdata[i];
        g_autofree char *heading =
            g_strdup_printf("Hidden %zu: %s", i + 1, amount_words(loss->amount));
        fprintf(page->stream, "%s (judged lost, but in use)\n", page_paint(page, RED, heading));
        page_print_stack(page, "allocated at", loss->stack);
        page_print_stack(page, titles[loss->touch], loss->used_at);
        fputc('\n', page->stream);
    }
    print_rest(page, count, hidden);
}

static void print_lost(const struct page *page, const GPtrArray *lost)
{
    const size_t count = page_how_many(page, lost->len, MOST_LOST);
    if (!count)
        return;
    fprintf(page->stream, "%s\n", page_paint(page, BOLD, "Lost, and not seen in use again"));
    for (size_t i = 0; i < count; i++) {
        const struct loss *loss = lost->pdata[i];
        g_autofree char *title = g_strdup_printf("%s%s from", amount_words(loss->amount),
                                                 loss->watched ? "" : ", not watched,");
        if (page->verbose)
            page_print_stack(page, title, loss->stack);
        else
            fprintf(page->stream, "  %s %s\n", title,
                    words_shorten(stack_outline(loss->stack), G_MAXLONG));
    }
    fputc('\n', page->stream);
    print_rest(page, count, lost);
}

static void print_verdict(const struct page *page, const struct results *results)
{
    static const char *const styles[] = {
        [VERDICT_PASSED] = GREEN, [VERDICT_FAILED] = RED, [VERDICT_INCONCLUSIVE] = YELLOW};
    fprintf(page->stream, "gleaner: trial %s: ",
            page_paint(page, styles[results->verdict], verdict_name(results->verdict)));
    if (results->verdict == VERDICT_PASSED)
        fputs("no block was seen in use after it was judged lost", page->stream);
    for (guint i = 0; i < results->reasons->len; i++)
        fprintf(page->stream, "%s%s", i ? "; " : "", (const char *)results->reasons->pdata[i]);
    fprintf(page->stream, "\ngleaner: watched %s of %s judged lost, in %s of %s\n",
            words_count(results->watched, "byte"), words_count(results->judged.bytes, "byte"),
            words_count(results->cycles, "cycle"),
            words_count(results->tested_processes, "process"));
    if (!results->program_failed)
        return;
    if (WIFSIGNALED(results->wait_status))
        fprintf(page->stream, "gleaner: the program was killed by %s\n",
                words_signal(WTERMSIG(results->wait_status)));
    else
        fprintf(page->stream, "gleaner: the program failed with status %d\n",
                WEXITSTATUS(results->wait_status));
}

static const char *advise_running(const struct saved_plan *plan)
{
    const char *path =
        strcmp(plan->path, "-") == 0 ? "FILE" : words_command((char *[]){(char *)plan->path, NULL});
    return words_format("reclaim only the plan's sites, with: gleaner run --plan=%s -- PROGRAM",
                        words_shorten(path, G_MAXLONG));
}

static const char *advise(const struct results *results, const struct saved_plan *plan)
{
    if (!results->has_loaded)
        return "find out why the program does not load Gleaner, with: gleaner doctor PROGRAM";
    if (results->has_gaps)
        return "repeat the trial so that every process is covered; end a daemon with SIGTERM, and "
               "not SIGKILL";
    if (results->program_failed)
        return "find out why the program failed, and repeat the trial";
    if (results->verdict == VERDICT_INCONCLUSIVE)
        return results->processes.unchecked->len && !results->cycles
                   ? "see why processes were not covered, and repeat the trial"
                   : "repeat the trial with more work; a program that loses nothing needs no "
                     "collector";
    if (plan->path && plan->sites)
        return advise_running(plan);
    if (results->verdict == VERDICT_PASSED)
        return plan->path ? "run it with: gleaner run -- PROGRAM"
                          : "run it with 'gleaner run', or repeat with --write-plan=FILE to "
                            "reclaim only these leaks";
    if (plan->path || !results->lost->len)
        return "do not reclaim in this program until it keeps plain pointers to the hidden blocks";
    return "repeat with --write-plan=FILE, and reclaim only the real leaks with 'gleaner run "
           "--plan=FILE'";
}

void trial_write_summary(const struct page *page, const struct results *results,
                         const struct saved_plan *plan)
{
    print_verdict(page, results);
    if (plan->path)
        fprintf(page->stream, "gleaner: wrote a plan of %s to %s\n",
                words_count(plan->sites, "site"), words_shorten(words_keep(plan->path), G_MAXLONG));
    fprintf(page->stream, "gleaner: next, %s\n", advise(results, plan));
}

void trial_write_text(const struct page *page, const struct results *results,
                      const struct saved_plan *plan)
{
    print_hidden(page, results->hidden);
    print_lost(page, results->lost);
    page_print_remarks(page, "Not covered", results->processes.unchecked);
    page_print_remarks(page, "Notes", results->processes.notes);
    trial_write_summary(page, results, plan);
}
