/* Calls that open every protected page, over and over. */
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "../support/leak.h"
#include "../support/system.h"

static void call_vfork(void)
{
    const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(0);
    CHECK(wait_status(child) == 0);
}

static void ask(unsigned long request, int expected)
{
    const int descriptor = socket(AF_UNIX, SOCK_DGRAM, 0);
    struct ifreq *interface = cold_buffer();
    strcpy(interface->ifr_name, "lo");
    CHECK(ioctl(descriptor, request, interface) == expected && close(descriptor) == 0);
}

static void ask_driver(void)
{
    ask(SIOCDEVPRIVATE, -1);
}

static void ask_for_index(void)
{
    ask(SIOCGIFINDEX, 0);
}

/* Into blocks that may be black already. */
static void renew_parcels(void)
{
    static parcel_slot *places[256];
    static size_t turn;
    parcel_slot **place = &places[turn++ % COUNT_OF(places)];
    if (*place)
        parcels_verify(*place);
    else
        CHECK((*place = malloc(PAGE)));
    parcels_fill(*place);
    write_to_ballast();
}

static void keep_company(void (*habit)(void))
{
    bound_mib += 64;
    add_ballast(16 * MIB);
    REPEAT_WHILE_LEAKING(habit, renew_parcels);
}

CASE(by_vfork)
{
    keep_company(call_vfork);
}

CASE(by_a_driver)
{
    keep_company(ask_driver);
}

CASE(not_by_a_common_ioctl)
{
    keep_company(ask_for_index);
}
