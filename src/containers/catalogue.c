#include "containers/catalogue.h"

#include <string.h>

size_t catalogue_number(struct catalogue *catalogue, uintptr_t key, size_t item_bytes,
                        size_t most_items)
{
    uintptr_t *number = map_find(&catalogue->numbers, key);
    if (number)
        return *number;
    const size_t used = catalogue->count * item_bytes;
    if (!table_reserve(&catalogue->items, used + item_bytes, most_items * item_bytes) ||
        !(number = map_insert(&catalogue->numbers, key)))
        return 0;
    memset((char *)catalogue->items.base + used, 0, item_bytes);
    return *number = ++catalogue->count;
}

void catalogue_clear(struct catalogue *catalogue)
{
    table_shrink(&catalogue->items, 0);
    map_clear(&catalogue->numbers);
    catalogue->count = 0;
}
