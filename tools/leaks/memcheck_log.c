#include "memcheck_log.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/words.h"

struct log {
    FILE *stream;
    const struct memcheck_style *style;
    int pid;
};

static void say(const struct log *log, const char *line)
{
    fprintf(log->stream, "==%d== %s\n", log->pid, words_shorten(line, G_MAXLONG));
}

static const char *grouped(uint64_t number)
{
    const char *text = words_count(number, "");
    return words_take(g_strndup(text, strcspn(text, " ")));
}

static const char *spell(struct amount amount)
{
    return words_format("%s bytes in %s blocks", grouped(amount.bytes), grouped(amount.blocks));
}

static void say_stack(const struct log *log, const struct stack *stack)
{
    const size_t most = log->style->frames ? log->style->frames : SIZE_MAX;
    for (size_t i = 0; i < MIN(stack->shown, most); i++) {
        const struct frame *frame = stack->frames[i];
        const char *place = *frame->file
                                ? words_format("%s:%" PRIu32, words_base(frame->file), frame->line)
                                : words_format("in %s", frame->path);
        say(log, words_format("   %s 0x%" PRIX64 ": %s (%s)", i ? "by" : "at", frame->offset,
                              *frame->function ? frame->function : "???", place));
    }
}

/* The size of a write is not known, but harnesses expect one. */
static void say_error(const struct log *log, const struct error *error)
{
    say(log, error_is_bad_free(error) ? "Invalid free() / delete / delete[] / realloc()"
                                      : "Invalid write of size 1 or more");
    say(log, words_format(" This is a %s", error_title(error)));
    for (enum moment moment = 0; moment < MOMENTS; moment++)
        if (error->at[moment]->count) {
            say(log, words_format(" It was %s", error_caption(error, moment)));
            say_stack(log, error->at[moment]);
        }
    say(log, "");
}

static void say_leak(const struct log *log, const struct merged_leak *leak, guint number,
                     guint count)
{
    const char *keeper = leak->example->keeper;
    const char *amount =
        leak->indirect.blocks
            ? words_format("%s (%s direct, %s indirect) bytes in %s blocks",
                           grouped(leak->total.bytes), grouped(leak->own.bytes),
                           grouped(leak->indirect.bytes), grouped(leak->own.blocks))
            : spell(leak->own);
    say(log, words_format("%s are %s in loss record %s of %s", amount,
                          keeper ? "still reachable" : "definitely lost", grouped(number),
                          grouped(count)));
    say_stack(log, leak->example->stack);
    if (keeper)
        say(log, words_format(" They are kept by %s", keeper));
    say(log, "");
}

static void say_leak_summary(const struct log *log, const struct findings *findings)
{
    struct amount definite = {0}, indirect = {0}, reachable = {0};
    for (guint i = 0; i < findings->leaks->len; i++) {
        const struct merged_leak *leak = findings->leaks->pdata[i];
        amount_add(leak->example->keeper ? &reachable : &definite, leak->own);
        amount_add(&indirect, leak->indirect);
    }
    say(log, "LEAK SUMMARY:");
    say(log, words_format("   definitely lost: %s", spell(definite)));
    say(log, words_format("   indirectly lost: %s", spell(indirect)));
    say(log, words_format("     possibly lost: %s", spell((struct amount){0})));
    if (reachable.blocks)
        say(log, words_format("   still reachable: %s", spell(reachable)));
    say(log, words_format("        suppressed: %s", spell(findings->report->suppressed)));
    say(log, "");
}

/* A program that fails is the harness's business. Returns how many were not checked. */
static size_t say_unchecked(struct log *log, const GArray *unchecked)
{
    for (guint i = 0; i < unchecked->len; i++) {
        const struct remark *remark = &g_array_index(unchecked, struct remark, i);
        log->pid = remark->first->pid;
        say(log, words_format("Not checked: %s: %s", remark->first->command, remark->text));
        say(log, "");
    }
    return unchecked->len;
}

void memcheck_log(const struct page *page, const struct findings *findings,
                  const struct memcheck_style *style)
{
    const struct report *report = findings->report;
    const struct process *first = report->processes->len ? report->processes->pdata[0] : NULL;
    const struct log whole = {page->stream, style, first ? first->pid : getpid()};
    struct log log = whole;
    if (!style->is_quiet) {
        say(&whole, "Gleaner " PACKAGE_VERSION ", in the place of Memcheck");
        say(&whole, words_format("Command: %s", first ? first->command : ""));
        say(&whole, "");
    }
    for (guint i = 0; i < findings->errors->len; i++) {
        const struct merged_error *error = &g_array_index(findings->errors, struct merged_error, i);
        log.pid = error->first->pid;
        say_error(&log, &error->error);
    }
    size_t others = say_unchecked(&log, findings->unchecked); /* than errors, which fail the run */
    for (guint i = 0; i < findings->leaks->len; i++) {
        const struct merged_leak *leak = findings->leaks->pdata[i];
        log.pid = g_array_index(leak->sightings, struct sighting, 0).first->pid;
        say_leak(&log, leak, i + 1, findings->leaks->len);
        others += !(report->allowed_kinds & 1U << leak->example->kind);
    }
    if (style->has_suppressions && (findings->errors->len || findings->leaks->len))
        format_suppressions(page, findings);
    if (style->is_quiet)
        return;
    for (guint i = 0; i < findings->notes->len; i++)
        say(&whole,
            words_format("Note: %s", g_array_index(findings->notes, struct remark, i).text));
    for (guint i = 0; i < findings->left_out->len; i++)
        say(&whole,
            words_format("Left out %s",
                         findings_omission(&g_array_index(findings->left_out, struct omission, i),
                                           SIZE_MAX)));
    say_leak_summary(&whole, findings);
    say(&whole,
        words_format("ERROR SUMMARY: %" PRIu64 " errors from %zu contexts (suppressed: %" PRIu64
                     " from %u)",
                     limited_sum(report_totals(report).errors, others),
                     findings->errors->len + others, report->suppressed_errors, report->uses->len));
}
