/* The lost-object race, step by step. The only pointer to a white block moves from a grey block,
 * which the marker has yet to scan, into a black one, which it will not scan again unless the
 * barrier tells it to:
 *
 *     root -> holder -> source -> victim        root -> holder -> source
 *             black     grey      white                    \----> victim */
#include <stdio.h>
#include <unistd.h>

#include "../support/stepper.h"

#include "os/memory.h"
#include "os/syscall.h"
#include "os/userfault.h"
#include "syscalls/request.h"

static void *root;
static struct handle holder, source, victim;
static struct handle destination; /* the holder's last word */

/* It ends inside the last of the slices in which it is scanned. */
#define LARGE_HOLDER (2 * MIB + KIB)

static size_t holder_bytes = 24;
static void (*copy_pointer)(void);

/* Ways to copy the source's first word to the destination. */

static void by_store(void)
{
    store(destination, victim);
}

/* A file, since pointers that pass through a pipe are roots meanwhile. */
static int file_holding_pointer(void)
{
    const int file = memfd_create("pointer", 0);
    CHECK_EQUAL(pwrite(file, reveal(source), sizeof root, 0), sizeof root);
    return file;
}

/* Nothing is interposed here, so libc's call meets the trap. */
static NOINLINE void by_bare_call(void)
{
    CHECK_EQUAL(pread(file_holding_pointer(), reveal(destination), sizeof root, 0), sizeof root);
}

static NOINLINE void by_wrapped_call(void)
{
    const struct system_call *call =
        SYSTEM_CALL(SYS_pread64, file_holding_pointer(), reveal(destination), sizeof root);
    CHECK_EQUAL(calls_make_raw(current_thread, call, NULL, NULL), sizeof root);
}

static NOINLINE void into_a_new_mapping(void)
{
    void *page = (void *)align_down((uintptr_t)reveal(destination), PAGE_BYTES);
    CHECK(mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
               -1, 0) == page);
    by_store();
}

static int barrier_descriptor(void)
{
    for (int descriptor = 0;; descriptor++) {
        char path[32], target[64] = {0};
        CHECK(descriptor < 1024);
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "[userfaultfd]"))
            return descriptor;
    }
}

/* Behind the barrier's back: with mprotect the page is opened first, so that no fault comes, and a
 * system call's pin is forgotten. With uffd it is protected anew, so that the kernel forgets. */
static NOINLINE void copy_unseen(void)
{
    const struct range page = range_pages(range_at((uintptr_t)reveal(destination), 1));
    if (barrier == BARRIER_MPROTECT) {
        CHECK(os_protect(page, PROT_READ | PROT_WRITE));
        copy_pointer();
        bitmap_claim(clean_pages, heap_pages(page).first);
    } else {
        copy_pointer();
        CHECK(userfault_protect(&(struct userfault){.descriptor = barrier_descriptor()}, page));
    }
}

#define CHECK_COLOURS(of_holder, of_source, of_victim)                                     \
    (CHECK_EQUAL(colour_of(holder), of_holder), CHECK_EQUAL(colour_of(source), of_source), \
     CHECK_EQUAL(colour_of(victim), of_victim))

/* The sizes differ so that the blocks share no page: only the one store can dirty the holder's. */
static void blacken_holder(const char *settings)
{
    start_collector(settings);
    holder = new_block(holder_bytes);
    source = new_block(100);
    victim = new_block(200);
    destination = offset_by(holder, (ptrdiff_t)(holder_bytes - sizeof root));
    store(hide(&root), holder);
    store(offset_by(destination, -(ptrdiff_t)sizeof root), source);
    store(source, victim);

    STEP(BEGIN);
    CHECK_COLOURS(WHITE, WHITE, WHITE);
    STEP(SHADE_ROOTS);
    CHECK_COLOURS(GREY, WHITE, WHITE);
    while (colour_of(source) == WHITE) /* a large holder takes several steps */
        STEP(BLACKEN_ONE);
    CHECK_COLOURS(BLACK, GREY, WHITE);
    CHECK(is_clean(destination));
}

static void race(const char *settings, void (*copy)(void))
{
    blacken_holder(settings);
    copy();
    store(source, NOTHING);
    STEP(BLACKEN_ALL);
    CHECK_COLOURS(BLACK, BLACK, WHITE);
}

static void lost_without_barrier(void)
{
    race("", copy_unseen);
    STEP(PRECLEAN);
    STEP(FINISH);
    CHECK_COLOURS(BLACK, BLACK, WHITE);
    STEP(END);
    CHECK(is_allocated(holder) && is_allocated(source) && !is_allocated(victim));
}

