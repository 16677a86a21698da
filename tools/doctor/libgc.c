#include "libgc.h"

#include "common/words.h"
#include "launch/library.h"
#include "row.h"

static bool conclude(bool works, const char *verdict)
{
    row_print("gleaner run --gc", verdict);
    if (!works)
        row_print("what to do", "Without --gc, Gleaner still serves malloc, and libgc the rest.");
    return works;
}

bool libgc_report(const struct libgc_use *use)
{
    puts("\nBoehm's collector");
    row_print("libgc", use->kind == LIBGC_STATIC ? "linked in statically" : use->soname);
    row_print("used by", use->file);
    const struct library library = library_find_libgc();
    const char *obstacle = libgc_obstacle(use);
    if (obstacle || !library.path)
        return conclude(false,
                        words_compose("cannot work: %s", obstacle ? obstacle : library.problem));

    const struct libgc_coverage coverage = libgc_cover(use, library.path);
    row_print("Gleaner's libgc", library.path);
    row_print("imports", words_count(coverage.import_count, "symbol"));
    if (*coverage.lacking)
        row_print("lacking", coverage.lacking);
    if (*coverage.refused)
        row_print("refused", coverage.refused);
    if (*coverage.lacking)
        return conclude(false, "cannot work: the loader ends a program that needs what is lacking");
    return conclude(true, *coverage.refused
                              ? "should work, unless the program calls what is refused"
                              : "works");
}
