/* The bytes that a system call carries into or out of the kernel, however they are laid out.
 * Any thread or signal handler may call these, with any addresses at all. */
#ifndef GLEANER_BUFFERS_DATA_H
#define GLEANER_BUFFERS_DATA_H

#include "buffers/shape.h"

struct call_data {
    enum data_layout layout;
    uintptr_t address;
    size_t count; /* of bytes, iovecs or messages */
};

struct call_data data_in(const struct system_call *call, struct call_shape shape);

/* For DATA_MESSAGES: those from `first` on, and that one alone. */
struct call_data data_messages_from(struct call_data data, size_t first);
struct call_data data_message_at(struct call_data data, size_t index);

/* Visits the buffers in order, as far as they hold `bytes`, which counts from the start of the
 * first. It reads the vectors and headers that describe them, and not the buffers. */
#define ALL_BYTES ((struct range){0, SIZE_MAX})
void data_visit(struct call_data data, struct range bytes, range_visitor visit, void *context);

/* Visits what goes with the buffers of messages: headers, vectors, addresses and control data. */
void data_visit_envelopes(struct call_data data, range_visitor visit, void *context);

#endif
