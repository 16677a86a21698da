/* Boehm's collector with its thread interface, and without its renaming of pthread_create. */
#ifndef GLEANER_BOEHM_LIBGC_H
#define GLEANER_BOEHM_LIBGC_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_mark.h>

#include <dlfcn.h>
#include <stdatomic.h>

#define EXPORT __attribute__((visibility("default")))

/* The definition that the shim's own hides. */
#define NEXT(function)                           \
    __extension__({                              \
        static void *_Atomic found;              \
        if (!found)                              \
            found = dlsym(RTLD_NEXT, #function); \
        (__typeof__(&(function)))(void *)found;  \
    })

#endif
