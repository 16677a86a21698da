#include "profile/listing.h"

#include "leaks/definitions.h"

static void write_sample(struct record *record, const struct sample *sample)
{
    definitions_add_stack(record, sample->stack);
    definitions_add_module(record, sample->keeper.module);
    record_line(record, "sample");
    record_number(record, sample->stack);
    record_number(record, sample->size);
    record_number(record, sample->weight);
    record_number(record, sample->serial);
    keeper_write(record, sample->keeper);
}

void listing_write(struct record *record, const struct snapshot *snapshot)
{
    definitions_begin();
    for (size_t i = 0; i < snapshot->count; i++)
        write_sample(record, &snapshot->samples[i]);
    for (size_t i = 0; i < snapshot->reclaimed_count; i++) {
        const struct reclaimed_samples *total = &snapshot->reclaimed[i];
        definitions_add_stack(record, total->stack);
        record_line(record, "swept");
        record_number(record, total->stack);
        record_number(record, total->bytes);
        record_number(record, total->weight);
    }
}
