#include "matching.h"

#include <fnmatch.h>
#include <string.h>

#include "common/words.h"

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

/* Valgrind refuses clone3, so that glibc starts its threads in another way. */
static const char *const clone_functions[] = {"clone", "__clone", "clone3", "__clone3", NULL};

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
        const char *vanished = stack_vanished_before(stack, i);
        const char *const names[] = {frame->function, frame->file, frame->module, frame->path,
                                     vanished ? symbol_readable(vanished) : ""};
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
    if (fits(pattern, frame->symbol) || fits(pattern, frame->function))
        return true;
    return frame->inlined &&
           (symbol_is_mangled(pattern) ? functions_agree(symbol_readable(pattern), frame->function)
                                       : strcmp(pattern, "UnknownInlinedFun") == 0);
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

/* Valgrind's allocator may call itself, as posix_memalign does memalign. */
static bool names_allocator(const struct step *step, const char *const *names)
{
    if (step->type == STEP_FUNCTION)
        return g_strv_contains(names, step->pattern);
    return strstr(step->pattern, step->type == STEP_OBJECT ? "vgpreload" : "vg_replace_malloc");
}

/* glibc's last two frames of a thread have names only with its debug files. */
static bool fits_position(const struct step *step, const struct stack *stack, size_t position)
{
    const struct frame *frame = stack->frames[position];
    if (fits_frame(step, frame))
        return true;
    if (step->type != STEP_FUNCTION || position < stack->shown || stack_is_of_main_thread(stack))
        return false;
    return position + 1 == stack->count ? fits_any(step->pattern, clone_functions)
                                        : !*frame->function && fits(step->pattern, "start_thread");
}

static bool fits_vanished(const struct step *step, const char *symbol)
{
    if (step->type == STEP_OBJECT && strcmp(symbol, SIGNAL_RETURN) == 0)
        return strstr(step->pattern, "libc") || strstr(step->pattern, "libpthread") ||
               fits(step->pattern, "/lib/libc.so.6");
    return step->type == STEP_FUNCTION &&
           (fits(step->pattern, symbol) || fits(step->pattern, symbol_readable(symbol)));
}

/* How the steps so far may stand to one frame. A function that it called and that has vanished
 * leaves a gap, which can have held any frames that end in that function. */
enum { BEFORE_GAP = 1, IN_GAP = 2, AFTER_GAP = 4 };

static void take_step(const struct step *step, const struct stack *stack, const uint8_t *now,
                      uint8_t *next)
{
    bool has_passed = false;
    for (size_t position = 0; position <= stack->count; position++) {
        const bool is_outside = now[position] & (BEFORE_GAP | AFTER_GAP);
        if (step->type == STEP_ANY_FRAMES) {
            next[position] |= now[position] | (has_passed ? BEFORE_GAP : 0);
            has_passed = has_passed || is_outside;
            continue;
        }
        if (is_outside && position < stack->count && fits_position(step, stack, position)) {
            next[position + 1] |= BEFORE_GAP;
            next[position + 1 + stack_has_fortification(stack, position + 1)] |= BEFORE_GAP;
        }
        const char *vanished =
            now[position] & (BEFORE_GAP | IN_GAP) ? stack_vanished_before(stack, position) : NULL;
        if (vanished)
            next[position] |= IN_GAP | (fits_vanished(step, vanished) ? AFTER_GAP : 0);
    }
}

/* Follows all the ways in which the steps may match at once. The allocator comes before the frame
 * at `first`, and frames after the last step do not matter. */
static bool valgrind_matches(const GArray *steps, const char *const *names,
                             const struct stack *stack, size_t first)
{
    const size_t positions = stack->count + 1;
    uint8_t *now = memset(g_alloca(2 * positions), 0, 2 * positions), *next = now + positions;
    bool is_before_allocator = true, is_just_after = false;
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = &g_array_index(steps, struct step, i);
        const bool is_any = step->type == STEP_ANY_FRAMES;
        if (is_any && is_before_allocator)
            now[first] |= BEFORE_GAP;
        memset(next, 0, positions);
        take_step(step, stack, now, next);
        is_just_after = !is_any && ((is_before_allocator && fits_allocator(step, names)) ||
                                    (is_just_after && names_allocator(step, names)));
        is_before_allocator = is_before_allocator && is_any;
        next[first] |= is_just_after ? BEFORE_GAP : 0;
        uint8_t *spent = now;
        now = next;
        next = spent;
    }
    for (size_t position = 0; position < positions; position++)
        if (now[position] & (BEFORE_GAP | AFTER_GAP))
            return true;
    return false;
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
    if (rule->targets == 1U << TARGET_FREE)
        return valgrind_matches(rule->steps, releaser_symbols, stack, 0);
    /* A stack does not say which allocation function made the block, so a rule may name any. */
    const size_t skipped = stack_count_new(stack);
    return valgrind_matches(rule->steps, allocator_symbols, stack, 0) ||
           (skipped && valgrind_matches(rule->steps, new_operators, stack, skipped));
}
