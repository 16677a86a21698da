/* Runs a seccomp filter as the kernel would. Any thread or signal handler may call it. */
#ifndef GLEANER_OS_BPF_H
#define GLEANER_OS_BPF_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>

/* Returns the filter's verdict. Code that the kernel would refuse gives some verdict, safely. */
uint32_t bpf_run(const struct sock_filter *code, size_t length, const struct seccomp_data *call);

#endif
