#include "process/adjustments.h"

#include <string.h>

#include "collector/collector.h"
#include "collector/gate.h"
#include "options/current.h"
#include "output/log.h"
#include "policy/policy.h"
#include "process/profiles.h"

static bool is_possible(const struct options *wanted, struct text *error)
{
    if (policy->observer &&
        (wanted->reclaim != options.reclaim || wanted->sample != options.sample)) {
        text_add(error, "a leak check or a trial neither reclaims nor takes samples");
        return false;
    }
    const long result = strcmp(wanted->log, options.log) != 0 ? log_try(wanted->log) : 0;
    if (result != 0) {
        text_add(error, "it cannot write the log (");
        text_add(error, strerrordesc_np((int)-result));
        text_add(error, "): ");
        text_add(error, wanted->log);
    }
    return result == 0;
}

static void take_over(const struct options *wanted)
{
    options.reclaim = wanted->reclaim;
    options.growth = wanted->growth;
    options.limit = wanted->limit;
    options.pause = wanted->pause;
    options.sample = wanted->sample;
    if (strcmp(wanted->log, options.log) != 0) {
        memcpy(options.log, wanted->log, sizeof options.log);
        log_direct(options.log);
    }
    if (!policy->observer)
        policy_change();
    profiles_follow_options();
    collector_follow_options();
}

/* The gate's lock keeps a fork from copying half of a change. */
bool adjustments_apply(const char *settings, struct text *error)
{
    static struct options wanted;
    wanted = options;
    if (!options_adjust(&wanted, settings, error) || !is_possible(&wanted, error))
        return false;
    gate_lock(NULL);
    take_over(&wanted);
    gate_unlock(NULL);
    return true;
}
