#include "syscalls/controls.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/nsfs.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/rtc.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

/* Terminals and plain descriptors take flat arguments. What a driver's structure points to is
 * anyone's guess. */
enum call_outputs controls_outputs(unsigned request)
{
    switch (request) {
    /* clang-format off */
    case SIOCGIFCONF: case SIOCETHTOOL: case SIOCSHWTSTAMP: case SIOCGHWTSTAMP:
        return OUTPUTS_NESTED;

    case FIOSETOWN ... SIOCGSTAMPNS_OLD: case SIOCADDRT ... SIOCGIFNAME:
    case SIOCGIFFLAGS ... SIOCGIFCOUNT: case SIOCGIFTXQLEN: case SIOCSIFTXQLEN:
    case SIOCGMIIPHY ... SIOCSMIIREG: case SIOCOUTQNSD: case SIOCGSKNS: case SIOCDARP ... SIOCSARP:
    case SIOCGIFMAP: case SIOCSIFMAP:

    case BLKROSET: case BLKROGET: case BLKGETSIZE: case BLKGETSIZE64: case BLKFLSBUF: case BLKRAGET:
    case BLKSSZGET: case BLKBSZGET: case BLKPBSZGET: case BLKIOMIN: case BLKIOOPT: case BLKALIGNOFF:
    case BLKDISCARD: case BLKZEROOUT: case BLKROTATIONAL:

    case FS_IOC_GETFLAGS: case FS_IOC_SETFLAGS: case FS_IOC_GETVERSION: case FS_IOC_FIEMAP:
    case FS_IOC_FSGETXATTR: case FS_IOC_FSSETXATTR: case FICLONE: case FICLONERANGE: case FITRIM:

    case PERF_EVENT_IOC_ENABLE: case PERF_EVENT_IOC_DISABLE: case PERF_EVENT_IOC_REFRESH:
    case PERF_EVENT_IOC_RESET: case PERF_EVENT_IOC_PERIOD: case PERF_EVENT_IOC_ID:

    case NS_GET_USERNS: case NS_GET_PARENT: case NS_GET_NSTYPE: case NS_GET_OWNER_UID:
    case RNDGETENTCNT: case RTC_RD_TIME:
        return OUTPUTS_FLAT;
    /* clang-format on */
    default:
        return _IOC_TYPE(request) == _IOC_TYPE(TCGETS) ? OUTPUTS_FLAT : OUTPUTS_ANYWHERE;
    }
}
