/* What the watch of large roots lets a pause skip. Nothing is interposed, so it sees no mmap. */
#include <string.h>
#include <sys/mman.h>

#include "../support/kernel.h"
#include "../support/tap.h"

#include "containers/arena.h"
#include "roots/watch.h"

enum { PAGES = 32, WORD = sizeof(uintptr_t) };

static char *memory;
static size_t wanted_offset;
static bool is_found;

static void look_for_word(struct range visited, void *unused)
{
    (void)unused;
    const uintptr_t word = (uintptr_t)memory + wanted_offset;
    is_found |= visited.start <= word && word + WORD <= visited.end;
}

/* Whether a pass over the root that begins at `start` visits the whole word at `offset`. */
static bool visits(enum watch_pass pass, size_t start, size_t offset)
{
    const struct range root = {(uintptr_t)memory + start, (uintptr_t)memory + PAGES * PAGE_BYTES};
    wanted_offset = offset;
    is_found = false;
    watch_visit(root, pass, look_for_word, NULL);
    return is_found;
}

static char *map_filled(char *place, size_t pages)
{
    char *mapped = mmap(place, pages * PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
    CHECK(mapped != MAP_FAILED);
    return memset(mapped, 1, pages * PAGE_BYTES);
}

static void start(void)
{
    arena_init();
    if (!kernel_has_uffd())
        skip("the kernel has no asynchronous write protection");
    watch_start();
    CHECK(watch_has_started());
    memory = map_filled(NULL, PAGES);
    watch_note_private(range_at((uintptr_t)memory, PAGES * PAGE_BYTES));
}

static void skips_unchanged_pages(void)
{
    start();
    CHECK(visits(WATCH_ALL, 0, 5 * PAGE_BYTES));
    CHECK(!visits(WATCH_STOPPED, 0, 5 * PAGE_BYTES));
}

static void visits_a_change_until_it_is_protected_again(void)
{
    start();
    CHECK(visits(WATCH_ALL, 0, 0));
    memory[5 * PAGE_BYTES + 100] = 2;
    CHECK(visits(WATCH_STOPPED, 0, 5 * PAGE_BYTES + 100));
    CHECK(visits(WATCH_STOPPED, 0, 5 * PAGE_BYTES - 3));
    CHECK(visits(WATCH_STOPPED, 0, 6 * PAGE_BYTES - 3));
    CHECK(visits(WATCH_REVISIT, 0, 5 * PAGE_BYTES + 100));
    CHECK(!visits(WATCH_STOPPED, 0, 5 * PAGE_BYTES + 100));
}

/* As when the break shrinks and grows, or libc gives a dead thread's addresses to a new one. */
static void visits_what_was_mapped_anew(void)
{
    start();
    CHECK(visits(WATCH_ALL, 0, 0));
    map_filled(memory + 5 * PAGE_BYTES, 2);
    CHECK(visits(WATCH_STOPPED, 0, 6 * PAGE_BYTES));
}

/* As when a leak check leaves the main stack out, up to the middle of a page, until the pause. */
static void visits_the_rest_of_a_page_that_was_cut(void)
{
    start();
    CHECK(visits(WATCH_ALL, 5 * PAGE_BYTES + 800, 6 * PAGE_BYTES - 3));
    CHECK(visits(WATCH_STOPPED, 0, 5 * PAGE_BYTES + 400));
}

int main(void)
{
    test(skips_unchanged_pages, "a page that has not changed is skipped");
    test(visits_a_change_until_it_is_protected_again, "a change is visited, with the page's edges");
    test(visits_what_was_mapped_anew, "a part that was mapped anew unseen is visited");
    test(visits_the_rest_of_a_page_that_was_cut,
         "a page that was visited in part is visited again");
    return tests_done();
}
