#include "arch/spill.h"

#include <unwind.h>

static void (*spill_cleanup)(void);

void spill_on_unwinding(void (*cleanup)(void))
{
    spill_cleanup = cleanup;
}

/* A personality routine of our own, because the compiler's cleanups would link libgcc_s. */
__attribute__((visibility("hidden"))) _Unwind_Reason_Code spill_personality(int version,
                                                                            _Unwind_Action actions);

_Unwind_Reason_Code spill_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if ((actions & _UA_CLEANUP_PHASE) && spill_cleanup)
        spill_cleanup();
    return _URC_CONTINUE_UNWIND;
}
