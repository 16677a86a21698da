VALGRIND = valgrind

check-%: %.c words.c
	$(CC) -g -o $* $^
	$(RUN) ./$*

memcheck-%: check-%
	$(VALGRIND) -q --leak-check=full --show-reachable=yes --track-origins=yes --error-exitcode=9 ./$*
