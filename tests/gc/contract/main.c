/* Usage: contract [CASE]. Without one it lists them. */
#include <stdio.h>

#include "case.h"

extern const struct contract_case __start_contract_cases[], __stop_contract_cases[];

_Noreturn void fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    _Exit(EXIT_FAILURE);
}

static NOINLINE void wipe_stack(void)
{
    char frames[32 * 1024];
    explicit_bzero(frames, sizeof frames);
}

void collect_once(void)
{
    wipe_stack();
    GC_gcollect();
}

void collect(void)
{
    collect_once();
    collect_once();
}

void churn(size_t bytes)
{
    enum { SIZE = 40 };
    for (size_t done = 0; done < bytes; done += SIZE)
        memset(GC_malloc(SIZE), 1, SIZE);
}

static GC_hidden_pointer watched[MANY];
static int watched_count;

void *watched_block(void)
{
    CHECK(watched_count < MANY);
    void *block = GC_malloc(72);
    GC_hidden_pointer *link = &watched[watched_count++];
    *link = GC_HIDE_POINTER(block);
    CHECK(GC_general_register_disappearing_link((void **)link, block) == GC_SUCCESS);
    return block;
}

int count_watched(void)
{
    int count = 0;
    for (int i = 0; i < watched_count; i++)
        count += watched[i] != 0;
    return count;
}

int main(int argc, char **argv)
{
    for (const struct contract_case *one = __start_contract_cases; one < __stop_contract_cases;
         one++) {
        if (argc == 1) {
            puts(one->name);
        } else if (strcmp(argv[1], one->name) == 0) {
            GC_INIT();
            one->body();
            return EXIT_SUCCESS;
        }
    }
    return argc == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
