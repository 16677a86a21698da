#include "hunt.h"

#include <sys/wait.h>

#include "common/message.h"
#include "common/words.h"
#include "findings/inherited.h"
#include "findings/sanitizer.h"
#include "launch/program.h"
#include "review/review.h"
#include "supervision/supervisor.h"
#include "symbols/symbols.h"

struct inbox {
    const struct hunt *hunt;
    struct roster *roster;
};

static bool take_record(int sender, const GString *text, void *context)
{
    const struct inbox *inbox = context;
    struct record record;
    const char *problem = symbols_parse_record(&record, text, sender);
    if (problem) {
        roster_add_unreadable(inbox->roster, sender, problem);
        return false;
    }
    if (inbox->hunt->ignores_leaks)
        g_ptr_array_set_size(record.process->leaks, 0);
    sanitizer_adopt(record.process, sender);
    const bool has_findings = review_has_findings(record.process);
    roster_add(inbox->roster, sender, &record);
    return has_findings;
}

int hunt_run(const struct hunt *hunt)
{
    review_prepare();
    sanitizer_load_own(program_require(hunt->command[0]));
    settings_set(hunt->settings, "leaks", "1");
    if (hunt->shows_reachable)
        settings_set(hunt->settings, "reachable", "1");

    struct inbox inbox = {hunt, roster_new()};
    const struct outcome outcome =
        supervise(&(struct supervision){.arguments = hunt->command,
                                        .settings = hunt->settings,
                                        .wait_seconds = hunt->wait_seconds,
                                        .handle = take_record,
                                        .context = &inbox,
                                        .roster = inbox.roster});
    const int status = outcome.wait_status;
    const struct ending run = {words_command(hunt->command),
                               .status = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                               .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    struct report *report = roster_finish(inbox.roster, outcome.some_remain);
    g_array_append_val(report->runs, run);
    report->allowed_kinds = hunt->allowed_kinds;
    inherited_keep_once(report);
    const char *mistake =
        sanitizer_missing_file()
            ? words_format(
                  "cannot read the suppressions file %s: no process has it in its directory or "
                  "beside its executable",
                  sanitizer_missing_file())
            : NULL;
    if (mistake)
        g_ptr_array_add(report->gaps, (char *)mistake);
    const int verdict = review_finish(report, false).status;
    if (run.signal)
        supervisor_imitate(run.signal);
    if (mistake && !run.status)
        die(EXIT_GLEANER_FAILED, "%s", mistake);
    return run.status ? run.status : verdict;
}
