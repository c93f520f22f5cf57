/* How a compiled tensor program is called, in a process that compiled it or from a library. This is
 * C, since the entry points of a library are. */
#pragma once

#include <cotan/cotan.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*cotan_entry)(const void *const *inputs, void *const *outputs, void *workspace);

/** Allocates nothing once it has run, and may run on several threads at once. */
cotan_status cotan_program_call(cotan_entry entry, int64_t workspace_bytes,
                                const void *const *inputs, void *const *outputs);
/** The same, and quicker, for an entry that needs neither a workspace nor the runtime. */
cotan_status cotan_program_call_leaf(cotan_entry entry, const void *const *inputs,
                                     void *const *outputs);

#ifdef __cplusplus
}
#endif
