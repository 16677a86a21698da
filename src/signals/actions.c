#include "signals/actions.h"

#include <errno.h>

#include "base/bitmap.h"
#include "signals/masks.h"

/* Taken with signals blocked, or while busy. */
static struct lock lock = LOCK_OF(RANK_ACTIONS);

/* For a claimed signal, the program's action. For any other, the last one that had a handler: the
 * kernel knows whether it still stands, and a signal that is on its way finds it here. */
static struct os_action actions[LAST_SIGNAL + 1];
static unsigned revealers; /* threads that are starting a program */
static _Atomic os_sigset claimed, watched, handled;

_Atomic os_sigset handler_mask =
    ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH));

static os_handler entry_point;
static atomic_bool cannot_defer;

void actions_init(os_handler entry)
{
    entry_point = entry;
}

void actions_stop_deferring(void)
{
    cannot_defer = true;
}

bool actions_can_be_deferred(void)
{
    return !cannot_defer;
}

static os_sigset enter(void)
{
    os_sigset mask = os_sigmask(SIG_BLOCK, mask_of_silence());
    lock_acquire(&lock);
    return mask;
}

static void leave(os_sigset mask)
{
    lock_release(&lock);
    os_sigmask(SIG_SETMASK, mask);
}

bool actions_are_claimed(int number)
{
    return claimed & SIGNAL_BIT(number);
}

static bool is_routed(const struct os_action *real)
{
    return real->handler == entry_point;
}

static bool is_to_be_routed(int number, const struct os_action *action)
{
    return actions_are_claimed(number) || os_action_has_handler(action) ||
           ((watched & SIGNAL_BIT(number)) && action->disposition == SIG_DFL);
}

/* Whether we use up a one-shot handler ourselves. Were the kernel to do so for a signal that is
 * claimed a moment later, the one on its way would find the default in place of its handler. */
static bool is_used_up_by_us(int number)
{
    return (claimed | watched | WITHHOLDABLE_SIGNALS) & SIGNAL_BIT(number);
}

static struct os_action route(int number, const struct os_action *action)
{
    ASSERT(entry_point);
    const unsigned long kernels_part = SA_RESTART | SA_RESETHAND | SA_NOCLDSTOP | SA_NOCLDWAIT;
    unsigned long flags = actions_are_claimed(number) ? SA_RESTART : action->flags & kernels_part;
    if (is_used_up_by_us(number))
        flags &= ~(unsigned long)SA_RESETHAND;
    return os_action_for(entry_point, flags | SA_NODEFER, handler_mask);
}

struct os_action actions_translate(int number, struct os_action real)
{
    if (!is_routed(&real) && !os_action_was_ours(&real))
        return real;
    struct os_action action = actions[number];
    if (!is_routed(&real)) /* the kernel has used up a one-shot handler */
        action.disposition = real.disposition;
    return action;
}

static void add_to_handler_mask(int added)
{
    ASSERT(lock_is_held(&lock));
    handler_mask |= SIGNAL_BIT(added);
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        struct os_action real = {0};
        if (is_to_be_routed(number, &actions[number]) && os_sigaction(number, NULL, &real) == 0 &&
            is_routed(&real)) {
            real.mask = handler_mask;
            os_sigaction(number, &real, NULL);
        }
    }
}

static long exchange(int number, const struct os_action *action, struct os_action *previous)
{
    ASSERT(lock_is_held(&lock));
    ASSERT(number >= 1 && number <= LAST_SIGNAL);
    /* libc saves and restores actions where no wrapper sees it, and may hand our own back. */
    struct os_action wanted = !action || is_routed(action) ? actions[number] : *action;
    bool routed = is_to_be_routed(number, &wanted);
    if (action && routed && number != SIGSEGV && !(handler_mask & SIGNAL_BIT(number)))
        add_to_handler_mask(number);
    struct os_action real = routed ? route(number, &wanted) : wanted, old = {0};
    long result = os_sigaction(number, action ? &real : NULL, &old);
    *previous = actions_translate(number, old);
    if (result != 0 || !action)
        return result;
    if (routed)
        actions[number] = wanted;
    if (os_action_has_handler(&wanted))
        handled |= SIGNAL_BIT(number);
    else
        handled &= ~SIGNAL_BIT(number);
    return 0;
}

os_sigset actions_handled(void)
{
    return handled;
}

