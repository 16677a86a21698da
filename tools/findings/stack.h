/* Call stacks with names. Each distinct frame and stack is kept once, until the command exits, so
 * equal ones are equal pointers. */
#ifndef GLEANER_FINDINGS_STACK_H
#define GLEANER_FINDINGS_STACK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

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

bool frame_is_glibc(const struct frame *frame);

/* The function, or else module and offset. */
const char *frame_name(const struct frame *frame);

/* File and line, relative to the current directory if they are inside it; or else the module of a
 * function that has a name; or else "". */
const char *frame_location(const struct frame *frame);

/* The innermost few functions with their lines, as in "make:29 < make_list:44 < main:9". */
const char *stack_outline(const struct stack *stack);

#endif
