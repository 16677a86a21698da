/* The library's own copies of the libc functions that it calls with its locks held, or on threads
 * that libc does not know of. The loader would bind those calls to a program's function of the same
 * name, which may count them in thread-local storage, or allocate. These definitions are hidden, so
 * the linker binds our calls to them, those that the compiler makes up included, and nobody else's.
 *
 * Where speed matters they go on to libc by a reserved name, which no program defines. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It has another name in C, so that the compiler assumes nothing about it. */
#define PRIVATE(type, name, ...)                     \
    type private_##name(__VA_ARGS__) __asm__(#name); \
    __asm__(".hidden " #name);                       \
    type private_##name(__VA_ARGS__)

/* Keeps the compiler from turning a loop into a call of the very function that it is in. */
#define KEEP_LOOP(variable) __asm__("" : "+r"(variable))

void *libc_copy(void *target, const void *source, size_t size, size_t room) __asm__("__memcpy_chk");
void *libc_move(void *target, const void *source, size_t size,
                size_t room) __asm__("__memmove_chk");
void *libc_fill(void *target, int byte, size_t size, size_t room) __asm__("__memset_chk");
unsigned long libc_auxiliary_value(unsigned long type) __asm__("__getauxval");

PRIVATE(void *, memcpy, void *target, const void *source, size_t size)
{
    return libc_copy(target, source, size, size);
}

PRIVATE(void *, memmove, void *target, const void *source, size_t size)
{
    return libc_move(target, source, size, size);
}

PRIVATE(void *, memset, void *target, int byte, size_t size)
{
    return libc_fill(target, byte, size, size);
}

PRIVATE(unsigned long, getauxval, unsigned long type)
{
    return libc_auxiliary_value(type);
}

PRIVATE(int, memcmp, const uint8_t *one, const uint8_t *other, size_t size)
{
    typedef uint64_t __attribute__((aligned(1), may_alias)) any_word;
    size_t same = 0;
    while (size - same >= sizeof(any_word) &&
           *(const any_word *)(one + same) == *(const any_word *)(other + same))
        same += sizeof(any_word);
    for (; same < size; same++)
        if (one[same] != other[same])
            return one[same] - other[same];
    return 0;
}

/* clang calls this where only equality matters. */
PRIVATE(int, bcmp, const uint8_t *one, const uint8_t *other, size_t size)
{
    return private_memcmp(one, other, size);
}

PRIVATE(const void *, memchr, const uint8_t *bytes, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == (uint8_t)byte)
            return bytes + i;
    return NULL;
}

PRIVATE(const void *, memmem, const uint8_t *bytes, size_t size, const uint8_t *part, size_t length)
{
    for (size_t i = 0; i + length <= size; i++)
        if (private_memcmp(bytes + i, part, length) == 0)
            return bytes + i;
    return NULL;
}

PRIVATE(size_t, strlen, const char *string)
{
    size_t length = 0;
    for (; string[length]; length++)
        KEEP_LOOP(length);
    return length;
}

PRIVATE(int, strncmp, const char *one, const char *other, size_t most)
{
    for (size_t i = 0; i < most && (one[i] || other[i]); i++)
        if (one[i] != other[i])
            return (uint8_t)one[i] - (uint8_t)other[i];
    return 0;
}

PRIVATE(int, strcmp, const char *one, const char *other)
{
    return private_strncmp(one, other, SIZE_MAX);
}

PRIVATE(const char *, strchr, const char *string, int character)
{
    for (; *string != (char)character; string++)
        if (!*string)
            return NULL;
    return string;
}

PRIVATE(const char *, strrchr, const char *string, int character)
{
    const char *last = NULL;
    do
        last = *string == (char)character ? string : last;
    while (*string++);
    return last;
}

PRIVATE(const char *, strstr, const char *string, const char *part)
{
    return private_memmem((const uint8_t *)string, private_strlen(string), (const uint8_t *)part,
                          private_strlen(part));
}

static size_t count_leading(const char *string, const char *set, bool in_set)
{
    size_t count = 0;
    while (string[count] && (private_strchr(set, string[count]) != NULL) == in_set)
        count++;
    return count;
}

PRIVATE(size_t, strspn, const char *string, const char *accepted)
{
    return count_leading(string, accepted, true);
}

PRIVATE(size_t, strcspn, const char *string, const char *rejected)
{
    return count_leading(string, rejected, false);
}
