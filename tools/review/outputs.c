#include "outputs.h"

#include "common/destination.h"
#include "common/message.h"
#include "formats/format.h"
#include "options/options.h"
#include "profiles/views.h"

static GSList *paths, *format_names, *additions;

void outputs_take_path(const char *value)
{
    paths = g_slist_append(paths, (char *)destination_expand(value));
}

void outputs_take_format(const char *value)
{
    format_names = g_slist_append(format_names, (char *)value);
}

void outputs_add(const char *path, const char *format)
{
    const struct output output = {destination_expand(path), format, true};
    additions = g_slist_append(additions, g_memdup2(&output, sizeof output));
}

/* As many formats as paths go in pairs. Otherwise the last is for a lone output, or for those
 * whose names suggest none. */
static struct output output_numbered(guint number)
{
    const char *path = g_slist_nth_data(paths, number),
               *suggested = path ? format_name_for(path) : "";
    const guint count = g_slist_length(paths);
    if (format_names && g_slist_length(format_names) == count)
        return (struct output){path, g_slist_nth_data(format_names, number), true};
    if (format_names && (count <= 1 || !(format_find(suggested) || view_find(suggested))))
        return (struct output){path, g_slist_last(format_names)->data, true};
    return (struct output){path, suggested, false};
}

static void add_output(GArray *outputs, struct output output)
{
    for (guint i = 0; i < outputs->len; i++) {
        const struct output *earlier = &g_array_index(outputs, struct output, i);
        if (earlier->path != output.path)
            continue;
        if (g_strcmp0(earlier->format, output.format) != 0)
            die(EXIT_GLEANER_FAILED, "'%s' is the output for two formats", output.path);
        return;
    }
    g_array_append_val(outputs, output);
}

const GArray *outputs_list(void)
{
    static GArray *outputs;
    if (outputs)
        return outputs;
    outputs = g_array_new(false, false, sizeof(struct output));
    for (guint i = 0; i < MAX(g_slist_length(paths), 1); i++)
        add_output(outputs, output_numbered(i));
    for (const GSList *addition = additions; addition; addition = addition->next)
        add_output(outputs, *(const struct output *)addition->data);
    return outputs;
}
