/* What the collector must know of each system call: one row for each, in table.c.
 * Any thread or signal handler may call these. */
#ifndef GLEANER_SYSCALLS_TABLE_H
#define GLEANER_SYSCALLS_TABLE_H

#include "buffers/data.h"

struct request;

/* When only a signal or an error makes it transfer less than it was asked to. */
enum call_wholeness {
    WHOLE_NEVER,
    WHOLE_ALWAYS,
    WHOLE_FROM_MEMORY_DEVICE, /* such as /dev/zero and /dev/urandom */
    WHOLE_IF_ASKED,           /* by MSG_WAITALL, on a stream */
    WHOLE_UNLESS_TO_FILE,
};

/* What a signal with a handler does to it. */
enum call_interruption {
    INTERRUPTION_REPEATS,  /* if it fails with EINTR, it has done nothing and can be made again */
    INTERRUPTION_RESTARTS, /* the same, but SA_RESTART decides whether it fails */
    INTERRUPTION_IS_FINAL, /* it has taken effect even if it fails */
};

/* Argument numbers count from 0. Those that are optional are stored plus one. */
#define ARGUMENT(number) ((number) + 1)

struct call_rule {
    /* One of syscalls/handlers.h. With none the call is just made, in a safe region. */
    long (*handler)(const struct request *request);
    struct call_shape shape;
    enum call_wholeness wholeness : 8;
    enum call_interruption interruption : 8;
    uint8_t message_flags;       /* optional: MSG_PEEK and its kin */
    uint8_t wait_mask;           /* optional: the signal mask while it waits */
    bool wait_mask_is_boxed;     /* that argument points to the mask's address */
    bool is_for_sharers;         /* its handler needs no record, and so serves any task */
    bool is_queue;               /* its first argument names a message queue */
    uint8_t signal, signal_info; /* optional: what it sends */
};

/* Any number has a rule. One that is not known may write anywhere, and is left in place. */
const struct call_rule *rule_of(const struct system_call *call);
bool call_is_known(const struct system_call *call);

/* Returns 0 if the rule names none. */
static inline uintptr_t optional_argument(const struct system_call *call, uint8_t which)
{
    return which ? call->arguments[which - 1] : 0;
}

/* These go by the rule, and then by the arguments. */
struct call_shape call_shape_of(const struct system_call *call);
struct call_data data_of(const struct system_call *call);
bool call_obeys_restart_flag(const struct system_call *call);
const os_sigset *call_wait_mask(const struct system_call *call);

#endif
