#include "html.h"

#include "words.h"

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

const char html_style[] =
    ":root{color-scheme:light dark;--ink:#1d2127;--soft:#5d6672;--line:#d9dde3;--paper:#fff;"
    "--card:#f7f8fa;--bad:#b3261e;--good:#1b6e3a}\n"
    "@media(prefers-color-scheme:dark){:root{--ink:#e4e7eb;--soft:#9aa4b1;--line:#39404a;"
    "--paper:#16191d;--card:#1e2228;--bad:#ff8a80;--good:#7ddc9f}}\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:1180px;margin:0 auto;padding:24px;overflow-wrap:anywhere}\n"
    "h1{font-size:24px;margin:0}h2{font-size:18px;margin:28px 0 8px}\n"
    "h3{font-size:13px;color:var(--soft);margin:14px 0 4px}\n"
    ".bad{color:var(--bad)}.good{color:var(--good)}.soft{color:var(--soft)}\n"
    "code,.code{font:13px/1.5 ui-monospace,monospace}\n"
    "table{border-collapse:collapse}td{padding:0 18px 0 0;vertical-align:top}\n"
    "td.amount{white-space:nowrap}\n"
    ".leak{border:1px solid var(--line);border-radius:8px;background:var(--card);"
    "padding:10px 16px;margin:10px 0}\n"
    ".leak:target{border-color:var(--bad)}summary{cursor:pointer}\n"
    "details details table{margin:2px 0 6px 24px}\n"
    "#flame{position:relative;overflow:hidden}\n"
    "#flame a{position:absolute;box-sizing:border-box;height:20px;overflow:hidden;"
    "white-space:nowrap;text-overflow:ellipsis;text-indent:4px;text-decoration:none;"
    "font:12px/19px ui-monospace,monospace;color:#1d2127;cursor:pointer;border-radius:3px;"
    "border:solid var(--paper);border-width:0 1px 1px 0}\n"
    "#flame a:hover{filter:brightness(.88)}\n"
    ".ring{display:flex;flex-wrap:wrap;align-items:center;gap:8px 24px}\n"
    ".ring svg{max-width:100%}.ring text{font:12px system-ui,sans-serif;text-anchor:middle;"
    "dominant-baseline:central;fill:#1d2127}\n"
    ".ring path{fill:none;stroke:var(--soft);stroke-width:1.5}\n"
    ".ring polygon{fill:var(--soft)}.ring text.middle{fill:var(--ink)}\n"
    ".key{display:inline-block;width:20px;border-radius:10px;text-align:center;color:#1d2127}\n";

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