long actions_exchange(int number, const struct os_action *action, struct os_action *previous)
{
    if (number < 1 || number > LAST_SIGNAL)
        return -EINVAL;
    struct os_action old;
    os_sigset mask = enter();
    long result = exchange(number, action, &old);
    leave(mask);
    if (result == 0 && previous)
        *previous = old;
    return result;
}

/* A raw call on another thread may slip in between looking and setting. What the setting displaces
 * tells, and is then the action to put in place. */
static atomic_bool has_found_handler;

bool actions_have_been_bypassed(void)
{
    return has_found_handler;
}

static void reroute(int number)
{
    ASSERT(lock_is_held(&lock));
    struct os_action real = {0};
    os_sigaction(number, NULL, &real);
    if (is_routed(&real) || !is_to_be_routed(number, &real))
        return;
    if (os_action_has_handler(&real) && number != SIGNAL_SETXID && number != SIGNAL_CANCEL)
        has_found_handler = true;
    struct os_action wanted = actions_translate(number, real), expected = wanted, displaced;
    while (exchange(number, &wanted, &displaced) == 0 && displaced.handler != expected.handler) {
        expected = wanted;
        wanted = displaced;
    }
}

void actions_claim(int number)
{
    os_sigset mask = enter();
    if (!actions_are_claimed(number)) {
        struct os_action real = {0};
        os_sigaction(number, NULL, &real);
        claimed |= SIGNAL_BIT(number);
        if (is_routed(&real)) /* for a handler or a watch, and so with other flags */
            exchange(number, &real, &real);
    }
    reroute(number);
    leave(mask);
}

void actions_reroute(void)
{
    os_sigset mask = enter();
    for (int number = 1; number <= LAST_SIGNAL; number++)
        reroute(number);
    leave(mask);
}

void actions_unroute(int number)
{
    const os_sigset mask = enter();
    struct os_action real = {0};
    if (os_sigaction(number, NULL, &real) == 0 && is_routed(&real)) {
        struct os_action own = actions[number];
        own.flags |= OS_SA_RESTORER;
        own.restorer = real.restorer;
        os_sigaction(number, &own, NULL);
    }
    leave(mask);
}

void actions_watch_signals(os_sigset fatal)
{
    ASSERT(!(fatal & ~FATAL_SIGNALS));
    watched |= fatal;
    actions_reroute();
}

static os_sigset claimed_and_ignored(void)
{
    os_sigset ignored = 0;
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (actions[number].disposition == SIG_IGN)
            ignored |= SIGNAL_BIT(number);
    return ignored & claimed;
}

os_sigset actions_hide_ignored(void)
{
    os_sigset ignored = claimed_and_ignored();
    /* The first cycle may claim these at any moment. */
    for (os_sigset left = WITHHOLDABLE_SIGNALS & ~ignored; left; left &= left - 1) {
        const int number = (int)lowest_bit(left) + 1;
        struct os_action action;
        if (actions_exchange(number, NULL, &action) == 0 && action.disposition == SIG_IGN)
            ignored |= SIGNAL_BIT(number);
    }
    return ignored;
}

/* libc may have put a handler of its own in place of ours, which then stays. */
void actions_reveal_ignored(void)
{
    for (os_sigset ignored = claimed_and_ignored(); ignored; ignored &= ignored - 1) {
        const int number = (int)lowest_bit(ignored) + 1;
        struct os_action real = {0};
        if (os_sigaction(number, NULL, &real) == 0 && is_routed(&real))
            os_sigaction(number, &(struct os_action){.disposition = SIG_IGN}, NULL);
    }
}

void actions_begin_revealing(void)
{
    const os_sigset mask = enter();
    revealers++;
    actions_reveal_ignored();
    leave(mask);
}

void actions_end_revealing(void)
{
    const os_sigset mask = enter();
    revealers -= revealers > 0;
    for (int number = 1; !revealers && number <= LAST_SIGNAL; number++)
        reroute(number);
    leave(mask);
}

/* libc's own signal is let in while a fork holds the lock. Its action is never used up. */
struct os_action actions_take(int number)
{
    ASSERT(number >= 1 && number <= LAST_SIGNAL);
    if (number == SIGNAL_SETXID)
        return actions[number];
    lock_acquire(&lock);
    struct os_action action = actions[number];
    if (is_used_up_by_us(number) && (action.flags & SA_RESETHAND) && os_action_has_handler(&action))
        actions[number].disposition = SIG_DFL;
    lock_release(&lock);
    return action;
}

bool actions_restart_calls(int number)
{
    return actions[number].flags & SA_RESTART;
}

void actions_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
    if (stage == FORK_CHILD)
        revealers = 0;
}
