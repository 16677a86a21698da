/* Does a piece of work in a child process, and leaves no trace for a program that this process
 * goes on to exec: no child, no descriptor, no pending SIGCHLD. */
#ifndef GLEANER_LAUNCH_CHILD_H
#define GLEANER_LAUNCH_CHILD_H

struct child_result {
    const char *output; /* what it wrote to standard output; its standard error is dropped */
    int error;          /* an errno value if it could not be started */
    int signal;         /* that killed it, or 0 */
    int status;
};

/* `work` returns the child's exit status, or execs. */
struct child_result child_run(int (*work)(const void *data), const void *data);

#endif
