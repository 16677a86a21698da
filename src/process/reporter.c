#include "process/reporter.h"

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include "options/environment.h"
#include "os/report.h"
#include "os/sandbox.h"
#include "os/socket.h"
#include "os/syscall.h"
#include "os/task.h"
#include "process/checks.h"

/* The command may be reading a large program's debug information for another process. */
enum { PATIENCE_SECONDS = 120 };
enum { COMMAND_BYTES = 4096, COMMAND_WORDS = 256 };

static struct {
    const char *name, *token; /* of the listener; NULL if there is none */
    char path[PATH_MAX], program[PATH_MAX], suppressions[PATH_MAX + 32];
    char file[PATH_MAX], executable[PATH_MAX]; /* that exec was given, and that it loaded */
    char operand[PATH_MAX];                    /* its first argument, as a path */
    char *command[COMMAND_WORDS + 1];
    char command_bytes[COMMAND_BYTES];
} reporter;

/* The program may write over its arguments. */
static void copy_command(void)
{
    char *const *arguments = environment_arguments();
    for (size_t i = 0, used = 0; arguments[i] && i < COMMAND_WORDS && used < COMMAND_BYTES; i++) {
        struct text word = {reporter.command_bytes + used, COMMAND_BYTES - used, 0};
        text_add(&word, arguments[i]);
        reporter.command[i] = word.bytes;
        used += word.length + 1;
    }
}

static void find_own_files(void)
{
    text_add(&(struct text){reporter.file, sizeof reporter.file, 0},
             (const char *)getauxval(AT_EXECFN));
    environment_make_absolute(reporter.file);
    if (reporter.command[1]) {
        text_add(&(struct text){reporter.operand, sizeof reporter.operand, 0}, reporter.command[1]);
        environment_make_absolute(reporter.operand);
    }
    struct module executable;
    if (module_find(getauxval(AT_ENTRY), &executable))
        module_path(&executable,
                    &(struct text){reporter.executable, sizeof reporter.executable, 0});
}

static void find_program(void)
{
    struct text path = {reporter.program, sizeof reporter.program, 0};
    struct module own;
    if (!module_find(module_of_library().start, &own))
        return;
    module_path(&own, &path);
    const char *slash = strrchr(path.bytes, '/');
    path.length = slash ? (size_t)(slash + 1 - path.bytes) : 0;
    static const char build_tree[] = "/.libs/";
    const bool is_installed =
        path.length < strlen(build_tree) ||
        memcmp(path.bytes + path.length - strlen(build_tree), build_tree, strlen(build_tree)) != 0;
    if (SERVES_LIBGC) /* which lies so much deeper */
        text_add(&path, is_installed ? "../" : "../../");
    text_add(&path, is_installed ? BINDIR_FROM_LIBDIR "/gleaner" : "../tools/gleaner");
}

static void name_suppressions(const char *path)
{
    const long result = os_syscall(SYS_faccessat, AT_FDCWD, path, R_OK);
    if (result != 0 && result != -EPERM) { /* seccomp may keep us from asking */
        report_file_error("read the suppressions", result, path);
        os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    }
    struct text argument = {reporter.suppressions, sizeof reporter.suppressions, 0};
    text_add(&argument, "--suppressions=");
    text_add(&argument, path);
}

void reporter_init(void)
{
    copy_command();
    find_own_files();
    const char *token = strrchr(options.reporter, '/');
    if (token) {
        memcpy(reporter.path, options.reporter, (size_t)(token - options.reporter));
        const char *slash = strrchr(reporter.path, '/');
        reporter.name = slash ? slash + 1 : reporter.path;
        reporter.token = token + 1;
    } else if (checks_are_on() && *options.suppressions) {
        name_suppressions(options.suppressions);
    }
    if ((checks_are_on() && !token) || *options.profile)
        find_program();
}

bool reporter_is_listening(void)
{
    return reporter.token;
}

void reporter_describe(struct record *record, const char *event, char *const *command)
{
    record_line(record, "event");
    record_word(record, event);
    record_line(record, "process");
    record_number(record, (uint64_t)os_pid());
    record_number(record, (uint32_t)os_syscall(SYS_getppid));
    record_number(record, ledger.identities[ledger.generation]);
    record_line(record, "program");
    record_string(record, reporter.file, PATH_MAX);
    record_string(record, reporter.executable, PATH_MAX);
    record_string(record, reporter.operand, PATH_MAX);
    record_line(record, "command");
    size_t room = COMMAND_BYTES;
    for (char *const *word = command ? command : reporter.command; *word && room; word++) {
        record_string(record, *word, room);
        room -= min_size(room, strlen(*word) + 1);
    }
}

