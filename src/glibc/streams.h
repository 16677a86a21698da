/* The lock of glibc's list of streams, which its fork takes. */
#ifndef GLEANER_GLIBC_STREAMS_H
#define GLEANER_GLIBC_STREAMS_H

void libc_lock_streams(void) __asm__("_IO_list_lock");
void libc_unlock_streams(void) __asm__("_IO_list_unlock");
void libc_reset_streams_lock(void) __asm__("_IO_list_resetlock");

#endif
