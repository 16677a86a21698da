/* The calls that close descriptors. They pass over those that we have kept (output/outlet.h), and
 * return only once we have no hold on the file (os/borrowing.h). */
#include "os/borrowing.h"
#include "output/outlet.h"
#include "syscalls/handlers.h"

long calls_let_go_of_file(const struct request *request)
{
    const long result = request_run(request);
    borrowing_await_return();
    return result;
}

long calls_close(const struct request *request)
{
    return outlets_have_kept((int)request->call.arguments[0]) ? 0 : calls_let_go_of_file(request);
}

long calls_close_range(const struct request *request)
{
    struct request piece = *request;
    uintptr_t *first = &piece.call.arguments[0], *last = &piece.call.arguments[1];
    const unsigned end = (unsigned)*last;
    for (int kept; (kept = outlets_next_kept((unsigned)*first)) >= 0 && (unsigned)kept <= end;
         *first = (uintptr_t)kept + 1) {
        *last = (uintptr_t)kept - 1;
        const long result = (unsigned)*first < (unsigned)kept ? calls_let_go_of_file(&piece) : 0;
        if ((int)result != 0 || (unsigned)kept == end)
            return result;
    }
    *last = end;
    return calls_let_go_of_file(&piece);
}
