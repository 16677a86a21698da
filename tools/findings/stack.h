/* Call stacks with names. Each distinct frame and stack is kept once, until the command exits, so
 * equal ones are equal pointers. */
#ifndef GLEANER_FINDINGS_STACK_H
#define GLEANER_FINDINGS_STACK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Where glibc has a signal handler return to. */
#define SIGNAL_RETURN "__restore_rt"

/* The strings come from words_keep. What is unknown is "" or 0. */
struct frame {
    const char *function;
    const char *symbol; /* as Valgrind would name the function: mangled, or with a clone's suffix */
    const char *file;
    const char *module; /* as the program named it */
    const char *path;   /* of the module */
    uint64_t offset;    /* of the return address */
    uint32_t line;
    bool inlined; /* into the next frame */

    /* The symbol of a function that Valgrind, or another build, may show before it: one that it
     * called and that has left by a tail call, or SIGNAL_RETURN. Or NULL. */
    const char *vanished;
};

struct stack {
    const struct frame *const *frames; /* innermost first */
    size_t count;
    size_t shown;      /* the count without the C library's code that starts a program or thread */
    const char *place; /* equal for stacks that read the same, whatever the path of the program */
};

const struct frame *frame_keep(const struct frame *frame);

/* `frames` holds results of frame_keep. */
const struct stack *stack_keep(const GPtrArray *frames);
const struct stack *stack_empty(void);

/* Demangles a symbol, and drops the suffix of a clone, which changes from build to build. */
const char *symbol_readable(const char *symbol);
bool symbol_is_mangled(const char *symbol);

/* A readable name without its scope, template arguments and parameters. The debug information may
 * have no more of a function that has been inlined. */
const char *function_stem(const char *function);

/* Whether they are the same but for that. Both come from words_keep. */
bool functions_agree(const char *one, const char *other);

/* malloc and its kin, and the functions that free a block. Each list ends in NULL. */
extern const char *const allocator_symbols[], *const releaser_symbols[];

/* The frame's `vanished`; or "main" for the C library's frame that called it, if main has left. */
const char *stack_vanished_before(const struct stack *stack, size_t position);

/* Whether the frame there is a wrapper that _FORTIFY_SOURCE has put around a call of glibc's. */
bool stack_has_fortification(const struct stack *stack, size_t position);

bool stack_is_of_main_thread(const struct stack *stack);

/* The innermost frame outside the C library that has a source file, or NULL. */
const struct frame *stack_source(const struct stack *stack);

bool frame_is_glibc(const struct frame *frame);

/* The function, or else module and offset. */
const char *frame_name(const struct frame *frame);

/* File and line, relative to the current directory if they are inside it; or else the module of a
 * function that has a name; or else "". */
const char *frame_location(const struct frame *frame);

/* The innermost few functions with their lines, as in "make:29 < make_list:44 < main:9". */
const char *stack_outline(const struct stack *stack);

#endif
