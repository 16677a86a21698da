#include "debuginfo.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "callee.h"
#include "common/words.h"
#include "extents.h"

struct debuginfo {
    Dwfl *session;
    Dwfl_Module *module;
    GArray *symbols, *units;
    GArray *variables[2]; /* the second are thread-local; each once it is needed */
    Dwarf_Addr bias;      /* of the debug file's addresses */
};

/* In libdw's syntax. The empty entry is the directory of the file itself. */
static char default_search_path[] = ":.debug:/usr/lib/debug";
static char *search_path = default_search_path;

void debuginfo_search(const char *directory)
{
    g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
    search_path = g_strconcat(absolute, ":", search_path, NULL);
}

static bool has_build_id(Dwfl_Module *module, const char *expected)
{
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    g_autoptr(GString) actual = g_string_new("");
    for (int i = 0, count = dwfl_module_build_id(module, &bytes, &address); i < count; i++)
        g_string_append_printf(actual, "%02x", bytes[i]);
    return !*expected || g_ascii_strcasecmp(actual->str, expected) == 0;
}

static struct debuginfo *open_file(const char *path, const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .debuginfo_path = &search_path};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    const bool is_loaded = module && dwfl_report_end(session, NULL, NULL) == 0;
    if (!is_loaded || !has_build_id(module, build_id)) {
        dwfl_end(session);
        return NULL;
    }
    struct debuginfo *info = g_new0(struct debuginfo, 1);
    info->session = session;
    info->units = extents_of_units(dwfl_module_getdwarf(module, &info->bias));
    info->symbols = extents_of_symbols(module, STT_FUNC);
    info->module = module;
    return info;
}

struct debuginfo *debuginfo_open(const char *path, const char *build_id)
{
    /* libdw would ask these servers for what it cannot find. */
    unsetenv("DEBUGINFOD_URLS");

    struct debuginfo *info = open_file(path, build_id);
    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);
    for (char **directory = directories; *directory && !info; directory++)
        if (**directory == '/' && strlen(build_id) > 2) {
            g_autofree char *debug_file =
                g_strdup_printf("%s/.build-id/%.2s/%s.debug", *directory, build_id, build_id + 2);
            info = open_file(debug_file, build_id);
        }
    return info;
}

void debuginfo_close(struct debuginfo *info)
{
    g_array_unref(info->symbols);
    g_array_unref(info->units);
    for (size_t i = 0; i < G_N_ELEMENTS(info->variables); i++)
        g_clear_pointer(&info->variables[i], g_array_unref);
    dwfl_end(info->session);
    g_free(info);
}

static const char *string_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

static const char *function_name(Dwarf_Die *function)
{
    const char *linkage_name = string_of(function, DW_AT_linkage_name);
    return symbol_is_mangled(linkage_name) ? symbol_readable(linkage_name)
                                           : words_keep(string_of(function, DW_AT_name));
}

static const char *source_path(Dwarf_Die *unit, const char *file)
{
    const char *directory = string_of(unit, DW_AT_comp_dir);
    if (!file || (*file != '/' && (!directory || *directory != '/')))
        return words_keep(file);
    return words_take(g_canonicalize_filename(file, *file == '/' ? "/" : directory));
}

static void locate_call(struct frame *frame, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files = NULL;
    const char *file = dwarf_getsrcfiles(unit, &files, NULL) == 0
                           ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL)
                           : NULL;
    frame->file = source_path(unit, file);
    frame->line = (uint32_t)number_of(inlined, DW_AT_call_line);
}

/* The inlined calls in `scope` that hold the address, innermost first. */
static GArray *find_inlined(Dwarf_Die scope, Dwarf_Addr address)
{
    GArray *calls = g_array_new(false, false, sizeof scope);
    for (int end = dwarf_child(&scope, &scope); !end;) {
        if (dwarf_haspc(&scope, address) <= 0) {
            end = dwarf_siblingof(&scope, &scope);
            continue;
        }
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            g_array_prepend_val(calls, scope);
        end = dwarf_child(&scope, &scope);
    }
    return calls;
}

/* Adds the inlined frames, and leaves what the unit says of the outermost in `frame`. */
static void describe_source(struct extent *unit, Dwarf_Addr address, struct frame *frame,
                            GArray *frames)
{
    Dwarf_Line *line = dwarf_getsrc_die(&unit->entry, address);
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0) {
        frame->file = source_path(&unit->entry, dwarf_linesrc(line, NULL, NULL));
        frame->line = (uint32_t)number;
    }

    if (!unit->functions)
        unit->functions = extents_of_functions(&unit->entry);
    struct extent *function = extents_find(unit->functions, address);
    if (!function)
        return;
    frame->function = function_name(&function->entry);
    g_autoptr(GArray) calls = find_inlined(function->entry, address);
    for (guint i = 0; i < calls->len; i++) {
        Dwarf_Die *call = &g_array_index(calls, Dwarf_Die, i);
        struct frame inlined = *frame;
        inlined.function = function_name(call);
        inlined.symbol = words_keep(string_of(call, DW_AT_name));
        inlined.inlined = true;
        g_array_append_val(frames, inlined);
        locate_call(frame, &unit->entry, call);
    }
}

void debuginfo_describe(struct debuginfo *info, struct frame frame, GArray *frames)
{
    /* A return address may already belong to the next line, or the next function. */
    Dwarf_Addr address = frame.offset - 1;
    const guint innermost = frames->len;
    struct extent *unit = extents_find(info->units, address - info->bias);
    if (unit)
        describe_source(unit, address - info->bias, &frame, frames);

    /* The symbol is sometimes the better name: it has a C++ function's scope, and is the public
     * name of a function such as __strdup. */
    const struct extent *symbol = extents_find(info->symbols, address);
    frame.symbol = frame.function;
    if (symbol) {
        frame.symbol = words_take(g_strndup(symbol->symbol, strcspn(symbol->symbol, "@")));
        if (!*frame.function || *frame.function == '_' || symbol_is_mangled(frame.symbol))
            frame.function = symbol_readable(frame.symbol);
    }
    g_array_append_val(frames, frame);
    g_array_index(frames, struct frame, innermost).vanished =
        callee_before(info->module, info->symbols, frame.offset);
}

const char *debuginfo_name_variable(struct debuginfo *info, uint64_t offset, bool is_thread_local)
{
    GArray **variables = &info->variables[is_thread_local];
    if (!*variables)
        *variables = extents_of_symbols(info->module, is_thread_local ? STT_TLS : STT_OBJECT);
    const struct extent *variable = extents_find(*variables, offset);
    if (!variable)
        return NULL;
    g_autofree char *symbol = g_strndup(variable->symbol, strcspn(variable->symbol, "@"));
    return symbol_readable(symbol);
}
