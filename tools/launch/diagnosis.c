#include "diagnosis.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "binary.h"
#include "common/words.h"
#include "dependencies.h"
#include "library.h"
#include "program.h"
#include "script.h"

/* The kernel follows no more interpreters than this. */
enum { MOST_INTERPRETERS = 5 };

/* Adds a concern. Its problem is a sentence made of the executable's name and `predicate`. */
static void add(struct diagnosis *diagnosis, enum outlook outlook, const char *predicate,
                const char *advice)
{
    struct concern *concern = diagnosis->concerns;
    while (concern->problem)
        concern++;
    if (concern < diagnosis->concerns + MOST_CONCERNS)
        *concern =
            (struct concern){words_compose("%s %s", diagnosis->executable, predicate), advice};
    if (outlook > diagnosis->outlook)
        diagnosis->outlook = outlook;
}

/* `gains` tells whether running it would give this user something that they lack. */
static void add_privilege(struct diagnosis *diagnosis, const char *privilege, bool gains,
                          const char *exempt)
{
    struct statvfs filesystem;
    bool honoured =
        prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
        !(statvfs(diagnosis->executable, &filesystem) == 0 && (filesystem.f_flag & ST_NOSUID));
    if (gains && honoured)
        add(diagnosis, OUTLOOK_NO_EFFECT,
            words_compose("%s, so the loader will ignore LD_PRELOAD", privilege),
            words_compose("Run it as %s, or run a plain copy of the file.", exempt));
    else
        add(diagnosis, OUTLOOK_DOUBTFUL,
            words_compose(
                "%s: preloading works here, but not for a user who gains privileges by it",
                privilege),
            words_compose("Always run it as %s, or run a plain copy of the file.", exempt));
}

static void check_privileges(struct diagnosis *diagnosis)
{
    struct stat status;
    if (stat(diagnosis->executable, &status) != 0)
        return;
    if (status.st_mode & S_ISUID)
        add_privilege(diagnosis, "is setuid", status.st_uid != getuid(), "its owner");
    if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP))
        add_privilege(diagnosis, "is setgid", status.st_gid != getgid(), "its group");
    if (getxattr(diagnosis->executable, "security.capability", NULL, 0) > 0)
        add_privilege(diagnosis, "has file capabilities", getuid() != 0, "root");
}

static void add_sanitizer(struct diagnosis *diagnosis, const char *sanitizer)
{
    if (diagnosis->outlook != OUTLOOK_CONFLICT)
        add(diagnosis, OUTLOOK_CONFLICT,
            words_compose("uses %s, which must own malloc and cannot share a process with Gleaner",
                          sanitizer),
            "Use a build without -fsanitize.");
}

static void check_library(const char *path, void *data)
{
    struct diagnosis *diagnosis = data;
    if (library_is_gleaner(path) || strcmp(basename(path), "libc.so.6") == 0)
        return;
    libgc_note_file(&diagnosis->libgc, path);
    struct binary library = binary_read(path);
    if (library.sanitizer)
        add_sanitizer(diagnosis, library.sanitizer);
    else if (library.malloc == MALLOC_WRAPPER)
        add(diagnosis, OUTLOOK_DOUBTFUL,
            words_compose("loads a wrapper for malloc from %s, which Gleaner's malloc will bypass",
                          path),
            "If the wrapper must run, name that library before Gleaner's in LD_PRELOAD.");
    else if (library.malloc == MALLOC_ALLOCATOR)
        add(diagnosis, OUTLOOK_DOUBTFUL,
            words_compose("loads its own malloc from %s, which Gleaner's will replace", path),
            "Its operator new is replaced too. Blocks from its own arenas and heaps are not "
            "collected, and its settings and statistics do not cover Gleaner's blocks.");
}

