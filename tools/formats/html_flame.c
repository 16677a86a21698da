/* The flame graph. Each entry is a path of names, from its group to the allocation. With the
 * paths in order, a box is a run of neighbours that agree up to its level. */
#include <string.h>

#include "common/words.h"
#include "html_parts.h"

enum { ROW_PIXELS = 20, MOST_FRAMES = 40 };

/* A box with a smaller share of the whole width is left out, since it would only make the page
 * heavy. */
static const double least_share = 1e-4;

/* The graph is as high as its highest box of this share, so that a sliver cannot push the rest out
 * of sight. The script does the same when it zooms. */
static const double readable_share = 0.02;

struct path {
    GPtrArray *names;
    uint64_t bytes;
    guint card;
};

static void clear_path(void *element)
{
    struct path *path = element;
    g_ptr_array_unref(path->names);
}

static void add_path(GArray *paths, const char *whole, const struct flame_entry *entry)
{
    const struct stack *stack = entry->stack;
    struct path path = {.names = g_ptr_array_new(), .bytes = entry->bytes, .card = entry->card};
    g_ptr_array_add(path.names, (char *)words_keep(whole));
    g_ptr_array_add(path.names, (char *)words_keep(entry->group));
    /* A deep stack keeps both of its ends. */
    for (size_t i = stack->shown; i-- > 0;) {
        if (i < MOST_FRAMES / 2 || stack->shown - i <= MOST_FRAMES / 2)
            g_ptr_array_add(path.names, (char *)frame_name(stack->frames[i]));
        else if (i == MOST_FRAMES / 2)
            g_ptr_array_add(path.names, (char *)words_keep("..."));
    }
    g_ptr_array_add(path.names, (char *)words_keep(entry->label));
    g_array_append_val(paths, path);
}

static guint common_length(const struct path *one, const struct path *other)
{
    guint length = 0;
    while (length < MIN(one->names->len, other->names->len) &&
           one->names->pdata[length] == other->names->pdata[length])
        length++;
    return length;
}

static int compare_paths(const void *left, const void *right)
{
    const struct path *one = left, *other = right;
    guint level = common_length(one, other);
    if (level == MIN(one->names->len, other->names->len))
        return (int)one->names->len - (int)other->names->len;
    return strcmp(one->names->pdata[level], other->names->pdata[level]);
}

static void print_box(FILE *stream, const struct path *path, guint level, double start,
                      double width, double total)
{
    enum { WARM_HUES = 44, FIRST_HUE = 8 };
    const char *name = html_line(path->names->pdata[level]);
    bool is_top = level + 1 == path->names->len;
    fputs("<a", stream);
    if (is_top)
        html_print(stream, " href=\"#leak%u\"", path->card);
    html_print(stream,
               " style=\"left:%.5f%%;width:%.5f%%;bottom:%upx;background:", 100 * start / total,
               100 * width / total, level * ROW_PIXELS);
    if (is_top || level < 2)
        fputs(is_top ? "#b9d4f2" : "#d5d9df", stream);
    else
        html_print(stream, "hsl(%u,88%%,72%%)", FIRST_HUE + g_str_hash(name) % WARM_HUES);
    html_print(stream, "\" title=\"%s: %s (%.1f%%)\">%s</a>\n", name,
               words_count((uint64_t)MIN(width, (double)INT64_MAX), "byte"), 100 * width / total,
               name);
}

static void print_boxes(FILE *stream, const GArray *paths, double total)
{
    enum { MOST_LEVELS = MOST_FRAMES + 4 };
    double starts[MOST_LEVELS] = {0}, end = 0;
    guint height = 0;
    for (guint i = 0; i < paths->len; i++) {
        const struct path *path = &g_array_index(paths, struct path, i);
        guint shared = i + 1 < paths->len ? common_length(path, path + 1) : 0;
        end += (double)path->bytes;
        for (guint level = shared; level < MOST_LEVELS; level++) {
            double width = end - starts[level];
            if (level < path->names->len && width >= least_share * total)
                print_box(stream, path, level, starts[level], width, total);
            if (level < path->names->len && width >= readable_share * total)
                height = MAX(height, level + 2);
            starts[level] = end;
        }
    }
    html_print(stream, "<div style=\"height:%upx\"></div>", height * ROW_PIXELS);
}

void html_flame(FILE *stream, const char *title, const char *whole, const GArray *entries)
{
    g_autoptr(GArray) paths = g_array_new(false, false, sizeof(struct path));
    g_array_set_clear_func(paths, clear_path);
    double total = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct flame_entry *entry = &g_array_index(entries, struct flame_entry, i);
        add_path(paths, whole, entry);
        total += (double)entry->bytes;
    }
    if (total == 0)
        return;
    g_array_sort(paths, compare_paths);
    html_print(stream,
               "<h2>%s</h2>\n<p class=soft>Callers are below. Click a function to zoom, the bottom "
               "row to zoom out, or a blue box to see its details.</p>\n<div id=flame>\n",
               title);
    print_boxes(stream, paths, total);
    fputs("</div>\n", stream);
}
