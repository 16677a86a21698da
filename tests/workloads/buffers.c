/* Large blocks. `churn` replaces and fills buffers of 2 to 20 MiB; `grow` doubles two by realloc.
 * usage: buffers churn|grow */
#include "workload.h"

static unsigned long churn(void)
{
    unsigned char *buffers[16] = {0};
    unsigned long sum = 0, random = 1;
    for (int i = 0; i < 1000; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        unsigned char **buffer = &buffers[random >> 60];
        size_t size = 2 * MIB + (random >> 24) % (18 * MIB);
        sum += *buffer ? (*buffer)[MIB] : 0;
        free(*buffer);
        *buffer = memset(allocate(size), i, size);
    }
    for (int i = 0; i < 16; i++)
        free(buffers[i]);
    return sum;
}

static unsigned long grow(void)
{
    unsigned long sum = 0;
    for (int round = 0; round < 3; round++) {
        unsigned char *buffers[2] = {0};
        for (size_t have = 0, want = 65536; want <= 256 * MIB; have = want, want *= 2)
            for (int i = 0; i < 2; i++) {
                buffers[i] = realloc(buffers[i], want);
                if (!buffers[i])
                    abort();
                memset(buffers[i] + have, i + 1, want - have);
            }
        for (int i = 0; i < 2; i++) {
            sum += buffers[i][0] + buffers[i][100 * MIB];
            free(buffers[i]);
        }
    }
    return sum;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        usage("buffers churn|grow");
    printf("%lu\n", strcmp(argv[1], "grow") == 0 ? grow() : churn());
    return 0;
}
