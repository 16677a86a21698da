/* Programs whose memory grows in a known way: see expected.tsv. Usage: grows CASE
 * Each keeps 32 MiB in `catalogue` from the start, and prints its pid. For each line of input it
 * then grows by 40 MiB, among much short-lived traffic, and prints "grown". It ends with its input.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { MIB = 1 << 20, RECORD_BYTES = 256, RECORDS_A_STEP = 40 * MIB / RECORD_BYTES };
enum { CATALOGUE_RECORDS = 32 * MIB / RECORD_BYTES, SESSIONS = 4096 };

struct record {
    struct record *next, *previous;
    char text[RECORD_BYTES - 2 * sizeof(void *)];
};

static NOINLINE void *checked_malloc(size_t size)
{
    void *block = calloc(1, size);
    if (!block)
        abort();
    return block;
}

static NOINLINE void push(struct record **list)
{
    struct record *record = checked_malloc(sizeof *record);
    record->next = *list;
    *list = record;
}

static struct record *catalogue;

static NOINLINE void load_catalogue(void)
{
    push(&catalogue);
    ESCAPE(&catalogue);
}

static NOINLINE void parse_request(void)
{
    for (int i = 0; i < 4; i++) {
        void *scratch = checked_malloc(RECORD_BYTES);
        ESCAPE(scratch);
        free(scratch);
    }
}

static struct record *history;

static NOINLINE void remember_request(void)
{
    push(&history);
    ESCAPE(&history);
}

/* The table is made in one place, and filled from another. */
static struct {
    int port;
    struct record **sessions;
} server;

static NOINLINE void open_session(void)
{
    static unsigned count;
    push(&server.sessions[count++ % SESSIONS]);
    ESCAPE(&server);
}

static _Thread_local struct record *undo_log;

static NOINLINE void log_change(void)
{
    push(&undo_log);
    ESCAPE(&undo_log);
}

static NOINLINE void format_reply(void)
{
    struct record *reply = NULL;
    push(&reply);
    ESCAPE(reply);
}

static NOINLINE void keep_and_lose(void)
{
    static unsigned turn;
    (turn++ % 4 ? remember_request : format_reply)();
    ESCAPE(&turn);
}

static void do_nothing(void)
{
}

static struct record ring = {.next = &ring, .previous = &ring};

static NOINLINE void join_ring(void)
{
    struct record *record = checked_malloc(sizeof *record);
    *record = (struct record){.next = ring.next, .previous = &ring};
    ring.next = ring.next->previous = record;
    ESCAPE(&ring);
}

static NOINLINE void lose_ring(void)
{
    struct record *one = checked_malloc(RECORD_BYTES / 2),
                  *other = checked_malloc(RECORD_BYTES / 2);
    one->next = other;
    other->next = one;
    ESCAPE(one);
}

/* Every block is replaced in each step, and yet nothing grows. */
static NOINLINE void refresh_cache(void)
{
    static struct record *cache[CATALOGUE_RECORDS];
    static size_t next;
    free(cache[next]);
    cache[next] = checked_malloc(RECORD_BYTES);
    next = (next + 1) % CATALOGUE_RECORDS;
    ESCAPE(cache);
}

static char *journal;

static NOINLINE void extend_journal(void)
{
    static size_t length;
    char *longer = realloc(journal, length += RECORD_BYTES);
    if (!longer)
        abort();
    journal = longer;
    journal[length - 1] = 1;
    ESCAPE(&journal);
}

enum { RECORDS_A_THREAD = 256 };

static NOINLINE void *work_briefly(void *unused)
{
    for (int i = 0; i < RECORDS_A_THREAD; i++)
        push(&history);
    return unused;
}

/* Each allocates less than there is between two samples. */
static void hire_for_a_while(void)
{
    static unsigned turn;
    pthread_t thread;
    if (turn++ % RECORDS_A_THREAD == 0 &&
        (pthread_create(&thread, NULL, work_briefly, NULL) != 0 || pthread_join(thread, NULL) != 0))
        abort();
}

static struct record **in_a_frame, **in_a_mapping;

static NOINLINE void keep_in_frame(void)
{
    push(in_a_frame);
    ESCAPE(in_a_frame);
}

static NOINLINE void keep_in_mapping(void)
{
    if (!in_a_mapping)
        in_a_mapping = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    push(in_a_mapping);
    ESCAPE(in_a_mapping);
}

/* The loader allocates the thread-local variables of a module that is opened late. */
static NOINLINE void keep_in_plugin(void)
{
    static struct record **(*list)(void);
    if (!list)
        list =
            (struct record * *(*)(void)) dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "plugin_list");
    push(list());
    ESCAPE(list);
}

static const struct {
    const char *name;
    void (*grow)(void);
} cases[] = {
    {"global_list", remember_request},
    {"table_in_a_struct", open_session},
    {"thread_local", log_change},
    {"lost", format_reply},
    {"lost_and_kept", keep_and_lose},
    {"steady", do_nothing},
    {"ring", join_ring},
    {"lost_rings", lose_ring},
    {"turnover", refresh_cache},
    {"realloc", extend_journal},
    {"ended_threads", hire_for_a_while},
    {"stack", keep_in_frame},
    {"mapping", keep_in_mapping},
    {"plugin", keep_in_plugin},
};

int main(int argc, char **argv)
{
    void (*grow)(void) = NULL;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            grow = cases[i].grow;
    if (!grow) {
        fputs("usage: grows CASE\n", stderr);
        return 2;
    }

    struct record *list = NULL;
    in_a_frame = &list;
    server.sessions = checked_malloc(SESSIONS * sizeof(void *));
    for (int i = 0; i < CATALOGUE_RECORDS; i++)
        load_catalogue();
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin); puts("grown")) {
        for (int i = 0; i < RECORDS_A_STEP; i++) {
            parse_request();
            grow();
        }
    }
    in_a_frame = NULL;
    return 0;
}
