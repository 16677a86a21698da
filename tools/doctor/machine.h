/* Finds which facilities a program started from here would have, by trying them as the library
 * does. The trials run in child processes, because a seccomp filter may kill a process that
 * tries. */
#ifndef GLEANER_DOCTOR_MACHINE_H
#define GLEANER_DOCTOR_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

struct trial {
    const char *obstacle; /* NULL if the facility works */
    bool fatal;           /* trying it ends the process */
};

struct machine {
    struct trial dispatch;  /* Syscall User Dispatch, for the mprotect barrier */
    struct trial userfault; /* asynchronous write protection and PAGEMAP_SCAN, for uffd */
    bool has_proc;
    bool has_seccomp_filter;
    size_t mapping_limit; /* the kernel's default without /proc */
};

struct machine machine_examine(void);

#endif
