/* What tells one build of a module from another, in trials and plans. It takes no lock, so any
 * thread or signal handler may call it. The module must stay loaded meanwhile. */
#ifndef GLEANER_SITES_BUILD_H
#define GLEANER_SITES_BUILD_H

#include "glibc/module.h"
#include "sites/depot.h"

#define BUILD_CODE_PREFIX "code-"

/* Adds its build id in lower-case hex. If it has none, adds "code-" and a hash of its executable
 * segments, which reads them all. A text of BUILD_ID_TEXT_BYTES has room for either. */
void module_spell_build(const struct module *module, struct text *text);

#endif
