#include "spans/spans.h"

#include "heap/heap.h"
#include "spans/blank.h"
#include "spans/holes.h"
#include "spans/large.h"
#include "spans/small.h"
#include "spans/units.h"

void spans_init(void)
{
    units_init();
    holes_init();
    blank_init();
    small_init();
}

void spans_check(void)
{
    heap_check();
    units_check();
    small_check();
}

void spans_at_fork(enum fork_stage stage)
{
    small_at_fork(stage);
    large_at_fork(stage);
    units_at_fork(stage);
}
