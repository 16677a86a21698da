/* A program with an ordinary leak, for `tools/quickstart demo`: it answers requests from a small
 * cache, and forgets to free the entries that it evicts. It loses about 300 MiB. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { REQUESTS = 1200000, CACHE_SLOTS = 1000, REPLY_BYTES = 240 };

struct entry {
    uint32_t key;
    char reply[REPLY_BYTES];
};

static struct entry *cache[CACHE_SLOTS];

static const char *answer(uint32_t key)
{
    struct entry **slot = &cache[key % CACHE_SLOTS];
    if (!*slot || (*slot)->key != key) {
        *slot = malloc(sizeof **slot); /* the leak */
        if (!*slot) {
            perror("leaky");
            exit(EXIT_FAILURE);
        }
        (*slot)->key = key;
        snprintf((*slot)->reply, REPLY_BYTES, "the square of %" PRIu32 " is %" PRIu64, key,
                 (uint64_t)key * key);
    }
    return (*slot)->reply;
}

int main(void)
{
    uint32_t checksum = 0;
    for (uint32_t request = 0; request < REQUESTS; request++) {
        /* Every new key is followed by an older one, which is still in the cache. */
        const char *replies[] = {answer(request), answer(request - request % (CACHE_SLOTS / 2))};
        for (size_t i = 0; i < 2; i++)
            for (const char *byte = replies[i]; *byte; byte++)
                checksum = checksum * 31 + (uint8_t)*byte;
    }
    printf("checksum %08" PRIx32 "\n", checksum);
    return EXIT_SUCCESS;
}
