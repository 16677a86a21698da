#include "process/hooks.h"

#include "base/compiler.h"
#include "unwind/symbols.h"

/* Only a program that is linked with -rdynamic exports them. */
const char *exported_suppressions(void) __asm__("__lsan_default_suppressions")
    __attribute__((weak));
const char *exported_options(void) __asm__("__lsan_default_options") __attribute__((weak));
int exported_turned_off(void) __asm__("__lsan_is_turned_off") __attribute__((weak));

static struct {
    const char *suppressions, *options;
    int (*is_turned_off)(void);
} hooks;

static const char *text_from(const char *(*hook)(void))
{
    return hook ? hook() : NULL;
}

void hooks_find(void)
{
    struct wanted_function wanted[] = {
        {"__lsan_default_suppressions", (void *)exported_suppressions},
        {"__lsan_default_options", (void *)exported_options},
        {"__lsan_is_turned_off", (void *)exported_turned_off}};
    symbols_find_functions(wanted, COUNT_OF(wanted));
    hooks.suppressions = text_from(wanted[0].address);
    hooks.options = text_from(wanted[1].address);
    hooks.is_turned_off = wanted[2].address;
}

bool hooks_turn_off_leaks(void)
{
    return hooks.is_turned_off && hooks.is_turned_off();
}

void hooks_write(struct record *record)
{
    record_text(record, "suppressions", hooks.suppressions);
    record_text(record, "options", hooks.options);
}
