/* LeakSanitizer's interface. */
#include <dlfcn.h>

#include "case.h"

#define LSAN(name, ...) ((int (*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, "__lsan_" #name))

CASE(ignored_with_what_it_holds, "direct 80/1")
{
    LSAN(ignore_object, void *)(make_list(3, NULL)->payload);
    LSAN(ignore_object, void *)(NULL);
    LSAN(ignore_object, const void *)(&program);
    lose(80);
}

CASE(ignoring_ends_with_the_block, "direct 810000/10000")
{
    for (int i = 0; i < 20000; i++) /* the first slots that are freed are never used again */
        free(make(1));
    void *block = make(81);
    LSAN(ignore_object, void *)(block);
    free(block);
    for (int i = 0; i < 10000; i++)
        free(make(81));
    move_on();
    for (int i = 0; i < 10000; i++)
        lose(81);
}

static void *lose_82(void *unused)
{
    lose(82);
    return unused;
}

CASE(disabled_for_one_thread, "direct 82/1 in lose_82; direct 83/1")
{
    LSAN(disable, void)();
    LSAN(disable, void)();
    lose(1);
    LSAN(enable, void)();
    lose(2);
    join(start(lose_82, NULL));
    LSAN(enable, void)();
    lose(83);
}

CASE(root_regions, "direct 16/1 holding 85/1; direct 16/1")
{
    void **first = make(16), **second = make(16);
    first[1] = make(84);
    second[1] = make(85);
    LSAN(register_root_region, void *, size_t)(first, 16);
    LSAN(register_root_region, void *, size_t)(second, 16);
    LSAN(unregister_root_region, void *, size_t)(second, 16);
}

CASE(checked_early, "direct 86/1")
{
    lose(86);
    LSAN(do_leak_check, void)();
    lose(87);
    LSAN(do_leak_check, void)();
}

/* The leak is found twice, and reported once. */
CASE(checked_along_the_way, "direct 88/1; direct 89/1")
{
    int (*check)(void) = LSAN(do_recoverable_leak_check, void);
    kept = make(88);
    REQUIRE(check() == 0);
    kept = NULL;
    REQUIRE(check() == 1);
    lose(89);
}
