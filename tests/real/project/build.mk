# A compiler, an assembler, an archiver and a linker all have work here.
CC = gcc
CFLAGS = -O2 -g -Wall -fdebug-prefix-map=$(CURDIR)=.

frequent: frequent.o libtally.a
	$(CC) -o $@ $^

libtally.a: tally.o ranking.o
	$(AR) rcsD $@ $^

frequent.o ranking.o tally.o: tally.h
