REPORT_TESTS = \
	tests/reports/recipes.test \
	tests/reports/baselines.test \
	tests/reports/ctl.test \
	tests/reports/errors.test \
	tests/reports/formats.test \
	tests/reports/names.test \
	tests/reports/resources.test \
	tests/reports/sanitizer.test \
	tests/reports/suppressions.test \
	tests/reports/tree.test \
	tests/reports/verdicts.test
TESTS += $(REPORT_TESTS)
EXTRA_DIST += $(REPORT_TESTS) tests/reports/.clang-tidy tests/reports/baseline-2.json \
	tests/reports/control.py tests/reports/misuse.c tests/reports/project \
	tests/reports/reports.sh tests/reports/sarif.py tests/reports/sender.py \
	tests/reports/shapes.cc tests/reports/stacks.c tests/reports/subject.c \
	tests/reports/terminal.py tests/reports/version-1.json tests/reports/version-1.txt
