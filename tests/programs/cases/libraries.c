/* The loader and libc allocate too, and keep pointers in places of their own. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <gnu/libc-version.h>
#include <iconv.h>
#include <link.h>
#include <locale.h>
#include <malloc.h>
#include <pwd.h>
#include <regex.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include "../plugin.h"
#include "../support/leak.h"
#include "../support/system.h"

void *__libc_malloc(size_t size), *__libc_valloc(size_t size), *__libc_pvalloc(size_t size);
void *__libc_calloc(size_t count, size_t size), *__libc_memalign(size_t alignment, size_t size);
void *__libc_realloc(void *block, size_t size), __libc_free(void *block);

static const struct plugin *exports_of(void *library)
{
    const struct plugin *plugin = dlsym(library, "plugin_exports");
    CHECK(plugin);
    return plugin;
}

static const struct plugin *shared_plugin;

typedef void *(*allocator)(size_t size);

/* From libc's file, as code does that has a loader of its own. No preloaded library can hide it. */
static allocator malloc_of_glibc(void)
{
    Dl_info libc;
    struct stat status;
    CHECK(dladdr(gnu_get_libc_version(), &libc) && stat(libc.dli_fname, &status) == 0);
    const char *file = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE,
                            open(libc.dli_fname, O_RDONLY), 0);
    CHECK(file != MAP_FAILED);
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + ((const Elf64_Ehdr *)file)->e_shoff);
    const Elf64_Shdr *table = sections;
    while (table->sh_type != SHT_DYNSYM)
        table++;
    const Elf64_Sym *symbol = (const Elf64_Sym *)(file + table->sh_offset);
    while (strcmp(file + sections[table->sh_link].sh_offset + symbol->st_name, "malloc") != 0)
        symbol++;
    return (allocator)((uintptr_t)libc.dli_fbase + symbol->st_value);
}

CASE(blocks_of_glibc_are_freed_and_resized)
{
    const allocator allocate = malloc_of_glibc();
    for (size_t done = 0, round = 0; done < LEAK_MIB * MIB; round++) {
        const size_t size = (size_t)24 << round % 17;
        char *block = memset(allocate(size), 7, size);
        CHECK(malloc_usable_size(block) >= size);
        if (round % 2)
            CHECK((block = realloc(block, 2 * size)) && is_filled(block, 7, size));
        free(block);
        leak_bytes(size / 4);
        done += size;
    }
}

static void *allocate_page(void *allocate)
{
    return ((allocator)allocate)(PAGE);
}

/* In glibc's main heap, in the heap of another thread, and in a mapping of its own. */
CASE(blocks_of_glibc_are_roots)
{
    const allocator allocate = malloc_of_glibc();
    void *places[] = {allocate(PAGE), thread_join(thread_start(allocate_page, (void *)allocate)),
                      allocate(4 * MIB)};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        parcels_fill(places[i]);
    leak();
    for (size_t i = 0; i < COUNT_OF(places); i++)
        parcels_verify(places[i]);
}

/* Such a library looks in libc before it looks in a preloaded one. */
CASE(deepbind_library_frees_and_leaks)
{
    const struct plugin *plugin = exports_of(plugin_open(RTLD_DEEPBIND));
    for (size_t done = 0; done < LEAK_MIB * MIB; done += PAGE) {
        plugin->release(strdup("made by libc"));
        memset(plugin->allocate(PAGE), 0xee, PAGE);
    }
}

static int epoll;

static void leave_with_epoll(void *parcel)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.ptr = parcel};
    CHECK(shared_plugin->control_epoll(epoll, EPOLL_CTL_ADD, eventfd(1, 0), &event) == 0);
}

CASE(deepbind_library_leaves_pointers_with_the_kernel)
{
    shared_plugin = exports_of(plugin_open(RTLD_DEEPBIND));
    CHECK((epoll = epoll_create1(0)) >= 0);
    parcels_hand_over(leave_with_epoll);
    leak();
    for (int i = 0; i < PARCELS; i++) {
        struct epoll_event event;
        CHECK(epoll_wait(epoll, &event, 1, 0) == 1 && parcel_intact(event.data.ptr, HANDED_TAG));
    }
}

static void mix_and_leak(allocator allocate, void (*release)(void *))
{
    CHECK(allocate && release);
    for (size_t done = 0; done < LEAK_MIB * MIB; done += PAGE) {
        release(strdup("made by libc"));
        free(allocate(PAGE));
        memset(allocate(PAGE), 0xee, PAGE);
    }
}

/* As foreign function interfaces do. */
CASE(malloc_from_the_handle_of_libc)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    mix_and_leak(dlsym(libc, "malloc"), dlsym(libc, "free"));
}

