/* What an ELF file says about how it is linked. Nothing in the file is run. */
#ifndef GLEANER_LAUNCH_BINARY_H
#define GLEANER_LAUNCH_BINARY_H

#include <stdbool.h>

#include "provider.h"

enum binary_kind {
    BINARY_NOT_ELF, /* or not readable */
    BINARY_DAMAGED,
    BINARY_32_BIT,
    BINARY_OTHER_MACHINE,
    BINARY_NOT_A_PROGRAM, /* a library, an object file or a core dump */
    BINARY_LOADER,        /* glibc's ld.so itself */
    BINARY_STATIC,
    BINARY_STATIC_PIE,
    BINARY_DYNAMIC,
};

struct binary {
    enum binary_kind kind;
    const char *loader;    /* of a dynamic program */
    const char *sanitizer; /* whose malloc the file defines, or NULL */
    enum malloc_kind malloc;
    bool has_auditor; /* a library that the loader runs even when it only lists the others */
};

struct binary binary_read(const char *path);

/* The name that glibc's loader has on x86-64, and its place. */
#define GLIBC_LOADER_NAME "ld-linux-x86-64.so.2"
#define GLIBC_LOADER "/lib64/" GLIBC_LOADER_NAME

#endif
