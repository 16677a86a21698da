#include "html_parts.h"

#include "common/stylesheet.h"
#include "common/words.h"

void html_print(FILE *stream, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, list);
    va_end(list);
    fputs(markup, stream);
}

const char *html_line(const char *text)
{
    return words_shorten(text, G_MAXLONG);
}

void html_stack(FILE *stream, const struct stack *stack)
{
    fputs("<table class=code>\n", stream);
    for (size_t i = 0; i < stack->shown; i++) {
        const struct frame *frame = stack->frames[i];
        html_print(stream, "<tr><td>%s<td class=soft>%s%s\n", html_line(frame_name(frame)),
                   html_line(frame_location(frame)), frame->inlined ? " (inlined)" : "");
    }
    fputs(stack->shown ? "</table>\n" : "<tr><td>an unknown place</table>\n", stream);
}

/* Zooms the flame graph, and opens the leak that a box links to. */
static const char script[] =
    "const boxes = [...document.querySelectorAll('#flame a')].map(element => ({\n"
    "  element, left: parseFloat(element.style.left), width: parseFloat(element.style.width)}));\n"
    "for (const chosen of boxes)\n"
    "  chosen.element.onclick = () => {\n"
    "    if (chosen.element.hash)\n"
    "      return void (document.querySelector(chosen.element.hash).open = true);\n"
    "    let top = 0;\n"
    "    for (const {element, left, width} of boxes) {\n"
    "      const from = Math.max(0, (left - chosen.left) / chosen.width);\n"
    "      const to = Math.min(1, (left + width - chosen.left) / chosen.width);\n"
    "      element.hidden = to - from < 1e-4;\n"
    "      element.style.left = 100 * from + '%';\n"
    "      element.style.width = 100 * (to - from) + '%';\n"
    "      if (to - from >= 0.02) top = Math.max(top, parseFloat(element.style.bottom));\n"
    "    }\n"
    "    document.querySelector('#flame div').style.height = top + 40 + 'px';\n"
    "  };\n";

void html_begin(FILE *stream, const char *title)
{
    html_print(stream,
               "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
               "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
               "<title>%s</title>\n",
               title);
    fprintf(stream, "<style>\n%s</style>\n", stylesheet);
    html_print(stream, "<h1>%s</h1>\n", title);
}

void html_end(FILE *stream)
{
    fprintf(stream, "<script>\n%s</script>\n</html>\n", script);
}
