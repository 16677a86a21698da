/* How a program uses Boehm's libgc, and whether Gleaner's build of that can stand in for it. */
#ifndef GLEANER_LAUNCH_LIBGC_H
#define GLEANER_LAUNCH_LIBGC_H

#include <stddef.h>

#define LIBGC_SONAME "libgc.so.1"

/* From best to worst. */
enum libgc_kind {
    LIBGC_UNUSED,
    LIBGC_SHARED,
    LIBGC_OTHER_SONAME,
    LIBGC_STATIC,
};

/* A program that has no use for libgc is all zeros. */
struct libgc_use {
    enum libgc_kind kind; /* the worst of its files' */
    const char *file;     /* the first of that kind: it needs libgc, or has it linked in */
    const char *soname;   /* that the file needs */
    const char *files;    /* all that were noted, but for libgc itself; a line each */
};

/* Names stand in alphabetical order, with spaces between. */
struct libgc_coverage {
    size_t import_count;
    const char *lacking; /* which our build does not export */
    const char *refused; /* which end the program if it calls them */
};

/* Call this for the program, and then for each library that it loads. */
void libgc_note_file(struct libgc_use *use, const char *path);

/* Returns why our build cannot stand in at all, as a sentence without its full stop; or NULL. */
const char *libgc_obstacle(const struct libgc_use *use);

/* Holds the program's imports against our build, which is at `library`. */
struct libgc_coverage libgc_cover(const struct libgc_use *use, const char *library);

/* Refused functions get no warning: most are never called, and one that is says so itself. */
void libgc_warn_of_lacks(const struct libgc_use *use, const char *library);

#endif
