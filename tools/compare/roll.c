#include "roll.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "collection.h"
#include "common/processes.h"
#include "tree.h"

/* Reading a process's mappings holds up its page faults. So they are read at its second sighting,
 * its fourth and so on up to this one, which allows for an exec; and then only by the last call. */
enum { LAST_INSPECTED_SIGHTING = 64 };

struct member {
    size_t sightings;
    bool is_counted, was_there_at_last, lacks_library, has_libgc;
};

static GHashTable *members; /* by pid */
static char mapped_library[PATH_MAX];

void roll_open(const char *library)
{
    members = g_hash_table_new(NULL, NULL);
    if (!library || !realpath(library, mapped_library))
        *mapped_library = '\0';
}

/* A process whose mappings cannot be read is taken to have the library. */
static void inspect(struct member *member, pid_t pid)
{
    g_autofree char *mappings = processes_read(pid, "maps");
    member->is_counted = true;
    if (*mappings) {
        member->lacks_library = !strstr(mappings, mapped_library);
        member->has_libgc |= strstr(mappings, "/libgc.so") != NULL;
    }
}

void roll_call(bool is_last)
{
    g_autoptr(GArray) pids = tree_list();
    for (guint i = 0; i < pids->len; i++) {
        const pid_t pid = g_array_index(pids, pid_t, i);
        struct member *member = g_hash_table_lookup(members, GINT_TO_POINTER(pid));
        if (!member) {
            member = g_new0(struct member, 1);
            g_hash_table_insert(members, GINT_TO_POINTER(pid), member);
        }
        const size_t count = ++member->sightings;
        member->was_there_at_last = is_last;
        if (is_last || (count > 1 && count <= LAST_INSPECTED_SIGHTING && !(count & (count - 1))))
            inspect(member, pid);
    }
}

static void count_member(void *pid, void *value, void *data)
{
    const struct member *member = value;
    struct attendance *attendance = data;
    if (!member->is_counted)
        return;
    /* It may have been inspected before the loader had mapped the library. */
    const bool has_reported = collection_has_statistics(GPOINTER_TO_INT(pid));
    const bool is_served = has_reported || !member->lacks_library;
    attendance->uses_libgc |= member->has_libgc;
    attendance->unserved += !is_served;
    attendance->served += is_served;
    if (is_served && !has_reported) {
        attendance->silent++;
        attendance->silent_at_last += member->was_there_at_last;
    }
}

struct attendance roll_close(void)
{
    struct attendance attendance = {0};
    g_hash_table_foreach(members, count_member, &attendance);
    return attendance;
}
