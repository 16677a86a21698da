#include "binding/binding.h"

static const char *const allocator_names[] = {
    "malloc",         "calloc",        "realloc",        "reallocarray",
    "free",           "cfree",         "memalign",       "aligned_alloc",
    "posix_memalign", "valloc",        "pvalloc",        "malloc_usable_size",
    "malloc_trim",    "mallopt",       "mallinfo",       "mallinfo2",
    "__libc_malloc",  "__libc_calloc", "__libc_realloc", "__libc_memalign",
    "__libc_free",    "__libc_valloc", "__libc_pvalloc", "__libc_mallopt",
    "__libc_mallinfo"};

/* The ways in which a wrapper reaches the allocator that it hides. */
static const char *const libc_allocators[] = {"__libc_malloc", "__libc_calloc", "__libc_realloc",
                                              "__libc_memalign", NULL};
static const char *const siblings[] = {"calloc",         "realloc",       "memalign",
                                       "posix_memalign", "aligned_alloc", NULL};
static const char *const look_ups[] = {"dlsym", "dlvsym", NULL};

static struct {
    struct dynamic own, libc;
    struct dynamic front; /* whose malloc the program calls, if that is not ours */
    void (*libc_free)(void *block);
    struct mallinfo (*libc_mallinfo)(void);
    struct dynamic rival;
    void (*rival_free)(void *block); /* NULL unless its malloc would be the program's without us */
    size_t (*rival_usable_size)(void *block);
    struct lock lock; /* for redirecting */
    atomic_bool allocator_is_redirected, all_is_redirected;
    const char *_Atomic own_allocator;
} binding = {.lock = LOCK_OF(RANK_BINDING)};

/* A malloc that comes with no free must hand out blocks that libc's will take. */
static bool calls_libc_allocator(const struct dynamic *module)
{
    if (!dynamic_defines(module, "free") && dynamic_refers_to(module, siblings))
        return true;
    return !dynamic_defines(module, "__libc_malloc") && dynamic_refers_to(module, libc_allocators);
}

/* One that goes through dlsym is taken for an allocator until it has done so. */
static void note_front(const struct dynamic *module)
{
    binding.front = *module;
    if (calls_libc_allocator(module))
        return;
    binding.own_allocator =
        module->module == dynamic_executable()
            ? "the program has an allocator of its own: it defines malloc, and "
              "Gleaner does not see those blocks"
            : "the program has an allocator of its own: a library before Gleaner "
              "defines malloc, and Gleaner does not see those blocks";
}

static void note_libc(const struct dynamic *module)
{
    binding.libc = *module;
    binding.libc_free = dynamic_find(module, "__libc_free");
    binding.libc_mallinfo = dynamic_find(module, "__libc_mallinfo");
}

static bool is_known_rival(const struct dynamic *module)
{
    return dynamic_find(module, "mallocx") || dynamic_find(module, "tc_malloc") ||
           dynamic_find(module, "mi_malloc");
}

/* A wrapper's operator new ends at our malloc as it is, and may count or check on the way. */
static bool is_rival(const struct dynamic *module)
{
    return is_known_rival(module) ||
           !(calls_libc_allocator(module) || dynamic_refers_to(module, look_ups));
}

static void redirect_allocator_in(const struct dynamic *module)
{
    const struct unsealed symbols = dynamic_unseal(module, module->symbols);
    for (size_t i = 0; !range_is_empty(symbols.pages) && i < COUNT_OF(allocator_names); i++)
        dynamic_redirect(module, allocator_names[i],
                         dynamic_find(&binding.own, allocator_names[i]));
    dynamic_seal(symbols);
}

static void note_rival(const struct dynamic *module)
{
    binding.rival = *module;
    if (binding.libc.module)
        return;
    binding.rival_free = dynamic_find(module, "free");
    binding.rival_usable_size = dynamic_find(module, "malloc_usable_size");
}

void binding_init(void)
{
    for (const struct link_map *each = dynamic_executable(); each; each = each->l_next) {
        const struct dynamic module = dynamic_of(each);
        if (!dynamic_defines(&module, "malloc"))
            continue;
        if (each == dynamic_own_module()) {
            binding.own = module;
        } else if (dynamic_find(&module, "gnu_get_libc_version")) {
            note_libc(&module);
        } else if (!binding.own.module) {
            if (!binding.front.module)
                note_front(&module);
        } else if (!binding.rival.module && is_rival(&module)) {
            note_rival(&module);
        }
    }
}

