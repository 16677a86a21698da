/* What a trial has shown: the evidence of all processes merged, and the verdict. All of it lasts
 * until the command exits. */
#ifndef GLEANER_TRIAL_RESULTS_H
#define GLEANER_TRIAL_RESULTS_H

#include "evidence.h"
#include "findings/findings.h"
#include "supervision/supervisor.h"

enum verdict { VERDICT_PASSED, VERDICT_FAILED, VERDICT_INCONCLUSIVE };

struct results {
    enum verdict verdict;
    GPtrArray *reasons; /* of strings: why it did not pass */

    /* These hold struct loss, the largest first. A site that was used anywhere is hidden with all
     * its stacks. */
    GPtrArray *hidden, *lost; /* merged by stack */
    GPtrArray *sites;         /* merged by site, each with the stack that lost most */

    struct amount judged; /* all that was judged lost */
    uint64_t watched, cycles;
    size_t tested_processes;
    struct findings processes; /* for those that were not covered, and the notes */

    bool has_loaded, has_gaps;
    int wait_status;
    bool program_failed; /* by itself, and not because it was told to end */
};

/* `report` is the roster's. */
struct results results_gather(const struct evidence *evidence, struct report *report,
                              const struct outcome *outcome);

const char *verdict_name(enum verdict verdict);

#endif
