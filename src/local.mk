# The option table and its parser, which the library and the command share.
noinst_LTLIBRARIES += src/liboptions.la
src_liboptions_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
src_liboptions_la_SOURCES = src/base/text.c src/base/text.h src/runtime/options.c src/runtime/options.h
