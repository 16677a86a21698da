# The formats in which a leak report is written.
# The fuzzers build these files too.
FORMATS_FILES = \
	tools/formats/baseline.c \
	tools/formats/details.c tools/formats/details.h \
	tools/formats/dot.c \
	tools/formats/format.c tools/formats/format.h \
	tools/formats/html.c \
	tools/formats/html_flame.c \
	tools/formats/html_parts.c tools/formats/html_parts.h \
	tools/formats/html_ring.c \
	tools/formats/json.c tools/formats/json.h \
	tools/formats/junit.c \
	tools/formats/sarif.c \
	tools/formats/suppressions.c \
	tools/formats/tap.c \
	tools/formats/text.c tools/formats/text.h
tools_gleaner_SOURCES += $(FORMATS_FILES)
