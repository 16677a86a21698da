#include "sites/debug_file.h"

#include <limits.h>
#include <string.h>

#include "base/compiler.h"

#define DEBUG_ROOT "/usr/lib/debug"

static bool has_build_id(const struct image *image, const char *wanted)
{
    struct range id = {0};
    for (size_t i = 0; i < image->section_count && !id.start; i++)
        if (image->sections[i].sh_type == SHT_NOTE)
            id = module_build_id_in(image_contents(image, &image->sections[i]),
                                    image->sections[i].sh_addralign);
    struct text found = TEXT(BUILD_ID_TEXT_BYTES);
    depot_spell_build_id(id, &found);
    return strcmp(found.bytes, wanted) == 0;
}

static bool open_for(const struct depot_module *module, const char *path, struct image *image)
{
    if (image_open(image, path) && has_build_id(image, module->build_id))
        return true;
    image_close(image);
    return false;
}

static bool open_by_build_id(const struct depot_module *module, struct image *image)
{
    if (!*module->build_id)
        return false;
    struct text path = TEXT(BUILD_ID_TEXT_BYTES + 64);
    text_add(&path, DEBUG_ROOT "/.build-id/");
    text_add_bytes(&path, module->build_id, 2);
    text_add(&path, "/");
    text_add(&path, module->build_id + 2);
    text_add(&path, ".debug");
    return open_for(module, path.bytes, image);
}

/* `link` begins with a file's name, which is looked for where debuggers look. */
static bool open_by_link(const struct depot_module *module, struct range link, struct image *image)
{
    static const struct {
        const char *before, *after; /* the module's directory */
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    const char *name = (const char *)link.start, *slash = strrchr(module->path, '/');
    if (!slash || range_is_empty(link) || !memchr(name, '\0', range_size(link)))
        return false;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct text path = TEXT(PATH_MAX);
        text_add(&path, places[i].before);
        text_add_bytes(&path, module->path, (size_t)(slash + 1 - module->path));
        text_add(&path, places[i].after);
        text_add(&path, name);
        if (strcmp(path.bytes, module->path) != 0 && open_for(module, path.bytes, image))
            return true;
    }
    return false;
}

void debug_file_visit(const struct depot_module *module, image_visitor visit, void *data)
{
    struct image own, separate;
    struct range link = {0};
    if (open_for(module, module->path, &own)) {
        visit(&own, data);
        link = image_contents(&own, image_section_named(&own, ".gnu_debuglink"));
    }
    if (open_by_build_id(module, &separate) || open_by_link(module, link, &separate)) {
        visit(&separate, data);
        image_close(&separate);
    }
    image_close(&own);
}
