/* What the collector must know of each system call: one row for each, in table.c.
 * Any thread or signal handler may call these. */
#ifndef GLEANER_SYSCALLS_TABLE_H
#define GLEANER_SYSCALLS_TABLE_H

#include "os/signal.h"

/* Who makes the call. runtime/calls.c has a function for each. */
enum call_maker {
    MAKER_OF_UNKNOWN, /* there is no row */
    MAKER_PLAIN,
    MAKER_IN_PLACE, /* it changes the thread's registers, or the kernel checks where it is made */
    MAKER_ALONE,    /* the marker would keep the old credentials, or make the kernel refuse */
    MAKER_AMONG_PEERS,
    MAKER_OF_SENDING,
    MAKER_OF_RECEIVING,
    MAKER_OF_SPLICING,
    MAKER_OF_CONTROL,
    MAKER_OF_EPOLL,
    MAKER_OF_TIMER,
    MAKER_OF_NOTICE,
    MAKER_OF_REGISTRATION,
    MAKER_OF_REQUESTS,
    MAKER_OF_MEMORY,
    MAKER_OF_LOCKING,
    MAKER_OF_USERFAULT,
    MAKER_OF_ACTION,
    MAKER_OF_MASK,
    MAKER_OF_PENDING,
    MAKER_OF_ALTERNATE_STACK,
    MAKER_OF_RETURN,
    MAKER_OF_SIGNAL,
    MAKER_OF_SIGNAL_WAIT,
    MAKER_OF_FUTEX,
    MAKER_OF_CLONE,
    MAKER_OF_EXEC,
    MAKER_OF_THREAD_END,
    MAKER_OF_PROCESS_END,
    MAKER_OF_LIMIT,
    MAKER_OF_PRCTL,
    MAKER_OF_FILTER,
    MAKER_COUNT,
};

/* What the kernel may write to. */
enum call_outputs {
    OUTPUTS_ANYWHERE,
    OUTPUTS_NONE,  /* worth saying for the common calls */
    OUTPUTS_FLAT,  /* where any argument points, up to the end of that block */
    OUTPUTS_DATA,  /* its data with their envelopes; its last two arguments are flat */
    OUTPUTS_FUTEX, /* the words at arguments 0 and 4 */
};

/* How its data are laid out, by the argument that points to them and the one after it. */
enum data_layout {
    DATA_NONE,
    DATA_BUFFER,       /* bytes, and their count */
    DATA_TYPED_BUFFER, /* the same after a long, which the count leaves out */
    DATA_VECTOR,       /* iovecs, and their count */
    DATA_MESSAGE,      /* a msghdr */
    DATA_MESSAGES,     /* mmsghdrs, and their count */
};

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
    enum call_maker maker : 8;
    enum call_outputs outputs : 8;
    enum data_layout layout : 8;
    enum call_wholeness wholeness : 8;
    enum call_interruption interruption : 8;
    uint8_t data_argument;
    uint8_t message_flags;       /* optional: MSG_PEEK and its kin */
    uint8_t wait_mask;           /* optional: the signal mask while it waits */
    bool wait_mask_is_boxed;     /* that argument points to the mask's address */
    bool is_queue;               /* its first argument names a message queue */
    uint8_t signal, signal_info; /* optional: what it sends */
};

/* Any number has a rule. */
const struct call_rule *rule_of(const struct system_call *call);

/* Returns 0 if the rule names none. */
static inline uintptr_t optional_argument(const struct system_call *call, uint8_t which)
{
    return which ? call->arguments[which - 1] : 0;
}

/* These go by the rule, and then by the arguments. */
enum call_outputs call_outputs(const struct system_call *call);
bool call_obeys_restart_flag(const struct system_call *call);
const os_sigset *call_wait_mask(const struct system_call *call);

#endif