const struct dynamic *binding_rival(void)
{
    return binding.rival.module ? &binding.rival : NULL;
}

void binding_redirect_rival(void)
{
    redirect_allocator_in(&binding.rival);
}

bool binding_is_allocator_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(allocator_names); i++)
        if (strcmp(name, allocator_names[i]) == 0)
            return true;
    return false;
}

static bool can_redirect(void)
{
    return binding.own.module && binding.libc.module;
}

bool binding_is_wrapped_name(const char *name)
{
    return can_redirect() && dynamic_find(&binding.own, name) && dynamic_find(&binding.libc, name);
}

static void redirect_allocator(void)
{
    redirect_allocator_in(&binding.libc);
}

static bool is_defined_before_libc(const char *name)
{
    for (const struct link_map *each = binding.own.module->l_next;
         each && each != binding.libc.module; each = each->l_next) {
        const struct dynamic module = dynamic_of(each);
        if (dynamic_defines(&module, name))
            return true;
    }
    return false;
}

/* If a library between us and libc wraps it too, we call that library and it asks for libc's.
 * Giving it ours would close a circle. */
static void redirect_wrapper(const char *name, void *wrapper, void *unused)
{
    (void)unused;
    if (!is_defined_before_libc(name))
        dynamic_redirect(&binding.libc, name, wrapper);
}

static void redirect_wrappers(void)
{
    const struct unsealed symbols = dynamic_unseal(&binding.libc, binding.libc.symbols);
    if (!range_is_empty(symbols.pages))
        dynamic_visit_exports(&binding.own, redirect_wrapper, NULL);
    dynamic_seal(symbols);
}

static void once(struct thread *self, atomic_bool *is_done, void (*redirect)(void))
{
    if (*is_done || !can_redirect())
        return;
    thread_begin_busy(self);
    lock_acquire(&binding.lock);
    if (!*is_done)
        redirect();
    *is_done = true;
    lock_release(&binding.lock);
    thread_end_busy(self);
}

void binding_redirect_allocator(struct thread *self)
{
    once(self, &binding.allocator_is_redirected, redirect_allocator);
}

void binding_redirect_all(struct thread *self)
{
    binding_redirect_allocator(self);
    once(self, &binding.all_is_redirected, redirect_wrappers);
}

void binding_note_look_up(uintptr_t caller)
{
    struct module module;
    if (binding.own_allocator && module_find(caller, &module) &&
        module.bias == binding.front.module->l_addr)
        binding.own_allocator = NULL;
}

const char *binding_own_allocator(void)
{
    return binding.own_allocator;
}

bool binding_is_loaders_call(stack_id stack)
{
    if (LIKELY(!binding.front.module) || !stack)
        return false;
    const struct depot_stack frames = depot_stack(stack);
    for (size_t i = 0; i < frames.count && frames.frames[i].module; i++) {
        const uintptr_t bias = depot_module(frames.frames[i].module)->bias;
        if (bias != binding.front.module->l_addr)
            return range_contains(module_of_loader(), bias + frames.frames[i].offset);
    }
    return false;
}

void binding_libc_free(void *block)
{
    binding.libc_free(block);
}

struct mallinfo binding_libc_mallinfo(void)
{
    return binding.libc_mallinfo ? binding.libc_mallinfo() : (struct mallinfo){0};
}

static bool may_be_rivals(uintptr_t address)
{
    return binding.rival_free && binding.rival_usable_size && !heap_contains(address) &&
           address % sizeof(void *) == 0;
}

size_t binding_rival_size(uintptr_t address)
{
    return may_be_rivals(address) ? binding.rival_usable_size((void *)address) : 0;
}

bool binding_rival_release(uintptr_t address)
{
    if (!may_be_rivals(address))
        return false;
    binding.rival_free((void *)address);
    return true;
}

void binding_at_fork(enum fork_stage stage)
{
    lock_at_fork(&binding.lock, stage);
}
