/* The comparison as a table of plain text. */
#include "formats.h"
#include "notes.h"
#include "sheet.h"

enum { GAP = 2 };

/* The sheet is cut in two so as to fit a terminal. Each part starts with the allocators' names. */
struct part {
    enum column first, end;
    struct cell rows[1 + MOST_CONTENDERS][COLUMN_COUNT]; /* the first holds the headings */
    size_t row_count;
};

static int width_of(const char *text)
{
    int width = 0;
    for (; text && *text; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

static void add_row(struct part *part, const struct comparison *comparison,
                    const struct result *result)
{
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        part->rows[0][column].text = sheet_headings[column];
        part->rows[part->row_count][column] = sheet_cell(comparison, result, column);
    }
    part->row_count++;
}

/* Figures stand flush right with their ratios after them, and a spread runs below both. */
static void append_cell(const struct part *part, size_t row, enum column column, GString *upper,
                        GString *lower)
{
    int text_width = 0, ratio_width = 0, width = 0;
    for (size_t i = 0; i < part->row_count; i++) {
        const struct cell *other = &part->rows[i][column];
        text_width = MAX(text_width, i ? width_of(other->text) : 0);
        ratio_width = MAX(ratio_width, other->ratio ? 1 + width_of(other->ratio) : 0);
        width = MAX(width, width_of(i ? other->spread : other->text));
    }
    width = MAX(width, text_width + ratio_width);

    const struct cell *cell = &part->rows[row][column];
    const int after = row ? ratio_width : 0, padding = width - after - width_of(cell->text);
    if (column < FIRST_FIGURE_COLUMN)
        g_string_append_printf(upper, "%s%*s", cell->text, padding + GAP, "");
    else
        g_string_append_printf(upper, "%*s%s%*s%*s", padding, "", cell->text, after,
                               cell->ratio ? cell->ratio : "", GAP, "");
    g_string_append_printf(lower, "%*s%*s", width, cell->spread ? cell->spread : "", GAP, "");
}

static void write_part(const struct part *part, FILE *stream)
{
    if (part->row_count == 1)
        return;
    for (size_t row = 0; row < part->row_count; row++) {
        g_autoptr(GString) upper = g_string_new("");
        g_autoptr(GString) lower = g_string_new("");
        append_cell(part, row, COLUMN_ALLOCATOR, upper, lower);
        for (enum column column = part->first; column < part->end; column++)
            append_cell(part, row, column, upper, lower);
        fprintf(stream, "%s\n", g_strchomp(upper->str));
        if (*g_strchomp(lower->str))
            fprintf(stream, "%s\n", lower->str);
    }
    fputc('\n', stream);
}

void comparison_write_table(const struct comparison *comparison, FILE *stream)
{
    struct part costs = {.first = COLUMN_STATUS, .end = COLUMN_CYCLES, .row_count = 1};
    struct part pauses = {.first = COLUMN_CYCLES, .end = COLUMN_COUNT, .row_count = 1};
    for (size_t i = 0; i < comparison->result_count; i++) {
        add_row(&costs, comparison, &comparison->results[i]);
        if (contender_collects(comparison->results[i].contender))
            add_row(&pauses, comparison, &comparison->results[i]);
    }
    fprintf(stream, "%s\n\n", sheet_subject(comparison));
    write_part(&costs, stream);
    write_part(&pauses, stream);
    fprintf(stream, "%s\n", sheet_caption(comparison));
    g_autoptr(GPtrArray) notes = notes_gather(comparison);
    for (guint i = 0; i < notes->len; i++)
        fprintf(stream, "%s\n", (const char *)notes->pdata[i]);
}