static _Noreturn void become_command(int input, const char *option)
{
    static const char *const passed[] = {"TERM", "NO_COLOR", "LSAN_OPTIONS"};
    const char *environment[COUNT_OF(passed) + 1] = {0};
    for (size_t i = 0, count = 0; i < COUNT_OF(passed); i++) {
        const char *value = environment_find(passed[i]);
        if (value)
            environment[count++] = value - strlen(passed[i]) - 1;
    }
    const char *arguments[] = {"gleaner", "report", "--raw", *option ? option : NULL, NULL};
    os_syscall(SYS_dup2, input, STDIN_FILENO);
    os_syscall(SYS_fcntl, STDIN_FILENO, F_SETFD, 0);
    os_syscall(SYS_dup2, STDERR_FILENO, STDOUT_FILENO);
    os_sigmask(SIG_SETMASK, 0);
    os_syscall(SYS_execve, reporter.program, arguments, environment);
    os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    __builtin_trap();
}

static int exit_status_of(long child)
{
    int status = 0;
    long result = child;
    while (child > 0 && (result = os_syscall(SYS_wait4, child, &status, __WALL)) == -EINTR)
        continue;
    return result > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_GLEANER_FAILED;
}

/* The command is in the program's process group, all of which a terminal stops for a write from the
 * background unless the writer ignores SIGTTOU. SIGXFSZ would leave the program's folder a core. */
static void drop_handlers(void)
{
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        const bool is_ignored = number == SIGTTOU || number == SIGXFSZ;
        os_sigaction(number, &(struct os_action){.disposition = is_ignored ? SIG_IGN : SIG_DFL},
                     NULL);
    }
}

/* The program must get no SIGCHLD, and exec would bring that back, so the command is a grandchild.
 */
static int start_command(int *child, const char *option)
{
    int ends[2];
    if (!sandbox_allows(SYSTEM_CALL(SYS_wait4)) || !socket_pair(ends, PATIENCE_SECONDS))
        return -1;
    *child = (int)os_syscall(SYS_clone, 0);
    if (*child == 0) {
        drop_handlers();
        os_syscall(SYS_close, ends[0]);
        const long command = os_syscall(SYS_clone, SIGCHLD);
        if (command == 0)
            become_command(ends[1], option);
        os_syscall(SYS_close, ends[1]);
        os_syscall(SYS_exit_group, exit_status_of(command));
    }
    os_syscall(SYS_close, ends[1]);
    return ends[0];
}

static int connect_to_listener(void)
{
    const int socket = socket_connect(reporter.name, PATIENCE_SECONDS);
    return socket >= 0 ? socket : socket_connect(reporter.path, PATIENCE_SECONDS);
}

bool reporter_open(struct delivery *delivery, const char *event, char *const *command)
{
    delivery->child = 0;
    const int socket = reporter.token ? connect_to_listener()
                                      : start_command(&delivery->child, reporter.suppressions);
    if (socket < 0)
        return false;
    record_begin(&delivery->record, socket);
    record_text(&delivery->record, "token", reporter.token);
    reporter_describe(&delivery->record, event, command);
    return true;
}

bool reporter_open_file(struct delivery *delivery, const char *event, const char *path)
{
    struct text option = TEXT(PATH_MAX + 16);
    text_add(&option, "--output=");
    text_add(&option, path);
    const int socket = start_command(&delivery->child, option.bytes);
    if (socket < 0)
        return false;
    record_begin(&delivery->record, socket);
    reporter_describe(&delivery->record, event, NULL);
    return true;
}

static struct verdict receive_verdict(int socket)
{
    static const char answers[] = {[JUDGED_CLEAN] = '0',
                                   [JUDGED_UNCHECKED] = 'u',
                                   [JUDGED_LEAKY] = '1',
                                   [JUDGED_FAULTY] = 'e'};
    const int answer = socket_receive_byte(socket);
    for (enum judgement judgement = JUDGED_CLEAN; judgement <= JUDGED_FAULTY; judgement++)
        if (answer == answers[judgement]) {
            const int status = reporter.token ? -1 : socket_receive_byte(socket);
            return (struct verdict){judgement, status >= 0, (uint8_t)status};
        }
    return (struct verdict){0};
}

struct verdict reporter_close(struct delivery *delivery, bool waits)
{
    const int socket = delivery->record.socket;
    const bool was_sent = record_end(&delivery->record);
    struct verdict verdict = {0};
    if (was_sent && (waits || delivery->child))
        verdict = receive_verdict(socket);
    os_syscall(SYS_close, socket);
    const int status = delivery->child ? exit_status_of(delivery->child) : -1;
    if (!verdict.judgement && (status == 0 || status == EXIT_LEAKS))
        verdict.judgement = status ? JUDGED_LEAKY : JUDGED_CLEAN;
    return verdict;
}
