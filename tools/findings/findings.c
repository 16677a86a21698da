#include "findings.h"

#include "common/words.h"

/* A merged leak, with indexes from places and commands to positions in its arrays. */
struct draft {
    struct merged_leak *leak;
    GHashTable *holds, *sightings;
};

/* Returns the element for a key. For a new key, it first appends an element of zeros. */
static void *element_for(GArray *array, GHashTable *index, const void *key)
{
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(index, key));
    if (!count) {
        count = array->len + 1;
        g_array_set_size(array, count);
        g_hash_table_insert(index, (void *)key, GUINT_TO_POINTER(count));
    }
    return array->data + (size_t)(count - 1) * g_array_get_element_size(array);
}

static int bigger_first(struct amount one, struct amount other)
{
    if (one.bytes != other.bytes)
        return one.bytes > other.bytes ? -1 : 1;
    return (one.blocks < other.blocks) - (one.blocks > other.blocks);
}

static int compare_parts(const void *left, const void *right)
{
    const struct part *one = left, *other = right;
    return bigger_first(one->amount, other->amount);
}

static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *one = left, *other = right;
    return bigger_first(one->amount, other->amount);
}

static int compare_leaks(const void *left, const void *right)
{
    const struct merged_leak *const *one = left, *const *other = right;
    return bigger_first((*one)->total, (*other)->total);
}

static void free_leak(void *element)
{
    struct merged_leak *leak = element;
    g_array_unref(leak->holds);
    g_array_unref(leak->sightings);
    g_free(leak);
}

static void begin_draft(struct draft *draft, const struct leak *example)
{
    draft->leak = g_new0(struct merged_leak, 1);
    draft->leak->example = example;
    draft->leak->holds = g_array_new(false, true, sizeof(struct part));
    draft->leak->sightings = g_array_new(false, true, sizeof(struct sighting));
    draft->holds = g_hash_table_new(NULL, NULL);
    draft->sightings = g_hash_table_new(NULL, NULL);
}

static void merge(struct draft *draft, const struct process *process, const struct leak *leak)
{
    if (!draft->leak)
        begin_draft(draft, leak);
    struct merged_leak *merged = draft->leak;
    if (leak->ring_length > merged->example->ring_length)
        merged->example = leak;
    amount_add(&merged->own, leak->own);
    amount_add(&merged->indirect, leak->indirect);
    amount_add(&merged->total, leak_total(leak));

    for (guint i = 0; i < leak->holds->len; i++) {
        const struct part *part = &g_array_index(leak->holds, struct part, i);
        struct part *sum = element_for(merged->holds, draft->holds, part->stack->place);
        sum->stack = part->stack;
        amount_add(&sum->amount, part->amount);
    }

    struct sighting *sighting = element_for(merged->sightings, draft->sightings, process->command);
    if (!sighting->first)
        sighting->first = process;
    if (sighting->last != process) {
        sighting->last = process;
        sighting->count++;
        merged->process_count++;
    }
    amount_add(&sighting->amount, leak_total(leak));
}

static GPtrArray *merge_leaks(const struct report *report)
{
    g_autoptr(GArray) drafts = g_array_new(false, true, sizeof(struct draft));
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < report->processes->len; i++) {
        const struct process *process = report->processes->pdata[i];
        for (guint j = 0; j < process->leaks->len; j++) {
            const struct leak *leak = process->leaks->pdata[j];
            g_autofree char *key = g_strconcat(leak_kind_name(leak->kind), leak->stack->place,
                                               leak->lost_at->place, leak->keeper, NULL);
            if (!leak->known)
                merge(element_for(drafts, index, words_intern(key)), process, leak);
        }
    }

    GPtrArray *leaks = g_ptr_array_new_with_free_func(free_leak);
    for (guint i = 0; i < drafts->len; i++) {
        struct draft *draft = &g_array_index(drafts, struct draft, i);
        g_array_sort(draft->leak->holds, compare_parts);
        g_array_sort(draft->leak->sightings, compare_sightings);
        g_ptr_array_add(leaks, draft->leak);
        g_hash_table_unref(draft->holds);
        g_hash_table_unref(draft->sightings);
    }
    g_ptr_array_sort(leaks, compare_leaks);
    return leaks;
}

