/* A ring of lost blocks as a circle of arrows. Blocks from one place share a letter. */
#include <math.h>

#include "common/words.h"
#include "html_parts.h"

enum { MOST_BLOCKS = 16 };
static const double BLOCK_RADIUS = 17, GAP = 4, ARROW = 8;

static unsigned hue_of(guint place)
{
    enum { FIRST_HUE = 265, GOLDEN_ANGLE = 137 };
    return (FIRST_HUE + place * GOLDEN_ANGLE) % 360;
}

/* Angles go clockwise from the top. */
static void print_arrow(FILE *stream, double radius, double from, double to)
{
    double tip = to - (BLOCK_RADIUS + GAP) / radius, head = tip - ARROW / radius;
    from += (BLOCK_RADIUS + GAP) / radius;
    html_print(stream, "<path d=\"M%.1f %.1fA%.1f %.1f 0 %d 1 %.1f %.1f\"/>", radius * sin(from),
               -radius * cos(from), radius, radius, head - from > G_PI, radius * sin(head),
               -radius * cos(head));
    html_print(stream, "<polygon points=\"%.1f,%.1f %.1f,%.1f %.1f,%.1f\"/>\n", radius * sin(tip),
               -radius * cos(tip), (radius + GAP) * sin(head), -(radius + GAP) * cos(head),
               (radius - GAP) * sin(head), -(radius - GAP) * cos(head));
}

static void print_block(FILE *stream, double radius, double angle, const char *colour,
                        const char *label, const char *title)
{
    html_print(stream,
               "<g transform=\"translate(%.1f %.1f)\"><title>%s</title>"
               "<circle r=\"%.0f\" fill=\"%s\"/><text>%s</text></g>\n",
               radius * sin(angle), -radius * cos(angle), title, BLOCK_RADIUS, colour, label);
}

static gboolean look_alike(const void *left, const void *right)
{
    const struct part *one = left, *other = right;
    return one->stack->place == other->stack->place && one->amount.bytes == other->amount.bytes;
}

void html_ring(FILE *stream, const struct leak *leak)
{
    guint drawn = MIN(leak->ring->len, MOST_BLOCKS), count = drawn + (leak->ring_length > drawn);
    double radius = MAX(56, 11.0 * count), step = 2 * G_PI / count;
    double half = radius + BLOCK_RADIUS + GAP;
    html_print(stream,
               "<div class=ring><svg role=img aria-label=\"A ring of %s\" width=\"%.0f\" "
               "viewBox=\"%.0f %.0f %.0f %.0f\"><text class=middle>%s</text>\n",
               words_count(leak->ring_length, "block"), 2 * half, -half, -half, 2 * half, 2 * half,
               words_count(leak->ring_length, "block"));

    g_autoptr(GPtrArray) legend = g_ptr_array_new();
    for (guint i = 0; i < drawn; i++) {
        struct part *part = &g_array_index(leak->ring, struct part, i);
        guint place = legend->len;
        if (!g_ptr_array_find_with_equal_func(legend, part, look_alike, &place))
            g_ptr_array_add(legend, part);
        g_autofree char *colour = g_strdup_printf("hsl(%u,70%%,80%%)", hue_of(place));
        print_block(stream, radius, i * step, colour, (char[]){(char)('A' + place), '\0'},
                    stack_outline(part->stack));
    }
    if (count > drawn)
        print_block(stream, radius, drawn * step, "#d5d9df", "...",
                    words_count(leak->ring_length - drawn, "more block"));
    for (guint i = 0; i < count; i++)
        print_arrow(stream, radius, i * step, (i + 1) * step);

    fputs("</svg><table class=code>\n", stream);
    for (guint i = 0; i < legend->len; i++) {
        const struct part *part = legend->pdata[i];
        html_print(stream,
                   "<tr><td><span class=key style=\"background:hsl(%u,70%%,80%%)\">%c</span>"
                   "<td class=amount>%s<td>%s\n",
                   hue_of(i), 'A' + i, words_count(part->amount.bytes, "byte"),
                   stack_outline(part->stack));
    }
    fputs("</table></div>\n", stream);
}
