/* Loses nodes of GLib's lists, from a GLib that it may or may not be linked with. */
#include <dlfcn.h>

#include "lose.h"

int main(int argc, char **argv)
{
    void *glib = dlopen("libglib-2.0.so.0", RTLD_NOW | (argc > 2 ? RTLD_DEEPBIND : 0));
    CHECK(glib);
    void *(*prepend)(void *list, void *data) = dlsym(glib, "g_list_prepend");
    void (*free_list)(void *list) = dlsym(glib, "g_list_free");
    const char *(*glib_getenv)(const char *name) = dlsym(glib, "g_getenv");
    /* A node that stays would keep its whole slab. */
    void *kept = NULL;
    for (long count = count_in(argv); count--;) {
        prepend(NULL, NULL);
        if (count % 16 == 0)
            kept = prepend(kept, NULL);
    }
    free_list(kept);
    CHECK(!getenv("G_SLICE") && !glib_getenv("G_SLICE"));
    return 0;
}