static GArray *merge_errors(const struct report *report)
{
    GArray *errors = g_array_new(false, true, sizeof(struct merged_error));
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < report->processes->len; i++) {
        const struct process *process = report->processes->pdata[i];
        for (guint j = 0; j < process->errors->len; j++) {
            const struct error *error = &g_array_index(process->errors, struct error, j);
            const char *key =
                words_format("%d%s%s%s", error->kind, error->at[MOMENT_FOUND]->place,
                             error->at[MOMENT_FREED]->place, error->at[MOMENT_ALLOCATED]->place);
            struct merged_error *merged = element_for(errors, index, key);
            if (merged->first)
                merged->error.count = limited_sum(merged->error.count, error->count);
            else
                *merged = (struct merged_error){.error = *error, .first = process};
            merged->process_count += merged->last != process;
            merged->last = process;
        }
    }
    return errors;
}

static int compare_names(const void *left, const void *right)
{
    return g_strcmp0(*(const char *const *)left, *(const char *const *)right);
}

static void clear_omission(void *omission)
{
    g_ptr_array_unref(((struct omission *)omission)->programs);
}

static GArray *gather_omissions(const struct report *report)
{
    GArray *omissions = g_array_new(false, true, sizeof(struct omission));
    g_array_set_clear_func(omissions, clear_omission);
    g_autoptr(GHashTable) index = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < report->processes->len; i++) {
        const struct process *process = report->processes->pdata[i];
        if (!process->left_out)
            continue;
        struct omission *omission = element_for(omissions, index, process->left_out);
        if (omission->count++ == 0) {
            omission->option = process->left_out;
            omission->programs = g_ptr_array_new();
        }
        const char *name = process_name(process);
        if (g_hash_table_add(named, (char *)words_format("%s %s", process->left_out, name)))
            g_ptr_array_add(omission->programs, (char *)name);
    }
    for (guint i = 0; i < omissions->len; i++)
        g_ptr_array_sort(g_array_index(omissions, struct omission, i).programs, compare_names);
    return omissions;
}

static void count_remark(struct remark *remark, const struct process *process, const char *text)
{
    if (remark->count == 0) {
        remark->first = process;
        remark->text = text;
    }
    remark->count++;
}

static void gather_remarks(struct findings *findings)
{
    g_autoptr(GHashTable) unchecked = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) notes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < findings->report->processes->len; i++) {
        const struct process *process = findings->report->processes->pdata[i];
        if (process->unchecked && !process->left_out) {
            const char *key = words_take(g_strconcat(process->command, process->unchecked, NULL));
            count_remark(element_for(findings->unchecked, unchecked, key), process,
                         process->unchecked);
        }
        for (guint j = 0; j < process->notes->len; j++) {
            const char *note = process->notes->pdata[j];
            count_remark(element_for(findings->notes, notes, note), process, note);
        }
    }
}

