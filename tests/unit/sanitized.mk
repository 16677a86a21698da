# Builds a unit test, and the collector for it, with the sanitizers. sanitized.test sets `top`.
CC = gcc
CPPFLAGS = -D_GNU_SOURCE -I$(top)/src -DBINDIR_FROM_LIBDIR='"."'
CFLAGS = -std=gnu11 -O1 -g1 -fvisibility=hidden -fno-plt \
	-fsanitize=address,undefined -fno-sanitize-recover=all
LDFLAGS = -Wl,-z,now -Wl,--wrap=proc_visit_mappings,--wrap=__asan_handle_no_return

sources = $(wildcard $(top)/src/*/*.[cS] $(top)/tests/unit/support/*.c)
objects = $(sources:$(top)/%=objects/%.o)

unit/%: $(top)/tests/unit/%.c libunit.a
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^

libunit.a: $(objects)
	$(AR) rcs $@ $^

objects/%.o: $(top)/%
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
