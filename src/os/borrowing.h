/* To list or read a descriptor in /proc, the kernel takes a reference to its file for a moment. A
 * close that came just then would not be the last, and would return with the file's lock or port
 * still held. So the program's closes wait until what was borrowed has been given back. */
#ifndef GLEANER_OS_BORROWING_H
#define GLEANER_OS_BORROWING_H

/* For whoever runs the cycle, around a walk over the program's descriptors. The second is for any
 * point between two of its calls, and the last also for the child of a fork. */
void borrowing_begin(void);
void borrowing_give_back(void);
void borrowing_end(void);

/* For any thread or handler, once it has closed a descriptor of the program's. */
void borrowing_await_return(void);

#endif
