/* The handlers that the rows of table.c name, by the files that have them, and what the wrappers
 * need of those files. Each handler returns as calls_make does. */
#ifndef GLEANER_SYSCALLS_HANDLERS_H
#define GLEANER_SYSCALLS_HANDLERS_H

#include "syscalls/request.h"

/* request.c. The first is for a call whose effect on the thread would not outlast a signal handler,
 * or whose origin the kernel checks. */
long calls_leave_in_place(const struct request *request);
long calls_make_unknown(const struct request *request);

/* asynchronous.c */
long calls_queue_requests(const struct request *request);

/* clone.c */
long calls_clone(const struct request *request);
long calls_make_futex(const struct request *request);

/* Around pthread_create, whose thread will register at once. */
void calls_note_spawning(bool is_spawning);

/* descriptors.c */
long calls_let_go_of_file(const struct request *request);
long calls_close(const struct request *request);
long calls_close_range(const struct request *request);

/* events.c */
long calls_ask_for_notice(const struct request *request);
long calls_change_epoll(const struct request *request);
long calls_change_timer(const struct request *request);
long calls_control(const struct request *request);
long calls_register(const struct request *request);

/* limits.c */
long calls_change_limit(const struct request *request);
long calls_lock_memory(const struct request *request);

/* Makes a call again if the kernel lacked room that the heap can give back. `make` gives -errno. */
long calls_retry_with_room(const struct request *request, long (*make)(const struct request *));

/* memory.c */
long calls_change_memory(const struct request *request);

/* messages.c */
long calls_receive(const struct request *request);
long calls_send(const struct request *request);
long calls_splice(const struct request *request);

/* privileges.c. The first is for a call that the marker must not be there for: it would keep the
 * old credentials, or make the kernel refuse. */
long calls_make_alone(const struct request *request);
long calls_change_root(const struct request *request);
long calls_change_user(const struct request *request);

/* process.c */
long calls_control_process(const struct request *request);
long calls_end_process(const struct request *request);
long calls_end_thread(const struct request *request);
long calls_exec(const struct request *request);
long calls_make_among_peers(const struct request *request);

/* Around starting a program, which is to go on ignoring any of `inherited` that this one ignores.
 * We have handlers for some of those. The first returns what the second takes. */
bool calls_reveal_ignored_signals(struct thread *self, os_sigset inherited);
void calls_hide_ignored_signals(bool were_revealed);

/* Whether the program's own Syscall User Dispatch would trap a call that the thread made now. */
bool calls_would_be_dispatched(void);

/* seccomp.c */
long calls_install_filter(const struct request *request);

/* signals.c */
long calls_change_action(const struct request *request);
long calls_change_alternate_stack(const struct request *request);
long calls_change_mask(const struct request *request);
long calls_list_pending(const struct request *request);
long calls_return_from_handler(const struct request *request);
long calls_send_signal(const struct request *request);
long calls_wait_for_signal(const struct request *request);

/* Whether the thread's last trapped change of its mask blocked the handshake. */
bool calls_have_just_blocked_handshake(void);

/* userfault.c */
long calls_open_userfault(const struct request *request);
long calls_register_userfault(const struct request *request);

#endif
