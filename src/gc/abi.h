/* libgc's own headers, which are the contract. All that they declare is exported. */
#ifndef GLEANER_GC_ABI_H
#define GLEANER_GC_ABI_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS

#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>

#define GC_ATTR_DEPRECATED /* since its variables are ours to define */
#pragma GCC visibility push(default)
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

/* It has these in no header, and programs use them all the same. */
extern GC_push_other_roots_proc GC_push_other_roots;
extern GC_abort_func GC_on_abort;
void GC_noop1(GC_word word); /* for compilers other than GCC */
#pragma GCC visibility pop

#endif
