#include "tape.h"

#include "history.h"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdio>
#include <new>

namespace cotan::runtime {

struct alignas(16) Tape::Chunk {
  Chunk *next;
  int64_t bytes;
  /// How much of the earlier chunks was in use when the tape got here.
  int64_t usedBefore;

  char *begin() { return reinterpret_cast<char *>(this + 1); }
  char *end() { return reinterpret_cast<char *>(this) + bytes; }
};

struct Tape::Mark {
  Chunk *chunk;
  char *cursor;
  int64_t heldBytes, attachedCount, helperCount;
  Mark **helpers;
};

constinit thread_local Tape *threadTape = nullptr;

namespace {

constexpr int64_t firstChunkBytes = int64_t{1} << 16;
constexpr int64_t largestChunkBytes = int64_t{1} << 25;
constexpr int64_t hugePageBytes = int64_t{1} << 21;

// Idle tapes keep their chunks, since fresh pages cost more than the arithmetic that fills them.
pthread_mutex_t idleLock = PTHREAD_MUTEX_INITIALIZER;
Tape *idleTapes = nullptr;
int64_t allIdleBytes = 0;

Tape::Chunk *newChunk(int64_t bytes, Tape::Chunk *next) {
  const bool huge = bytes >= hugePageBytes;
  void *memory = nullptr;
  if (posix_memalign(&memory, huge ? hugePageBytes : alignof(Tape::Chunk), bytes) != 0)
    outOfMemory("the tape", bytes);
  if (huge)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return new (memory) Tape::Chunk{next, bytes, 0};
}

Tape *newTape() { return new (resize<Tape>(nullptr, 1)) Tape; }

void deleteTape(Tape *tape) {
  tape->~Tape();
  std::free(tape);
}

/// Null unless the idle tapes keep more than `bytes`.
Tape *takeIdleTape(int64_t bytes = -1) {
  pthread_mutex_lock(&idleLock);
  Tape *tape = allIdleBytes > bytes ? idleTapes : nullptr;
  if (tape) {
    idleTapes = tape->link;
    allIdleBytes -= tape->idleBytes;
  }
  pthread_mutex_unlock(&idleLock);
  return tape;
}

void makeIdle(Tape *tape) {
  const int64_t budget = budgetBytes();
  pthread_mutex_lock(&idleLock);
  tape->idleBytes = tape->trim(budget - allIdleBytes);
  allIdleBytes += tape->idleBytes;
  tape->link = std::exchange(idleTapes, tape);
  pthread_mutex_unlock(&idleLock);
}

void setRoot(Tape *tape, Tape *root) {
  tape->root = root;
  for (Tape *helper : tape->helpers)
    setRoot(helper, root);
}

/// An idle tape or a new one, for a thread of `root`'s request, or for a request if that is null.
Tape *emptyTape(Tape *root) {
  Tape *tape = takeIdleTape();
  if (!tape)
    tape = newTape();
  setRoot(tape, root ? root : tape);
  return tape;
}

[[gnu::destructor]] void deleteIdleTapes() {
  while (Tape *tape = takeIdleTape())
    deleteTape(tape);
}

} // namespace

void outOfMemory(const char *purpose, int64_t bytes) {
  std::fprintf(stderr,
               "cotan: out of memory: cannot allocate %lld more bytes for %s. Lower "
               "COTAN_TAPE_BUDGET, or differentiate fewer steps per call; -Rpass=cotan shows what "
               "each loop saves and whether it can be checkpointed.\n",
               static_cast<long long>(bytes), purpose);
  std::exit(EXIT_FAILURE);
}

Tape::~Tape() {
  trim(0);
  for (Tape *helper : helpers)
    deleteTape(helper);
}

void *Tape::allocateFromNextChunk(int64_t bytes, int64_t alignment) {
  int64_t needed = 0;
  if (__builtin_add_overflow(bytes, alignment + int64_t{sizeof(Chunk)}, &needed))
    outOfMemory("the tape", bytes);
  Chunk *&next = current ? current->next : first;
  if (!next || next->bytes < needed) {
    Chunk *rest = next ? next->next : nullptr;
    std::free(next);
    const int64_t usual =
        current ? std::min(2 * current->bytes, largestChunkBytes) : firstChunkBytes;
    next = newChunk(std::max(needed, usual), rest);
  }
  next->usedBefore = ownBytes();
  moveTo(next, next->begin());
  return allocate(bytes, alignment);
}

void Tape::moveTo(Chunk *chunk, char *position) {
  current = chunk;
  cursor = position;
  end = chunk ? chunk->end() : nullptr;
}

Tape::Mark *Tape::mark() {
  Mark position{current, cursor, heldBytes, attached.size(), helpers.size(), nullptr};
  if (helpers.size() > 0)
    position.helpers = static_cast<Mark **>(allocate(helpers.bytes(), alignof(Mark *)));
  for (int64_t i = 0; i < helpers.size(); ++i)
    position.helpers[i] = helpers[i]->mark();
  return new (allocate(sizeof(Mark), alignof(Mark))) Mark(position);
}

void Tape::release(const Mark *mark) {
  for (int64_t i = 0; i < helpers.size(); ++i)
    helpers[i]->release(mark && i < mark->helperCount ? mark->helpers[i] : nullptr);
  heldBytes = mark ? mark->heldBytes : 0;
  detachSince(mark ? mark->attachedCount : 0);
  moveTo(mark ? mark->chunk : nullptr, mark ? mark->cursor : nullptr);
}

void Tape::detachSince(int64_t count) {
  for (; attached.size() > count; attached.truncate(attached.size() - 1))
    attached.back().run();
}

int64_t Tape::ownBytes() const {
  return current ? current->usedBefore + (cursor - current->begin()) : 0;
}

int64_t Tape::usedBytes() const {
  int64_t bytes = ownBytes() + heldBytes + historyBytes;
  for (const Tape *helper : helpers)
    bytes += helper->usedBytes();
  return bytes;
}

int64_t Tape::trim(int64_t bytes) {
  int64_t kept = 0;
  for (Chunk **chunk = current ? &current->next : &first; *chunk;) {
    if (kept + (*chunk)->bytes <= bytes) {
      kept += (*chunk)->bytes;
      chunk = &(*chunk)->next;
    } else {
      std::free(std::exchange(*chunk, (*chunk)->next));
    }
  }
  for (Tape *helper : helpers)
    kept += helper->trim(bytes - kept);
  return kept + spareBlocks.trim(bytes - kept);
}

void Tape::freeDeferredSince(int64_t count) {
  for (int64_t i = count; i < deferred.size(); ++i)
    deferred[i].run();
  deferred.truncate(count);
}

void failForUnjoinedThread() {
  cotan_fail("a differentiated function returned without joining a thread that it started. Join "
             "each of them, in code that Cotan compiles.");
}

Tape *Threads::takeTape(Tape *root) {
  if (spare.size() == 0) {
    tapes.push(emptyTape(root));
    return tapes.back();
  }
  Tape *tape = spare.back();
  spare.truncate(spare.size() - 1);
  return tape;
}

void Threads::finish() {
  if (running != 0)
    failForUnjoinedThread();
  for (Tape *tape : tapes)
    tape->finish();
  for (Tape *tape : tapes)
    makeIdle(tape);
  tapes.truncate(0);
  spare.truncate(0);
  started.truncate(0);
}

void Tape::finish() {
  threads.finish();
  task = nullptr;
  std::free(std::exchange(lease, nullptr));
  leases = nullptr;
  if (Messages *own = std::exchange(messages, nullptr))
    own->finish(own);
  running = nullptr;
  keepsWholeTape = false;
  while (latest)
    latest->destroy();
  // Those that this request had no use for go.
  spareBlocks.trim(0);
  for (const Free &call : deferred)
    if (reinterpret_cast<void *>(call.deallocate) != reinterpret_cast<void *>(&std::free) ||
        !spareBlocks.keep(call.block))
      call.run();
  deferred.truncate(0);
  detachSince(0);
  spareBlocks.endRequest();
  for (Tape *helper : helpers)
    helper->finish();
  if (scratch.load(std::memory_order_relaxed))
    deleteScratch(scratch.exchange(nullptr));
  heldBytes = droppedBytes = openLoops = teamOrder = serial = 0;
  moveTo(nullptr, nullptr);
}

Tape *const *helperTapes(Tape *tape, int64_t count) {
  while (tape->helpers.size() < count) {
    tape->helpers.push(newTape());
    tape->helpers.back()->root = tape->root;
  }
  return tape->helpers.begin();
}

void trimIdleTapes() {
  while (Tape *tape = takeIdleTape(budgetBytes()))
    deleteTape(tape);
}

} // namespace cotan::runtime