static const char *summarise(const struct findings *findings)
{
    const struct report *report = findings->report;
    struct totals totals = report_totals(report);
    const size_t count = report->processes->len - totals.left_out;
    const char *new = totals.known.blocks ? "new " : "";
    GString *line = g_string_new("");
    if (findings->errors->len)
        g_string_printf(line, "%s; ", words_count(findings->errors->len, "memory error"));
    if (findings->leaks->len)
        g_string_append_printf(line, "%s leaked: %s in %zu of %s", amount_words(totals.leaked),
                               words_count(findings->leaks->len, *new ? "new leak" : "leak"),
                               totals.leaking, words_count(count, "process"));
    else if (count == totals.unchecked)
        g_string_append(line, "nothing was checked");
    else if (totals.reclaimed.blocks)
        g_string_append_printf(line, "nothing %sis lost at present in %s", new,
                               words_count(count - totals.unchecked, "process"));
    else
        g_string_append_printf(line, "no %sleaks in %s", new,
                               words_count(count - totals.unchecked, "process"));
    if (totals.reclaimed.blocks)
        g_string_append_printf(line, "; %s leaked earlier, and were reclaimed",
                               amount_words(totals.reclaimed));
    else if (totals.reclaiming)
        g_string_append(line, "; nothing has been reclaimed");
    if (totals.unchecked)
        g_string_append_printf(line, "; %s not checked", words_count(totals.unchecked, "process"));
    if (totals.left_out)
        g_string_append_printf(line, "; %s left out", words_count(totals.left_out, "process"));
    if (report->suppressed_errors)
        g_string_append_printf(line, "; %s suppressed",
                               words_count(report->suppressed_errors, "error"));
    if (report->suppressed.bytes || report->suppressed.blocks)
        g_string_append_printf(line, "; %s suppressed",
                               words_count(report->suppressed.bytes, "byte"));
    if (totals.known.blocks)
        g_string_append_printf(line, "; %s known to the baseline",
                               words_count(totals.known.bytes, "byte"));
    size_t failed_runs = 0;
    for (guint i = 0; i < report->runs->len; i++) {
        const struct ending *run = &g_array_index(report->runs, struct ending, i);
        failed_runs += run->status || run->signal;
    }
    if (failed_runs)
        g_string_append_printf(line, "; %s failed", words_count(failed_runs, "run"));
    if (report->gaps->len)
        g_string_append_printf(line, "; %s%s", words_shorten(report->gaps->pdata[0], G_MAXUINT8),
                               report->gaps->len > 1 ? ", and more" : "");
    return words_take(g_string_free(line, false));
}

struct findings findings_gather(const struct report *report)
{
    struct findings findings = {.report = report,
                                .leaks = merge_leaks(report),
                                .errors = merge_errors(report),
                                .points = verdict_points(report),
                                .left_out = gather_omissions(report),
                                .unchecked = g_array_new(false, true, sizeof(struct remark)),
                                .notes = g_array_new(false, true, sizeof(struct remark))};
    gather_remarks(&findings);
    findings.summary = summarise(&findings);
    return findings;
}

void findings_free(struct findings *findings)
{
    g_ptr_array_unref(findings->leaks);
    g_array_unref(findings->unchecked);
    g_array_unref(findings->notes);
    g_array_unref(findings->errors);
    g_array_unref(findings->points);
    g_array_unref(findings->left_out);
}

bool findings_fail(const struct findings *findings)
{
    return verdict_first_failure(findings->points);
}

bool findings_leave_doubt(const struct findings *findings)
{
    return findings->unchecked->len || findings->report->gaps->len ||
           report_totals(findings->report).reclaimed.blocks;
}

const char *findings_cause(const struct merged_leak *leak)
{
    if (leak->example->kind == LEAK_REACHABLE)
        return words_format("still reachable, from %s",
                            words_shorten(leak->example->keeper, G_MAXUINT8));
    const char *how = leak->example->kind == LEAK_CYCLE ? "lost in a cycle" : "lost directly";
    if (!leak->indirect.blocks)
        return how;
    return words_format("%s %s, holding %s", amount_words(leak->own), how,
                        amount_words(leak->indirect));
}

const char *findings_occurrence(const struct merged_error *error)
{
    const size_t others = error->process_count - 1;
    return words_format("%s, in %s (pid %d)%s%s", words_count(error->error.count, "time"),
                        words_shorten(error->first->command, G_MAXINT8), error->first->pid,
                        others ? " and " : "", others ? words_count(others, "more process") : "");
}

const char *findings_omission(const struct omission *omission, size_t most_names)
{
    g_autoptr(GString) line = g_string_new("");
    for (guint i = 0; i < MIN(omission->programs->len, most_names); i++)
        g_string_append_printf(line, "%s%s", i ? ", " : "",
                               (const char *)omission->programs->pdata[i]);
    if (omission->programs->len > most_names)
        g_string_append_printf(line, " and %zu more", omission->programs->len - most_names);
    return words_shorten(words_format("by %s: %s (%s)", omission->option, line->str,
                                      words_count(omission->count, "process")),
                         G_MAXLONG);
}

const char *findings_who(const struct process *first, size_t count)
{
    return count == 1 ? words_format("pid %d", first->pid) : words_count(count, "process");
}
