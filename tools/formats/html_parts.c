#include "html_parts.h"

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

/* Zooms the flame graph, and opens the leak that a box links to. */
const char html_script[] =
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
