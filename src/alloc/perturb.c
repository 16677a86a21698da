#include "alloc/perturb.h"

#include <string.h>

#include "binding/binding.h"
#include "heap/ceded.h"
#include "options/environment.h"

/* glibc unmaps a larger block, and writes nothing to it. */
#define LARGEST_FILLED_WHEN_FREED (128 * KIB)

_Atomic uint8_t perturb_byte;

/* As glibc reads it: in C's notation, up to the first other character. */
void perturb_init(void)
{
    static const char digits[] = "0123456789abcdef";
    const char *text = environment_find("MALLOC_PERTURB_");
    if (!text)
        return;
    const unsigned base = text[0] != '0' ? 10 : (text[1] | ' ') == 'x' ? 16 : 8;
    unsigned number = 0;
    for (text += base == 16 ? 2 : 0; *text >= '0' && number <= UINT8_MAX; text++) {
        const char *digit = strchr(digits, *text | ' ');
        if (!digit || digit >= digits + base)
            break;
        number = base * number + (unsigned)(digit - digits);
    }
    if (number <= UINT8_MAX)
        perturb_set((uint8_t)number);
}

void perturb_set(uint8_t byte)
{
    if (byte != perturb_byte && !binding_rival())
        perturb_byte = byte;
}

void perturb_new(struct range bytes)
{
    const uint8_t byte = perturb_byte;
    if (byte && !range_is_empty(bytes))
        memset((void *)bytes.start, (uint8_t)~byte, range_size(bytes));
}

void perturb_freed(struct range bytes)
{
    const uint8_t byte = perturb_byte;
    if (byte && !range_is_empty(bytes) && range_size(bytes) <= LARGEST_FILLED_WHEN_FREED &&
        !ceded_any(bytes))
        memset((void *)bytes.start, byte, range_size(bytes));
}
