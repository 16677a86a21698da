/* Seccomp filters that deny what a collector might want. Each binds the calling thread and whatever
 * it starts later, or with SECCOMP_FILTER_FLAG_TSYNC the whole process. */
#ifndef GLEANER_TESTS_FILTER_H
#define GLEANER_TESTS_FILTER_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct filter {
    struct sock_filter code[128];
    unsigned short length;
};

/* `facilities` is a list of numbers of calls, or names from the table in filter.c, joined by "+".
 * `action` is errno, kill, kill-thread or trap. Returns false for a name that it does not know. */
bool filter_deny(struct filter *filter, const char *facilities, const char *action);

/* Kills the process for any other call. */
void filter_allow_only(struct filter *filter, const int *calls, size_t count);

/* By prctl if there are no flags. Returns false if the kernel refuses. */
bool filter_install(struct filter *filter, unsigned flags);

#endif
