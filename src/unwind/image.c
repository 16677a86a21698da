#include "unwind/image.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "os/syscall.h"

/* Empty unless `whole` has all of it. */
static struct range part_of(struct range whole, uint64_t offset, uint64_t size)
{
    const bool fits = offset <= range_size(whole) && size <= range_size(whole) - offset;
    return fits ? range_at(whole.start + offset, size) : (struct range){0};
}

/* The flags keep a FIFO or a terminal by that name from doing harm. */
static struct range map_file(const char *path)
{
    struct stat status = {0};
    const long file =
        os_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return (struct range){0};
    os_syscall(SYS_newfstatat, file, "", &status, AT_EMPTY_PATH);
    const long start = os_syscall(SYS_mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    os_syscall(SYS_close, file);
    return os_failed(start) ? (struct range){0}
                            : range_at((uintptr_t)start, (size_t)status.st_size);
}

bool image_open(struct image *image, const char *path)
{
    *image = (struct image){.file = map_file(path)};
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)part_of(image->file, 0, sizeof *header).start;
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64) {
        image_close(image);
        return false;
    }
    const struct range table =
        part_of(image->file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    image->header = header;
    image->sections = (const Elf64_Shdr *)table.start;
    image->section_count = range_size(table) / sizeof(Elf64_Shdr);
    return true;
}

void image_close(struct image *image)
{
    if (!range_is_empty(image->file))
        os_syscall(SYS_munmap, image->file.start, range_size(image->file));
    *image = (struct image){0};
}

const Elf64_Shdr *image_section_at(const struct image *image, size_t index)
{
    return index < image->section_count ? &image->sections[index] : NULL;
}

const Elf64_Shdr *image_section_named(const struct image *image, const char *name)
{
    const struct range names =
        image_contents(image, image_section_at(image, image->header->e_shstrndx));
    for (size_t i = 0; i < image->section_count; i++)
        if (image_has_string(names, image->sections[i].sh_name, name))
            return &image->sections[i];
    return NULL;
}

struct range image_contents(const struct image *image, const Elf64_Shdr *section)
{
    return section && section->sh_type != SHT_NOBITS
               ? part_of(image->file, section->sh_offset, section->sh_size)
               : (struct range){0};
}

bool image_has_string(struct range strings, size_t offset, const char *string)
{
    for (; offset < range_size(strings); offset++, string++) {
        const char found = *(const char *)(strings.start + offset);
        if (found != *string || !found)
            return found == *string;
    }
    return false;
}
