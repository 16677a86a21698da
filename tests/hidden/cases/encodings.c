/* Ways to keep a pointer that no collector can see. The records are only read. */
#include "../records.h"

CASE(xored_with_a_key)
{
    read_while_leaking(&xored);
}

static char lines[FEW][24];

static void print(size_t index, struct record *record)
{
    snprintf(lines[index], sizeof lines[index], "%p", (void *)record);
}

static struct record *parse(size_t index)
{
    return (struct record *)strtoul(lines[index], NULL, 16);
}

CASE(printed_as_text)
{
    read_while_leaking(&(struct hideout){print, parse});
}

static int file;

static void save(size_t index, struct record *record)
{
    const uintptr_t word = (uintptr_t)record;
    CHECK(pwrite(file, &word, sizeof word, (off_t)(index * sizeof word)) == sizeof word);
}

static struct record *load(size_t index)
{
    uintptr_t word;
    CHECK(pread(file, &word, sizeof word, (off_t)(index * sizeof word)) == sizeof word);
    return (struct record *)word;
}

CASE(kept_in_a_file)
{
    FILE *stream = tmpfile();
    CHECK(stream);
    file = fileno(stream);
    read_while_leaking(&(struct hideout){save, load});
    CHECK(fclose(stream) == 0);
}

static intptr_t base;
static int32_t offsets[FEW];

static void compress(size_t index, struct record *record)
{
    if (index == 0)
        base = (intptr_t)record;
    const intptr_t offset = ((intptr_t)record - base) / 8;
    CHECK(offset >= INT32_MIN && offset <= INT32_MAX);
    offsets[index] = (int32_t)offset;
}

static struct record *expand(size_t index)
{
    return (struct record *)(base + (intptr_t)offsets[index] * 8);
}

CASE(offsets_of_32_bits)
{
    read_while_leaking(&(struct hideout){compress, expand});
}

/* Each link is the XOR of the addresses of both neighbours. */
static struct record *head, *tail;

static void append(size_t index, struct record *record)
{
    record->link = (uintptr_t)tail;
    if (index == 0)
        head = record;
    else
        tail->link ^= (uintptr_t)record;
    tail = record;
}

NAMED static struct record *walk(size_t index)
{
    static struct record *previous, *current;
    CHECK(index == 0 || current);
    struct record *next = index ? (struct record *)(current->link ^ (uintptr_t)previous) : head;
    previous = index ? current : NULL;
    return current = next;
}

CASE(xor_list)
{
    read_while_leaking(&(struct hideout){append, walk});
}
