/* The report as a graph for Graphviz: a box for each leak, with what lost it, what it holds, and
 * its ring. */
#include "common/words.h"
#include "format.h"

enum { LINE_WIDTH = 70, MOST_FRAMES = 6, MOST_HOLDS = 12 };

/* Escapes "&" as well as quotes, because Graphviz expands HTML entities in every label. */
static void print_whole_line(FILE *stream, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', stream);
        fputc(*text, stream);
        if (*text == '&')
            fputs("amp;", stream);
    }
    fputs("\\l", stream);
}

static void print_line(FILE *stream, const char *text)
{
    print_whole_line(stream, words_shorten(text, LINE_WIDTH));
}

static void print_node(FILE *stream, const char *name, const char *colour, const char *title,
                       const struct stack *stack)
{
    fprintf(stream, "    %s [fillcolor=\"%s\", label=\"", name, colour);
    print_line(stream, title);
    for (size_t i = 0; i < MIN(stack->shown, MOST_FRAMES); i++) {
        const struct frame *frame = stack->frames[i];
        print_line(stream,
                   words_format("  %s  %s", frame_name(frame), words_base(frame_location(frame))));
    }
    fputs("\"];\n", stream);
}

static const char *node_name(guint number, const char *role, guint position)
{
    return words_format("leak%u_%s%u", number, role, position);
}

static void print_ring(FILE *stream, guint number, const struct leak *leak)
{
    static const char colour[] = "#e6dcf5";
    guint count = leak->ring->len;
    for (guint i = 0; i < count; i++) {
        const struct part *part = &g_array_index(leak->ring, struct part, i);
        print_node(stream, node_name(number, "ring", i), colour,
                   words_count(part->amount.bytes, "byte"), part->stack);
    }
    if (leak->ring_length > count)
        print_node(stream, node_name(number, "ring", count++), colour,
                   words_count(leak->ring_length - leak->ring->len, "more block"), stack_empty());
    fprintf(stream, "    %s -> %s [style=dotted, arrowhead=none, label=\" ring\"];\n",
            node_name(number, "root", 0), node_name(number, "ring", 0));
    for (guint i = 0; i < count; i++)
        fprintf(stream, "    %s -> %s;\n", node_name(number, "ring", i),
                node_name(number, "ring", (i + 1) % count));
}

static void print_holds(FILE *stream, guint number, const GArray *holds)
{
    for (guint i = 0; i < MIN(holds->len, MOST_HOLDS + 1); i++) {
        const struct part *part = &g_array_index(holds, struct part, i);
        const char *name = node_name(number, "holds", i);
        if (i < MOST_HOLDS)
            print_node(stream, name, "#fdf0d5", amount_words(part->amount), part->stack);
        else
            print_node(stream, name, "#fdf0d5", words_count(holds->len - i, "more place"),
                       stack_empty());
        fprintf(stream, "    %s -> %s [label=\" holds\"];\n", node_name(number, "root", 0), name);
    }
}

static void print_leak(FILE *stream, guint number, const struct merged_leak *leak)
{
    const struct leak *example = leak->example;
    const char *root = node_name(number, "root", 0), *release = node_name(number, "free", 0);
    fprintf(stream, "  subgraph cluster_%u {\n    label=\"Leak %u: %s\\l", number, number,
            amount_words(leak->total));
    print_line(stream, g_array_index(leak->sightings, struct sighting, 0).first->command);
    fputs("\";\n", stream);
    print_node(stream, root, "#fbd9d3",
               words_format("%s (%s)", amount_words(leak->own),
                            example->keeper ? findings_cause(leak) : leak_kind_name(example->kind)),
               example->stack);
    if (example->lost_at->count) {
        print_node(stream, release, "#e8e8e8", "free", example->lost_at);
        fprintf(stream, "    %s -> %s [style=dashed, label=\" lost\"];\n", release, root);
    }
    if (example->ring->len)
        print_ring(stream, number, example);
    print_holds(stream, number, leak->holds);
    fputs("  }\n", stream);
}

static void print_error(FILE *stream, guint number, const struct merged_error *merged)
{
    fprintf(stream, "  subgraph cluster_error%u {\n    label=\"Error %u: ", number, number);
    print_line(stream, error_title(&merged->error));
    print_line(stream, merged->first->command);
    fputs("\";\n", stream);
    const char *later = NULL;
    for (enum moment moment = 0; moment < MOMENTS; moment++) {
        const char *name = words_format("error%u_%s", number, moment_keys[moment]);
        if (!merged->error.at[moment]->count && (later || moment + 1 < MOMENTS))
            continue;
        print_node(stream, name, later ? "#e8e8e8" : "#fbd9d3",
                   error_caption(&merged->error, moment), merged->error.at[moment]);
        if (later)
            fprintf(stream, "    %s -> %s;\n", name, later);
        later = name;
    }
    fputs("  }\n", stream);
}

void format_dot(const struct page *page, const struct findings *findings)
{
    fputs("digraph leaks {\n"
          "  graph [fontname=\"sans-serif\", labelloc=t, labeljust=l, label=\"",
          page->stream);
    print_whole_line(page->stream, findings->summary);
    for (guint i = 0; i < findings->unchecked->len; i++) {
        fputs("not checked: ", page->stream);
        print_line(page->stream,
                   g_array_index(findings->unchecked, struct remark, i).first->command);
    }
    fputs("\"];\n"
          "  node [fontname=monospace, fontsize=10, shape=box, style=\"filled,rounded\"];\n"
          "  edge [fontname=\"sans-serif\", fontsize=10];\n",
          page->stream);
    for (guint i = 0; i < findings->errors->len; i++)
        print_error(page->stream, i + 1, &g_array_index(findings->errors, struct merged_error, i));
    for (guint i = 0; i < findings->leaks->len; i++)
        print_leak(page->stream, i + 1, findings->leaks->pdata[i]);
    fputs("}\n", page->stream);
}
