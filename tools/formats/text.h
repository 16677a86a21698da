/* The parts of the text report that other reports for a terminal share. */
#ifndef GLEANER_FORMATS_TEXT_H
#define GLEANER_FORMATS_TEXT_H

#include "format.h"

#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "33"
#define CYAN "36"
#define BOLD "1"
#define FAINT "2"

/* Returns the text as one printable line, in one of the styles above if the page has colour. */
const char *page_paint(const struct page *page, const char *style, const char *text);

/* How many of `count` things to show: all, if the page is verbose. */
size_t page_how_many(const struct page *page, size_t count, size_t most);

void page_print_stack(const struct page *page, const char *title, const struct stack *stack);

/* `remarks` holds struct remark. Prints nothing if there are none. */
void page_print_remarks(const struct page *page, const char *title, const GArray *remarks);

#endif
