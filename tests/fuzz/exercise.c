#include <stdlib.h>
#include <string.h>

#include "findings/baseline.h"
#include "findings/rules.h"
#include "findings/saved.h"
#include "findings/suppressions.h"
#include "formats/format.h"
#include "fuzz.h"

static char *render(format_writer *format, const struct report *report)
{
    char *text = NULL;
    size_t length = 0;
    struct page page = {.stream = open_memstream(&text, &length)};
    struct findings findings = findings_gather(report);
    format(&page, &findings);
    findings_free(&findings);
    fclose(page.stream);
    g_assert_true(g_utf8_validate(text, (gssize)length, NULL));
    g_assert_null(strchr(text, '\033'));
    return text;
}

void exercise_report(struct report *report)
{
    suppressions_apply(report);
    for (const struct format *format = formats; format->name; format++)
        free(render(format->write, report));

    char *entries = render(format_suppressions, report);
    g_autoptr(GArray) rules = rules_new();
    g_assert_cmpstr(rules_parse(rules, entries, strlen(entries), "generated"), ==, NULL);
    free(entries);

    char *json = render(format_json, report);
    struct report *copy = report_new();
    g_assert_cmpstr(saved_parse(copy, json, strlen(json)), ==, NULL);
    char *again = render(format_json, copy);
    g_assert_cmpstr(json, ==, again);
    free(again);
    free(json);

    char *known = render(format_baseline, copy);
    struct reader reader = reader_of_text(known, strlen(known));
    struct baseline *baseline = baseline_new();
    g_assert_cmpstr(baseline_read(baseline, &reader), ==, NULL);
    reader_free(&reader);
    free(known);
    baseline_apply(baseline, report->processes);
    baseline_free(baseline);
    g_assert_cmpuint(report_totals(report).leaked.blocks, ==, 0);
    report_free(copy);
}