/* This passes over a library that has no such version. */
CASE(malloc_by_its_version)
{
    mix_and_leak(dlvsym(RTLD_DEFAULT, "malloc", "GLIBC_2.2.5"),
                 dlvsym(RTLD_DEFAULT, "free", "GLIBC_2.2.5"));
}

CASE(malloc_by_its_second_names)
{
    const allocator by_size[] = {__libc_malloc, __libc_valloc, __libc_pvalloc};
    for (size_t i = 0; i < COUNT_OF(by_size); i++)
        free(by_size[i](PAGE));
    __libc_free(__libc_realloc(memalign(64, 1), PAGE));
    free(realloc(__libc_memalign(64, 1), PAGE));
    free(realloc(__libc_calloc(1, 1), PAGE));
    mix_and_leak(__libc_malloc, __libc_free);
}

CASE(library_in_another_namespace)
{
    Dl_info first;
    CHECK(dladdr(exports_of(plugin_open(0)), &first));
    void *library = dlmopen(LM_ID_NEWLM, first.dli_fname, RTLD_NOW);
    CHECK(library);
    const struct plugin *plugin = exports_of(library);
    parcels_fill(plugin->thread_slots());
    parcels_survive_in(plugin->slots);
    parcels_verify(plugin->thread_slots());
}

static void use_thread_slots(void)
{
    parcels_fill(shared_plugin->thread_slots());
    usleep(20000);
    parcels_verify(shared_plugin->thread_slots());
}

CASE(loaded_late_with_tls_on_many_threads)
{
    leak_bytes(64 * MIB);
    shared_plugin = exports_of(plugin_open(0));
    REPEAT_WHILE_LEAKING(use_thread_slots, use_thread_slots, use_thread_slots, use_thread_slots);
}

CASE(reloaded_with_roots_each_time)
{
    WHILE_LEAKING {
        void *library = plugin_open(0);
        shared_plugin = exports_of(library);
        parcels_fill(shared_plugin->slots);
        use_thread_slots();
        parcels_verify(shared_plugin->slots);
        CHECK(dlclose(library) == 0);
    }
}

static int leak_in_callback(struct dl_phdr_info *module, size_t size, void *slots)
{
    (void)module, (void)size;
    parcels_survive_in(slots);
    return 1;
}

CASE(while_the_loader_is_locked)
{
    static parcel_slot slots[PARCELS];
    CHECK(dl_iterate_phdr(leak_in_callback, (void *)slots) == 1);
}

CASE(state_of_the_loader)
{
    plugin_open(RTLD_GLOBAL);
    CHECK(!dlsym(RTLD_DEFAULT, "no_such_symbol"));
    leak();
    const char *error = dlerror();
    CHECK(error && strstr(error, "no_such_symbol"));
    Dl_info info;
    CHECK(dladdr(exports_of(RTLD_DEFAULT), &info) && strstr(info.dli_fname, "plugin.so"));
}

static void use_libc(iconv_t converter, const regex_t *pattern, FILE *stream)
{
    char latin[] = "\xe9", utf8[4] = "", *in = latin, *out = utf8;
    CHECK(iconv(converter, &in, &(size_t){1}, &out, &(size_t){3}) == 0);
    CHECK(strcmp(utf8, "\xc3\xa9") == 0 && regexec(pattern, "abbc", 0, NULL, 0) == 0);
    CHECK(fputs("text ", stream) >= 0 && localtime(&(time_t){0})->tm_hour == 3);
    const struct passwd *root = getpwuid(0);
    CHECK(root && strcmp(root->pw_name, "root") == 0);
}

CASE(state_of_libc)
{
    char *text;
    size_t length;
    regex_t pattern;
    CHECK(setenv("TZ", "ABC-3", 1) == 0 && regcomp(&pattern, "a(b|x)+c", REG_EXTENDED) == 0);
    setlocale(LC_ALL, "C.UTF-8");
    iconv_t converter = iconv_open("UTF-8", "ISO-8859-1");
    FILE *stream = open_memstream(&text, &length);
    CHECK(converter != (iconv_t)-1 && stream);
    use_libc(converter, &pattern, stream);
    leak();
    use_libc(converter, &pattern, stream);
    CHECK(fclose(stream) == 0 && strcmp(text, "text text ") == 0);
}

static void leak_at_exit(void)
{
    static parcel_slot slots[PARCELS];
    parcels_survive_in(slots);
    if (memory_verdict())
        _exit(EXIT_UNBOUNDED);
}

CASE(leak_in_an_exit_handler)
{
    CHECK(atexit(leak_at_exit) == 0);
}
