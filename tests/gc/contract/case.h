/* Cases of libgc's contract. They use its interface alone, and hold on libgc itself too. */
#ifndef GLEANER_TESTS_GC_CASE_H
#define GLEANER_TESTS_GC_CASE_H

#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

struct contract_case {
    const char *name;
    void (*body)(void);
};

/* One that is OURS promises more than libgc does. */
#define DEFINE_CASE(name, label)                                                       \
    static void name(void);                                                            \
    static const struct contract_case case_##name                                      \
        __attribute__((used, section("contract_cases"), aligned(16))) = {label, name}; \
    static void name(void)
#define CASE(name) DEFINE_CASE(name, #name)
#define OURS(name) DEFINE_CASE(name, "ours/" #name)

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

/* A stale word may keep any one block. So a case has many, and asks that most of them go. */
enum { MANY = 200, MOST = MANY - MANY / 10, FEW = MANY - MOST };

/* Each begins with a clean stack. The second collects twice. */
void collect_once(void);
void collect(void);

/* Makes so many bytes of garbage. */
void churn(size_t bytes);

/* Gives a new block, and counts it as watched until a cycle finds it lost. */
void *watched_block(void);
int count_watched(void);

#endif