static void check_dynamic(struct diagnosis *diagnosis, const struct binary *binary)
{
    if (strstr(basename(binary->loader), "musl")) {
        add(diagnosis, OUTLOOK_CONFLICT, "is linked against musl, and Gleaner needs glibc",
            "Use a build for glibc.");
        return;
    }
    if (access(binary->loader, F_OK) != 0) {
        add(diagnosis, OUTLOOK_NO_EFFECT,
            words_compose("needs the loader %s, which is missing", binary->loader),
            "Install it, or use a build for this system.");
        return;
    }

    libgc_note_file(&diagnosis->libgc, diagnosis->executable);
    if (binary->sanitizer)
        add_sanitizer(diagnosis, binary->sanitizer);
    else if (binary->malloc == MALLOC_ALLOCATOR)
        add(diagnosis, OUTLOOK_NO_EFFECT,
            "defines its own malloc, an allocator that comes before any that is preloaded",
            "Use a build with the system's malloc.");
    else if (strcmp(basename(binary->loader), GLIBC_LOADER_NAME) != 0)
        add(diagnosis, OUTLOOK_DOUBTFUL,
            words_compose("uses the loader %s, which may not be glibc's", binary->loader),
            "If it fails to start, use a build for glibc 2.34 or later.");
    else if (!binary->has_auditor)
        dependencies_visit(diagnosis->executable, check_library, diagnosis);
    check_privileges(diagnosis);
}

static void check_binary(struct diagnosis *diagnosis, const struct binary *binary)
{
    switch (binary->kind) {
    case BINARY_NOT_ELF:
    case BINARY_DAMAGED:
        add(diagnosis, OUTLOOK_NO_EFFECT, "is neither a whole ELF program nor a script",
            "Check that it is complete, and meant for Linux.");
        break;
    case BINARY_32_BIT:
        add(diagnosis, OUTLOOK_NO_EFFECT, "is a 32-bit program, which cannot load Gleaner",
            "Use a build for x86-64.");
        break;
    case BINARY_OTHER_MACHINE:
        add(diagnosis, OUTLOOK_NO_EFFECT, "is built for another architecture than x86-64",
            "Use a build for x86-64.");
        break;
    case BINARY_NOT_A_PROGRAM:
        add(diagnosis, OUTLOOK_NO_EFFECT, "is a library or an object file, not a program",
            "Name the program that uses it.");
        break;
    case BINARY_STATIC:
    case BINARY_STATIC_PIE:
        add(diagnosis, OUTLOOK_NO_EFFECT,
            words_compose("is statically linked%s, so nothing can be preloaded into it",
                          binary->kind == BINARY_STATIC_PIE ? " (static-pie)" : ""),
            "Use a dynamically linked build.");
        break;
    case BINARY_LOADER:
        break;
    case BINARY_DYNAMIC:
        check_dynamic(diagnosis, binary);
        break;
    }
}

/* Moves on to the script's interpreter. Returns false if there is none to be had. */
static bool follow(struct diagnosis *diagnosis, struct script script)
{
    const char *name = script.interpreter, *path = name;
    int obstacle = program_obstacle(path);
    if (!obstacle && script.command) {
        name = script.command;
        path = program_search(name);
        obstacle = path ? 0 : errno;
    }
    if (obstacle)
        add(diagnosis, OUTLOOK_NO_EFFECT,
            words_compose("needs the interpreter '%s': %s", name, strerror(obstacle)),
            "Install it, or correct the script's first line.");
    else
        diagnosis->executable = path;
    return !obstacle;
}

struct diagnosis diagnose(const char *path)
{
    struct diagnosis diagnosis = {.executable = path};
    for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
        if (eaccess(diagnosis.executable, R_OK) != 0) {
            add(&diagnosis, OUTLOOK_DOUBTFUL, "cannot be read, so how it is linked is unknown",
                "Run 'gleaner doctor' on it as a user who can read it.");
            check_privileges(&diagnosis);
            return diagnosis;
        }
        struct binary binary = binary_read(diagnosis.executable);
        struct script script = script_read(diagnosis.executable);
        if (binary.kind != BINARY_NOT_ELF || !script.interpreter) {
            check_binary(&diagnosis, &binary);
            return diagnosis;
        }
        if (!follow(&diagnosis, script))
            return diagnosis;
    }
    add(&diagnosis, OUTLOOK_NO_EFFECT, "is one of too many scripts that interpret each other",
        "Name a real program in the first line.");
    return diagnosis;
}
