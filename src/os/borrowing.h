/* The kernel takes a reference to a file while we list or read its descriptor in /proc, or copy the
 * table. A close that came just then would not be the last, and would return with the file's lock
 * or port still held. So the program's closes wait until what was borrowed has been given back. */
#ifndef GLEANER_OS_BORROWING_H
#define GLEANER_OS_BORROWING_H

/* For one thread at a time, around such work. The second is for any point at which it holds no
 * file, and the last also for the child of a fork. */
void borrowing_begin(void);
void borrowing_give_back(void);
void borrowing_end(void);

/* For any thread or handler, once it has closed a descriptor of the program's. */
void borrowing_await_return(void);

#endif
