// The tape: a bump allocator per thread, whose chunks are reused from one request to the next.
#pragma once

#include "abi.h"
#include "containers.h"
#include "spare_blocks.h"

#include <atomic>

namespace cotan::runtime {

struct Scratch;

class History;

/// A call to a deallocator that has yet to be made.
struct Free {
  cotan_deallocator deallocate;
  void *block;
  int64_t first, second;

  void run() const { deallocate(block, first, second); }
};

struct Tape;
struct Lease;
struct Task;

/// The threads that a request has started, other than OpenMP's. thread.cpp guards it.
struct Threads {
  /// Each has a tape while it runs.
  Array<Tape *> tapes, spare;
  /// Those that have yet to be joined, in reverse mode.
  Array<void *> started;
  std::atomic<int64_t> running = 0;

  Tape *takeTape(Tape *root);
  void finish();
};

[[noreturn]] void failForUnjoinedThread();

/// What a request has done with MPI. Only programs that use MPI have the code for it.
struct Messages {
  void (*finish)(Messages *);
};

struct Tape {
  struct Chunk;
  /// A position on a tape and on each of its helpers.
  struct Mark;

  Tape() = default;
  Tape(const Tape &) = delete;
  Tape &operator=(const Tape &) = delete;
  ~Tape();

  void *allocate(int64_t bytes, int64_t alignment) {
    const int64_t padding = -reinterpret_cast<intptr_t>(cursor) & (alignment - 1);
    if (bytes >= end - cursor - padding) [[unlikely]]
      return allocateFromNextChunk(bytes, alignment);
    char *block = cursor + padding;
    cursor = block + bytes;
    return block;
  }
  Mark *mark();
  /// A null mark is the start of the tape.
  void release(const Mark *mark);

  /// Whether other threads may be running code of the request.
  bool isBesideOthers() const { return task || root != this; }
  /// What counts against the budget, on this tape and its helpers.
  int64_t usedBytes() const;
  /// Frees unused chunks and blocks, here and in the helpers, until at most `bytes` of them are
  /// left. Returns how many are.
  int64_t trim(int64_t bytes);
  void freeDeferredSince(int64_t count);
  /// Ends the request, however far it got.
  void finish();

  /// The tape of the enclosing request, or the next idle tape.
  Tape *link = nullptr;
  /// The tape of the thread that opened the request.
  Tape *root = this;
  Array<Tape *> helpers;
  Array<Free> deferred;
  /// These run when the tape goes back to before where it was when they were added.
  Array<Free> attached;
  SpareBlocks spareBlocks;
  Array<void *> callersShadows;
  /// Of heap blocks that loops have allocated and that last until the request ends.
  int64_t heldBytes = 0;
  /// Of the chunks that it keeps while it is idle.
  int64_t idleBytes = 0;

  /// What this thread is running; null until the request has started another.
  Task *task = nullptr;
  Threads threads;
  /// This thread's, from malloc, and on the root the list of them all.
  Lease *lease = nullptr;
  std::atomic<Lease *> leases = nullptr;
  /// Tells requests apart, from their first parallel region on.
  int64_t serial = 0;

  /// See cotan_scratch_shadow.
  std::atomic<Scratch *> scratch = nullptr;
  Messages *messages = nullptr;

  /// The latest of the loops that have been logged and not yet reversed.
  History *latest = nullptr;
  /// The loop that is being logged or replayed.
  History *running = nullptr;
  /// The memory of all histories, and the tape that they have done without.
  int64_t historyBytes = 0, droppedBytes = 0;
  /// How many loops have begun, and how many are in the middle of their forward sweep.
  int64_t begunLoops = 0, openLoops = 0;
  /// Its threads may wait for each other through MPI, so they cannot take turns for a log.
  std::atomic<bool> keepsWholeTape = false;
  /// See cotan_loop_order_team.
  int64_t teamOrder = 0;

private:
  void *allocateFromNextChunk(int64_t bytes, int64_t alignment);
  void moveTo(Chunk *chunk, char *position);
  int64_t ownBytes() const;
  void detachSince(int64_t count);

  char *cursor = nullptr, *end = nullptr;
  Chunk *current = nullptr, *first = nullptr;
};

extern constinit thread_local Tape *threadTape;

/// The tape that this thread allocates from.
inline Tape *currentTape() { return threadTape; }
/// Makes this thread allocate from `tape`, and returns the one that it used before.
inline Tape *switchTape(Tape *tape) { return std::exchange(threadTape, tape); }
/// The tapes of the `count` threads of a team that the owner of `tape` starts. They last as long
/// as `tape` does.
Tape *const *helperTapes(Tape *tape, int64_t count);

void deleteScratch(Scratch *scratch);

/// cotan_tape_budget, cut down to where arithmetic on it cannot overflow.
int64_t budgetBytes();
/// Frees idle tapes until those that are left keep no more than the budget.
void trimIdleTapes();

} // namespace cotan::runtime
