/* One case of each kind. These are also run many times over. */
#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "case.h"

CASE(none, "")
{
    free(make(100));
    kept = make(200);
}

CASE(simple, "direct 100/1")
{
    lose(100);
}

CASE(list, "direct 40/1 holding 360/9 in make_list")
{
    ESCAPE(make_list(10, NULL));
}

CASE(ring, "cycle 200/5 in make_list")
{
    ESCAPE(make_ring(5));
}

CASE(owner_freed, "direct 77/1 freeing in owner_freed")
{
    void *volatile *owner = make(24);
    owner[2] = make(77);
    free((void *)owner);
}

CASE(through_libc, "direct 100/1")
{
    char *text;
    REQUIRE(asprintf(&text, "%099d", 1) == 99);
}

static void *lose_on_thread(void *unused)
{
    lose(555);
    return unused;
}

/* libc keeps the finished thread's stack, stale pointer and all, for reuse. */
CASE(finished_thread, "direct 555/1 in lose_on_thread")
{
    join(start(lose_on_thread, NULL));
}

/* The dead frame that held the pointer is still there when the program exits. */
CASE(stale_frame, "direct 444/1")
{
    void *volatile copies[256];
    copies[0] = make(444);
    for (int i = 1; i < 256; i++)
        copies[i] = copies[0];
}

CASE(unloaded_library, "direct 333/1 in first_leak")
{
    void *plugin = dlopen("./first.so", RTLD_NOW);
    plugin_function(plugin, "first_leak")();
    dlclose(plugin);
}

static void lose_and_leave(void)
{
    lose(222);
    _exit(0);
}

CASE(child_exits_quickly, "direct 222/1")
{
    REQUIRE(in_child(lose_and_leave) == 0);
}

/* The parent's leak is reported once, and not again by each child. */
CASE(before_fork, "direct 111/1")
{
    lose(111);
    for (int i = 0; i < 3; i++)
        REQUIRE(in_child(move_on) == 0);
}

ENDING_CASE(killed_server, KILLED_BY(SIGTERM), "direct 666/1")
{
    lose(666);
    raise(SIGTERM);
}

CASE(held_in_arena, "")
{
    void *volatile *arena =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    arena[7] = make(100);
    kept = (void *)arena;
}

CASE(held_packed_and_tagged, "")
{
    static volatile struct __attribute__((packed)) {
        char kind;
        void *pointer;
    } record;
    record.pointer = make(100);
    ESCAPE(&record);
    kept = (void *)((uintptr_t)make(100) | (uintptr_t)0xfff9 << 48);
}

CASE(held_by_epoll, "")
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = make(100)};
    REQUIRE(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, eventfd(0, 0), &event) == 0);
}

CASE(closes_stderr, "direct 888/1")
{
    lose(888);
    fclose(stderr);
}