using namespace cotan::runtime;

void cotan_request_begin(int64_t version, void *const *shadows, int64_t count) {
  if (version > cotan_abi_version)
    cotan_fail("this code was compiled by a later release of Cotan than linked it. Link it with "
               "that release.");
  Tape *tape = emptyTape(nullptr);
  // A suspended request outlives its caller's list.
  tape->callersShadows.truncate(0);
  std::copy_n(shadows, count, tape->callersShadows.extend(count));
  tape->link = switchTape(tape);
}

void cotan_request_end() {
  Tape *tape = switchTape(threadTape->link);
  tape->finish();
  makeIdle(tape);
}

void *cotan_request_suspend() { return switchTape(threadTape->link); }

void cotan_request_resume(void *handle) {
  auto *tape = static_cast<Tape *>(handle);
  tape->link = switchTape(tape);
}

void *cotan_tape_alloc(int64_t bytes, int64_t alignment) {
  return threadTape->allocate(bytes, alignment);
}

void *cotan_tape_mark() { return threadTape->mark(); }

void cotan_tape_release(void *mark) { threadTape->release(static_cast<Tape::Mark *>(mark)); }

void cotan_defer_free(cotan_deallocator deallocate, void *block, int64_t first, int64_t second) {
  if (block)
    threadTape->deferred.push({deallocate, block, first, second});
}

int64_t cotan_deferred_count() { return threadTape->deferred.size(); }

void cotan_free_deferred_since(int64_t count) { threadTape->freeDeferredSince(count); }

void *cotan_owned_shadow(void *shadow, const void *primal) {
  const Array<void *> &given = threadTape->root->callersShadows;
  return shadow == primal || std::ranges::find(given, shadow) != given.end() ? nullptr : shadow;
}

void *cotan_malloc(int64_t bytes) { return threadTape->spareBlocks.allocate(bytes); }

void *cotan_check_shadow(void *shadow, int64_t bytes) {
  if (!shadow)
    outOfMemory("the shadow of an allocation", bytes);
  return shadow;
}

void cotan_fail(const char *message) {
  std::fprintf(stderr, "cotan: %s\n", message);
  std::exit(EXIT_FAILURE);
}