static void end_with_all_kept(void)
{
    STEP(FINISH);
    CHECK_COLOURS(BLACK, BLACK, BLACK);
    CHECK_EQUAL(STEP(END)->record.reclaimed_bytes, 0);
    CHECK(is_allocated(victim));
}

static void found_in_the_pause(void)
{
    race("", copy_pointer);
    end_with_all_kept();
}

static void found_by_precleaning(void)
{
    race("", copy_pointer);
    CHECK(STEP(PRECLEAN)->dirty_pages > 0);
    CHECK_COLOURS(BLACK, BLACK, GREY);
    CHECK(is_clean(destination));
    CHECK_EQUAL(STEP(PRECLEAN)->dirty_pages, 0);
    end_with_all_kept();
}

static void dirty_and_clean_then_copy(void)
{
    store(destination, NOTHING);
    CHECK_EQUAL(STEP(PRECLEAN)->dirty_pages, 1);
    copy_pointer();
}

static void found_on_a_precleaned_page(void)
{
    race("", dirty_and_clean_then_copy);
    end_with_all_kept();
}

static void verify_without_barrier(void)
{
    race("verify=1", copy_unseen);
    STEP(FINISH);
}

static void verify_notices_the_loss(void)
{
    CHECK(aborts_saying(verify_without_barrier, "is reachable but white"));
}

static void verify_accepts_the_barrier(void)
{
    race("verify=1", copy_pointer);
    end_with_all_kept();
}

/* The collector's own calls are exempt from the trap. */
static void unpinned_call_fails(void)
{
    blacken_holder("");
    CHECK_EQUAL(os_syscall(SYS_pread64, file_holding_pointer(), reveal(destination), sizeof root),
                -EFAULT);
}

static void test_race(const char *how, void (*copy)(void), size_t bytes)
{
    static const struct {
        void (*body)(void);
        const char *outcome;
    } endings[] = {
        {lost_without_barrier, "lost with the barrier off"},
        {found_in_the_pause, "kept by the pause"},
        {found_by_precleaning, "kept by precleaning"},
        {found_on_a_precleaned_page, "kept when the page was precleaned before"},
    };
    copy_pointer = copy;
    holder_bytes = bytes;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char name[128];
        snprintf(name, sizeof name, "moved %s, %s", how, endings[i].outcome);
        test_concurrent(endings[i].body, name);
    }
}

static NOINLINE void protect_neighbours_of(struct handle place)
{
    const struct range page = range_pages(range_at((uintptr_t)reveal(place), 1));
    const size_t number = heap_pages(page).first;
    struct window window = {.first_page = align_down(number, WINDOW_PAGES)};
    for (size_t neighbour = number - 1; neighbour <= number + 1; neighbour += 2) {
        barrier_open(page_range((struct run){neighbour, neighbour + 1}));
        bitmap_claim(window.pages, neighbour - window.first_page);
    }
    barrier_protect(&window);
}

/* One request may cover both, and the page between. */
static void write_between_two_pages_that_are_protected(void)
{
    holder_bytes = 3 * PAGE_BYTES + 32 * KIB;
    blacken_holder("");
    const struct handle middle = offset_by(holder, PAGE_BYTES);
    CHECK(is_clean(middle));
    store(middle, victim);
    store(source, NOTHING);
    protect_neighbours_of(middle);
    CHECK(is_clean(holder) && is_clean(offset_by(middle, PAGE_BYTES)));
    STEP(FINISH);
    STEP(END);
    CHECK(is_allocated(victim));
}

int main(void)
{
    test_race("by a store", by_store, 24);
    test_concurrent(verify_notices_the_loss, "verify aborts when the block would be lost");
    test_concurrent(verify_accepts_the_barrier, "verify is silent when it is kept");
    test_race("to the far end of a large block", by_store, LARGE_HOLDER);
    test_race("by a bare system call", by_bare_call, 24);
    test_race("by a wrapped system call", by_wrapped_call, 24);
    copy_pointer = into_a_new_mapping;
    holder_bytes = LARGE_HOLDER;
    test_concurrent(found_in_the_pause, "moved to a page that was mapped anew, kept by the pause");
    holder_bytes = 24;
    test(unpinned_call_fails, "mprotect: without its pin the same call fails with EFAULT");
    test_concurrent(write_between_two_pages_that_are_protected,
                    "protecting its neighbours does not hide a write to a page");
    return tests_done();
}
