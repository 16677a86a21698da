/* The report as SARIF 2.1.0, which code hosts show beside the source. */
#include <jansson.h>
#include <string.h>

#include "common/words.h"
#include "findings/signature.h"
#include "format.h"

#define SOURCE_ROOT "SRCROOT"

/* In a message, braces would be a placeholder and brackets a link. */
static json_t *make_message(const char *text)
{
    g_autoptr(GString) escaped = g_string_new("");
    for (text = words_shorten(text, G_MAXLONG); *text; text++) {
        if (strchr("{}[]\\", *text))
            g_string_append_c(escaped, *text == '{' || *text == '}' ? *text : '\\');
        g_string_append_c(escaped, *text);
    }
    return json_pack("{ss}", "text", escaped->str);
}

static json_t *make_artifact(const char *file)
{
    const char *path = words_relative(file);
    g_autofree char *spelt = g_uri_escape_string(path, "/", false);
    g_autoptr(GRegex) bytes = g_regex_new("%5Cx([89a-f][0-9a-f])", 0, 0, NULL); /* of words_keep */
    g_autofree char *escaped = g_regex_replace(bytes, spelt, -1, 0, "%\\1", 0, NULL);
    return *path == '/' ? json_pack("{ss+}", "uri", "file://", escaped)
                        : json_pack("{ss ss}", "uri", escaped, "uriBaseId", SOURCE_ROOT);
}

/* Without a source file, the module stands in. */
static json_t *make_location(const struct frame *frame)
{
    const char *file = *frame->file ? frame->file : frame->path;
    json_t *region = *frame->file && frame->line
                         ? json_pack("{sI}", "startLine", (json_int_t)frame->line)
                         : NULL;
    json_t *physical =
        *file ? json_pack("{so so*}", "artifactLocation", make_artifact(file), "region", region)
              : NULL;
    return json_pack("{so* s[{ss ss}]}", "physicalLocation", physical, "logicalLocations", "name",
                     frame_name(frame), "kind", "function");
}

/* A code host can show only the project's own files. */
static const struct frame *choose_frame(const struct stack *stack)
{
    for (size_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        if (words_relative(frame->file) != frame->file && !frame_is_glibc(frame))
            return frame;
    }
    const struct frame *source = stack_source(stack);
    return source || !stack->shown ? source : stack->frames[0];
}

static void add_stack(json_t *result, const char *caption, const struct stack *stack)
{
    if (!stack->shown)
        return;
    json_t *frames = json_array();
    for (size_t i = 0; i < stack->shown; i++)
        json_array_append_new(frames,
                              json_pack("{so ss}", "location", make_location(stack->frames[i]),
                                        "module", words_base(stack->frames[i]->module)));
    json_array_append_new(json_object_get(result, "stacks"),
                          json_pack("{so so}", "message", make_message(caption), "frames", frames));
}

static json_t *make_result(json_t *rules, const char *rule, const char *description,
                           const char *message, const struct stack *stack)
{
    json_object_set_new(
        rules, rule,
        json_pack("{ss so}", "id", rule, "shortDescription", make_message(description)));
    const struct frame *frame = choose_frame(stack);
    return json_pack("{ss ss so s[o*] s[]}", "ruleId", rule, "level", "error", "message",
                     make_message(message), "locations", frame ? make_location(frame) : NULL,
                     "stacks");
}

static json_t *make_leak(json_t *rules, const struct merged_leak *leak)
{
    const struct leak *example = leak->example;
    const struct process *process = g_array_index(leak->sightings, struct sighting, 0).first;
    const bool is_reachable = example->kind == LEAK_REACHABLE;
    json_t *result =
        make_result(rules, is_reachable ? "reachable" : "leak",
                    is_reachable ? "Memory is still allocated at exit" : "Memory is leaked",
                    words_format("%s (%s), in %s", amount_words(leak->total), findings_cause(leak),
                                 process->command),
                    example->stack);
    add_stack(result, "allocated at", example->stack);
    add_stack(result, "lost at the free in", example->lost_at);
    g_autofree char *print = g_compute_checksum_for_string(
        G_CHECKSUM_SHA256, signature_of(process, example).shape->key, -1);
    json_object_set_new(result, "partialFingerprints", json_pack("{ss}", "functions/v1", print));
    return result;
}

static json_t *make_error(json_t *rules, const struct merged_error *merged)
{
    const struct error *error = &merged->error;
    json_t *result = make_result(
        rules, error_kind_name(error->kind),
        error_is_bad_free(error) ? "A bad pointer is freed" : "Memory outside a block is written",
        words_format("%s, %s", error_title(error), findings_occurrence(merged)),
        error_stack(error));
    for (enum moment moment = 0; moment < MOMENTS; moment++)
        add_stack(result, error_caption(error, moment), error->at[moment]);
    return result;
}

/* What fails a run without being a finding has no place in the source. */
static json_t *make_invocation(const GArray *points)
{
    json_t *notifications = json_array();
    for (guint i = 0; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);
        if (point->failure && !point->has_findings)
            json_array_append_new(
                notifications,
                json_pack("{ss so}", "level", "error", "message",
                          make_message(words_format("%s: %s", point->name, point->failure))));
    }
    return json_pack("{sb so}", "executionSuccessful", json_array_size(notifications) == 0,
                     "toolExecutionNotifications", notifications);
}

void format_sarif(const struct page *page, const struct findings *findings)
{
    json_auto_t *rules = json_object();
    json_t *results = json_array(), *rule_list = json_array(), *rule;
    for (guint i = 0; i < findings->errors->len; i++)
        json_array_append_new(
            results, make_error(rules, &g_array_index(findings->errors, struct merged_error, i)));
    for (guint i = 0; i < findings->leaks->len; i++)
        json_array_append_new(results, make_leak(rules, findings->leaks->pdata[i]));
    const char *name;
    json_object_foreach(rules, name, rule) json_array_append(rule_list, rule);

    g_autofree char *directory = g_get_current_dir();
    g_autofree char *base = g_uri_escape_string(directory, "/", false);
    json_auto_t *root = json_pack(
        "{ss ss s[{s{s{ss ss so}} s{s{ss++}} s[o] so}]}", "$schema",
        "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs", "tool",
        "driver", "name", "Gleaner", "version", PACKAGE_VERSION, "rules", rule_list,
        "originalUriBaseIds", SOURCE_ROOT, "uri", "file://", base, base[1] ? "/" : "",
        "invocations", make_invocation(findings->points), "results", results);
    json_dumpf(root, page->stream, JSON_INDENT(1));
    fputc('\n', page->stream);
}
