#include "process/profiles.h"

#include <unistd.h>

#include "barrier/facilities.h"
#include "binding/binding.h"
#include "collector/cycle.h"
#include "collector/errand.h"
#include "collector/runner.h"
#include "options/current.h"
#include "os/clock.h"
#include "os/report.h"
#include "os/task.h"
#include "output/outlet.h"
#include "process/reporter.h"
#include "profile/keepers.h"
#include "profile/listing.h"
#include "profile/sampler.h"
#include "threads/aside.h"

static bool has_sampled, has_saved;

void profiles_init(void)
{
    if (!(options.sample || options.control) || policy->observer)
        return;
    sampler_init(options.frames);
    keepers_init();
    profiles_follow_options();
}

void profiles_follow_options(void)
{
    has_sampled |= options.sample != 0;
    sampler_set_mean(options.sample);
}

const char *profiles_obstacle(void)
{
    if (policy->observer)
        return "a leak check or a trial takes no samples";
    if (!sampler_is_ready)
        return "there was no memory for the samples";
    return has_sampled ? NULL
                       : "it takes no samples; turn that on with 'gleaner ctl PID set sample=512K'";
}

static void write_note(struct record *record, const char *first_part, const char *second_part)
{
    struct text note = TEXT(256);
    text_add(&note, first_part);
    text_add(&note, second_part);
    record_text(record, "note", note.bytes);
}

static void note_keeper(uintptr_t block, void *data)
{
    const struct snapshot *snapshot = data;
    const uintptr_t *number =
        block_key(block) & KEY_SAMPLED ? map_find(&snapshot->numbers, block) : NULL;
    struct keeper *keeper = number ? &snapshot->samples[*number - 1].keeper : NULL;
    if (keeper && keeper->kind == KEEPER_UNKNOWN)
        *keeper = keepers_current();
}

/* The samples can be listed even if no cycle can run, which `obstacle` may say beforehand. */
static void take(struct record *record, enum barrier_kind barrier, const struct policy *its_policy,
                 const char *obstacle)
{
    const uint32_t serial = samples_begin_profile();
    if (!obstacle)
        obstacle = runner_try(barrier, its_policy);
    struct snapshot *snapshot = samples_take_snapshot();
    record_line(record, "profile");
    record_number(record, serial);
    record_number(record, options.sample);
    record_number(record, os_time_of_day() / MILLISECOND);
    if (obstacle)
        write_note(record, "what is lost and what keeps the rest is not known: ", obstacle);
    record_text(record, "note", binding_own_allocator());
    if (snapshot && !obstacle)
        keepers_find(cycle_tracer(), note_keeper, snapshot);
    if (snapshot)
        listing_write(record, snapshot);
    else
        record_text(record, "unchecked", "there was no memory for a profile");
    samples_end_profile();
}

void profiles_take(struct record *record)
{
    take(record, facilities_barrier(), policy, NULL);
}

/* Other threads may still be using the blocks that main has let go of, so none is reclaimed. */
static void save(void *may_run_cycles)
{
    struct text path = TEXT(PATH_MAX);
    struct delivery delivery;
    outlet_expand_path(options.profile, &path);
    bool is_saved = reporter_open_file(&delivery, "profile", path.bytes);
    if (is_saved) {
        take(&delivery.record, BARRIER_NONE, &policy_off,
             *(const bool *)may_run_cycles ? NULL
                                           : "a task that shares its memory is unknown to libc");
        is_saved = reporter_close(&delivery, true).judgement == JUDGED_CLEAN;
    }
    if (!is_saved)
        report("the gleaner command could not write the heap profile");
}

static void run_errand(bool may_run_cycles, void *unused)
{
    (void)unused;
    if (!has_saved)
        aside_run(current_thread, save, &may_run_cycles);
    has_saved = true;
}

void profiles_save(struct thread *self)
{
    if (!*options.profile || profiles_obstacle() || !self || self->busy || self->lent ||
        self->tid != os_tid())
        return;
    errand_run(self, &(struct errand){run_errand, NULL, STDERR_FILENO}, options.markers > 0);
}

void profiles_reset(void)
{
    has_saved = false;
}
