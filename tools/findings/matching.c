#include "matching.h"

#include <fnmatch.h>
#include <string.h>

#include "common/words.h"

/* A stack does not say which allocation function made the block, so a rule may name any of
 * these. */
static const char *const allocators[] = {
    "malloc",         "calloc",        "realloc", "reallocarray", "memalign",
    "posix_memalign", "aligned_alloc", "valloc",  "pvalloc",      NULL};

/* `new[]` ends in a jump to `new`, which leaves no frame. */
static const char *const new_operators[] = {"_Znwm",
                                            "_Znam",
                                            "_ZnwmRKSt9nothrow_t",
                                            "_ZnamRKSt9nothrow_t",
                                            "_ZnwmSt11align_val_t",
                                            "_ZnamSt11align_val_t",
                                            "_ZnwmSt11align_val_tRKSt9nothrow_t",
                                            "_ZnamSt11align_val_tRKSt9nothrow_t",
                                            NULL};

static const char *const startup_functions[] = {"__libc_start_call_main", "__libc_start_main",
                                                "_start", NULL};

static bool fits(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, 0) == 0;
}

static bool fits_any(const char *pattern, const char *const *texts)
{
    while (*texts && !fits(pattern, *texts))
        texts++;
    return *texts != NULL;
}

static bool sanitizer_matches(const char *pattern, const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = stack->frames[i];
        const char *const names[] = {frame->function, frame->file, frame->module, frame->path};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            if (*names[j] && fits(pattern, names[j]))
                return true;
    }
    return false;
}

static bool fits_function(const char *pattern, const struct frame *frame)
{
    if (strcmp(pattern, "(below main)") == 0)
        return g_strv_contains(startup_functions, frame->function) ||
               (!*frame->function && frame_is_glibc(frame));
    if (!*frame->function)
        return fits(pattern, "???");
    return fits(pattern, frame->symbol) || fits(pattern, frame->function) ||
           (frame->inlined && strcmp(pattern, "UnknownInlinedFun") == 0);
}

static bool fits_frame(const struct step *step, const struct frame *frame)
{
    if (step->type == STEP_FUNCTION)
        return fits_function(step->pattern, frame);
    if (step->type == STEP_OBJECT)
        return fits(step->pattern, frame->path) || fits(step->pattern, frame->module);
    return (!step->line || step->line == frame->line) &&
           (fits(step->pattern, words_base(frame->file)) || fits(step->pattern, frame->file));
}

/* Valgrind's stacks begin with its own allocator, one call further in than ours. */
static bool fits_allocator(const struct step *step, const char *const *names)
{
    if (step->type == STEP_FUNCTION)
        return fits_any(step->pattern, names);
    if (step->type == STEP_OBJECT)
        return strstr(step->pattern, "vgpreload") ||
               fits(step->pattern, "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so");
    return fits(step->pattern, "vg_replace_malloc.c");
}

/* Matches steps to a stack as a wildcard pattern is matched to a string. Position 0 is the
 * allocator, and the frames follow. Frames after the last step do not matter. After a mismatch, the
 * latest "..." takes one more frame and matching resumes from there. */
static bool valgrind_matches(const GArray *steps, const char *const *names,
                             const struct frame *const *frames, size_t count)
{
    size_t next = 0, position = 0, retry_step = 0, retry_position = 0;
    while (next < steps->len) {
        const struct step *step = &g_array_index(steps, struct step, next++);
        if (step->type == STEP_ANY_FRAMES) {
            retry_step = next;
            retry_position = position;
            continue;
        }
        if (position > count)
            return false;
        if (position ? fits_frame(step, frames[position - 1]) : fits_allocator(step, names)) {
            position++;
            continue;
        }
        if (!retry_step)
            return false;
        next = retry_step;
        position = ++retry_position;
    }
    return true;
}

size_t stack_count_new(const struct stack *stack)
{
    size_t count = 0;
    while (count < stack->count && g_strv_contains(new_operators, stack->frames[count]->symbol))
        count++;
    return count;
}

bool rule_matches(const struct rule *rule, const struct stack *stack)
{
    if (rule->pattern)
        return sanitizer_matches(rule->pattern, stack);
    size_t skipped = stack_count_new(stack);
    return valgrind_matches(rule->steps, allocators, stack->frames, stack->count) ||
           (skipped && valgrind_matches(rule->steps, new_operators, stack->frames + skipped,
                                        stack->count - skipped));
}
