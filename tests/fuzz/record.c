/* The raw record. Frames are named after their module's strings, so that no file is opened. */
#include "findings/record.h"
#include "common/words.h"
#include "findings/inherited.h"
#include "fuzz.h"

static void name(const struct module *module, uint64_t offset, GPtrArray *frames)
{
    const char *function = words_keep(offset % 2 ? module->name : "");
    const struct frame frame = {.function = function,
                                .symbol = function,
                                .file = words_keep(offset % 3 ? module->path : ""),
                                .line = (uint32_t)offset,
                                .module = words_keep(module->name),
                                .path = words_keep(module->path),
                                .offset = offset};
    g_ptr_array_add(frames, (void *)frame_keep(&frame));
}

static const char *name_no_variable(const struct module *module G_GNUC_UNUSED,
                                    uint64_t offset G_GNUC_UNUSED,
                                    bool is_thread_local G_GNUC_UNUSED)
{
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct record record;
    if (record_parse(&record, (const char *)data, size, &(struct namer){name, name_no_variable}))
        return 0;
    struct report *report = report_new();
    g_ptr_array_add(report->processes, record.process);
    inherited_keep_once(report);
    exercise_report(report);
    report_free(report);
    return 0;
}
