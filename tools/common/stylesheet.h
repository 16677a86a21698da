/* The stylesheet of every HTML page that the command writes. */
#ifndef GLEANER_COMMON_STYLESHEET_H
#define GLEANER_COMMON_STYLESHEET_H

/* It goes inside a page's <style> element. It has no "<" or "&", so the page can be valid XML. */
extern const char stylesheet[];

#endif
