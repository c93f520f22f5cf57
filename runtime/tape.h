// The tape: a bump allocator per thread, whose chunks are reused from one request to the next.
#pragma once

#include <cstdint>

namespace cotan::runtime {

struct Tape;

/// The tape that this thread allocates from.
Tape *currentTape();
/// Makes this thread allocate from `tape`, and returns the one that it used before.
Tape *switchTape(Tape *tape);
/// The tapes of the `count` threads of a team that the owner of `tape` starts. They last as long
/// as `tape` does.
Tape *const *helperTapes(Tape *tape, int64_t count);

} // namespace cotan::runtime
