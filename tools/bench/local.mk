EXTRA_DIST += tools/bench/bench tools/bench/tables.jq

# Standard output holds the tables alone.
.PHONY: bench
bench:
	@$(MAKE) $(AM_MAKEFLAGS) all $(WORKLOADS) tests/workloads/containers >&2
	@$(top_srcdir)/tools/bench/bench $(BENCH)

.PHONY: clean-bench
clean-local: clean-bench
clean-bench:
	rm -rf bench
