#include "symbols.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/words.h"
#include "debuginfo.h"

/* An open file holds descriptors and memory, and a test suite may run thousands of programs. */
enum { MOST_OPEN_FILES = 48 };

struct build {
    struct debuginfo *info; /* NULL while it is closed */
    GHashTable *addresses;  /* from an offset to an array of struct frame, without the module */
};

/* A module as the record at hand names it. */
struct mention {
    struct build *build;
    const char *name, *path;
    bool is_lost;
};

static GHashTable *builds;
static GQueue open_builds = G_QUEUE_INIT; /* the last used first */

static struct {
    int sender;
    GHashTable *mentions; /* by the address of the module */
    GPtrArray *notes;
} current;

static struct build *find_build(const struct module *module)
{
    if (!builds)
        builds = g_hash_table_new(NULL, NULL);
    /* The build id alone is not enough for a key. A stripped copy has the same id, so the path is
     * added. The id may be empty, so the file's inode and time are added. */
    struct stat status = {0};
    stat(module->path, &status);
    const char *key = words_format("%s %s %lu %ld.%ld", module->build_id, module->path,
                                   status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    struct build *build = g_hash_table_lookup(builds, key);
    if (!build) {
        build = g_new0(struct build, 1);
        build->addresses = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(builds, (char *)key, build);
    }
    return build;
}

static struct mention *find_mention(const struct module *module)
{
    struct mention *mention = g_hash_table_lookup(current.mentions, module);
    if (!mention) {
        char *resolved = realpath(module->path, NULL);
        mention = g_new0(struct mention, 1);
        mention->build = find_build(module);
        mention->name = words_keep(*module->name ? module->name : module->path);
        mention->path = words_keep(resolved ? resolved : module->path);
        /* Code such as the vDSO's has no file to look in. */
        mention->is_lost = *module->path != '/';
        g_hash_table_insert(current.mentions, (void *)module, mention);
        free(resolved);
    }
    return mention;
}

static struct debuginfo *open_module(const struct module *module)
{
    struct debuginfo *info = debuginfo_open(module->path, module->build_id);
    g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", current.sender, module->path);
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", current.sender);
    if (!info)
        info = debuginfo_open(inside, module->build_id);
    if (!info && *module->build_id)
        info = debuginfo_open(program, module->build_id);
    return info;
}

static bool make_ready(struct mention *mention, const struct module *module)
{
    struct build *build = mention->build;
    if (mention->is_lost)
        return false;
    if (!build->info)
        build->info = open_module(module);
    if (!build->info) {
        mention->is_lost = true;
        g_ptr_array_add(
            current.notes,
            (char *)words_format(
                "%s was replaced or removed, or cannot be read, so its frames lack names",
                module->path));
        return false;
    }
    g_queue_remove(&open_builds, build);
    g_queue_push_head(&open_builds, build);
    if (open_builds.length > MOST_OPEN_FILES) {
        struct build *oldest = g_queue_pop_tail(&open_builds);
        g_clear_pointer(&oldest->info, debuginfo_close);
    }
    return true;
}

/* Returns the frames at the offset of `bare`, and remembers them. Returns NULL if the module's file
 * cannot be opened. */
static GArray *look_up(struct mention *mention, const struct module *module, struct frame bare)
{
    const bool is_ready = make_ready(mention, module);
    if (!is_ready)
        return NULL;
    GArray *named = g_array_new(false, false, sizeof bare);
    debuginfo_describe(mention->build->info, bare, named);
    g_hash_table_insert(mention->build->addresses, GSIZE_TO_POINTER(bare.offset), named);
    return named;
}

static bool has_word(const char *name, const char *word)
{
    const char *start = strstr(name, word);
    return start && (start == name || start[-1] == '_') && !g_ascii_isalpha(start[strlen(word)]);
}

/* `frames` are those further in. glibc's functions have longer names inside than out. In
 * Valgrind, some allocators call memalign, and so have a frame of their own. */
static bool has_frame(const char *callee, const GPtrArray *frames)
{
    static const char *const relays[] = {"posix_memalign", "aligned_alloc", "valloc", NULL};
    if (!frames->len)
        return (g_strv_contains(allocator_symbols, callee) && !g_strv_contains(relays, callee)) ||
               g_strv_contains(releaser_symbols, callee);
    const struct frame *inner = frames->pdata[frames->len - 1];
    if (frame_is_glibc(inner))
        return has_word(inner->symbol, callee) || has_word(inner->function, callee);
    return !*inner->function || symbol_readable(callee) == symbol_readable(inner->symbol);
}

static void name_address(const struct module *module, uint64_t offset, GPtrArray *frames)
{
    struct mention *mention = find_mention(module);
    const char *unknown = words_intern("");
    const struct frame bare = {
        .function = unknown, .symbol = unknown, .file = unknown, .offset = offset};
    GArray *named = g_hash_table_lookup(mention->build->addresses, GSIZE_TO_POINTER(offset));
    if (!named)
        named = look_up(mention, module, bare);
    for (guint i = 0; i < (named ? named->len : 1); i++) {
        struct frame frame = named ? g_array_index(named, struct frame, i) : bare;
        frame.module = mention->name;
        frame.path = mention->path;
        if (frame.vanished && strcmp(frame.vanished, SIGNAL_RETURN) != 0 &&
            (frame_is_glibc(&frame) || has_frame(frame.vanished, frames)))
            frame.vanished = NULL;
        g_ptr_array_add(frames, (void *)frame_keep(&frame));
    }
}

static const char *name_variable(const struct module *module, uint64_t offset, bool is_thread_local)
{
    struct mention *mention = find_mention(module);
    return make_ready(mention, module)
               ? debuginfo_name_variable(mention->build->info, offset, is_thread_local)
               : NULL;
}

const char *symbols_parse_record(struct record *record, const GString *text, int sender)
{
    current.sender = sender;
    current.mentions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    current.notes = g_ptr_array_new();
    const char *problem =
        record_parse(record, text->str, text->len, &(struct namer){name_address, name_variable});
    for (guint i = 0; !problem && i < current.notes->len; i++)
        process_note(record->process, current.notes->pdata[i]);
    g_hash_table_unref(current.mentions);
    g_ptr_array_unref(current.notes);
    return problem;
}
