REPORT_TESTS = \
	tests/reports/ctl.test \
	tests/reports/formats.test \
	tests/reports/names.test \
	tests/reports/suppressions.test \
	tests/reports/tree.test
TESTS += $(REPORT_TESTS)
EXTRA_DIST += $(REPORT_TESTS) tests/reports/.clang-tidy tests/reports/control.py \
	tests/reports/reports.sh tests/reports/sender.py tests/reports/shapes.cc \
	tests/reports/subject.c tests/reports/terminal.py tests/reports/version-1.json \
	tests/reports/version-1.txt
