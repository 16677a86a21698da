/* What a program may do with blocks that it hides, besides reading them. */
#include "../records.h"

CASE(written)
{
    make_hidden(&xored, FEW);
    for (unsigned round = 0; round < ROUNDS; round++) {
        leak_round(NULL);
        write_hidden(&xored, FEW, round);
    }
    conclude(BOUND_MIB);
}

/* The first half goes unread, so that `free` is the first to hear of them. */
NAMED static void free_hidden(void)
{
    for (size_t i = 0; i < FEW; i++) {
        struct record *record = xored.get(i);
        CHECK(i < FEW / 2 || record_intact(record, i));
        free(record);
    }
}

CASE(freed_late)
{
    make_hidden(&xored, FEW);
    for (int round = 0; round < ROUNDS; round++) {
        if (round == 3 * ROUNDS / 4)
            free_hidden();
        leak_round(NULL);
    }
    conclude(BOUND_MIB);
}

NAMED static void resize_hidden(size_t bytes)
{
    for (size_t i = 0; i < FEW; i++) {
        struct record *record = realloc(xored.get(i), bytes);
        CHECK(record && record_intact(record, i));
        xored.put(i, record);
    }
}

CASE(resized)
{
    make_hidden(&xored, FEW);
    for (size_t round = 1; round <= ROUNDS; round++) {
        leak_round(NULL);
        if (round % 24 == 0)
            resize_hidden(sizeof(struct record) + 8 * round);
    }
    conclude(BOUND_MIB);
}

NAMED static void send_hidden(int file)
{
    for (size_t i = 0; i < FEW; i++)
        CHECK(write(file, xored.get(i), sizeof(struct record)) == sizeof(struct record));
}

CASE(given_to_the_kernel)
{
    FILE *stream = tmpfile();
    CHECK(stream);
    make_hidden(&xored, FEW);
    for (int round = 0; round < ROUNDS; round++)
        leak_round(NULL);
    send_hidden(fileno(stream));

    CHECK(fseek(stream, 0, SEEK_SET) == 0);
    for (size_t i = 0; i < FEW; i++) {
        struct record copy;
        CHECK(fread(&copy, sizeof copy, 1, stream) == 1 && record_intact(&copy, i));
    }
    CHECK(fclose(stream) == 0);
    conclude(BOUND_MIB);
}

/* The next two grow to 20 MiB, far past any allowance. Only their earliest records give a sign. */
enum { EARLY = 512 };

CASE(growing_and_written)
{
    for (unsigned round = 0; round < ROUNDS; round++) {
        make_hidden(&xored, FEW);
        leak_round(NULL);
        write_hidden(&xored, EARLY, round);
    }
    read_hidden(&xored);
    conclude(BOUND_MIB);
}

/* It starts slowly, so that cycles see the early records both hidden and shown in good time. */
CASE(growing_and_shown)
{
    enum { SHOW_AT = 8, HIDE_AT = 18 };
    static struct record *volatile shown[EARLY];

    for (int round = 0; round < ROUNDS; round++) {
        make_hidden(&xored, round < HIDE_AT ? EARLY : 3 * FEW / 2);
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            shown[i] = round >= SHOW_AT && round < HIDE_AT ? xored.get(i) : NULL;
        leak_round(NULL);
    }
    read_hidden(&xored);
    conclude(BOUND_MIB);
}
