/* A program that is written for libgc. It makes 64 MiB of garbage, collects five times, and tells
 * on standard error how many collections its own callback saw. The tests compile it in several
 * ways. */
#include <gc/gc.h>
#include <stdio.h>
#include <string.h>

enum { BLOCKS = 1024, BLOCK_BYTES = 64 << 10, COLLECTIONS = 5 };

static int collections;

static void on_event(GC_EventType event)
{
    collections += event == GC_EVENT_MARK_END;
}

int main(void)
{
    if (GC_get_on_collection_event())
        return 1;
    GC_set_on_collection_event(on_event);
    GC_INIT();
    for (int i = 0; i < BLOCKS; i++)
        memset(GC_MALLOC_ATOMIC(BLOCK_BYTES), 1, BLOCK_BYTES);
    for (int i = 0; i < COLLECTIONS; i++)
        GC_gcollect();
    fprintf(stderr, "%d\n", collections);
    puts("done");
    return GC_get_on_collection_event() != on_event;
}
