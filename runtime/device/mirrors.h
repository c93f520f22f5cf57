// Memory that has an address on the host and a buffer on a GPU, and is copied only when the side
// that uses it next does not have it yet.
#pragma once

#include "queue.h"

#include <atomic>
#include <set>

namespace cotan::gpu {

/// If it is on neither side, it holds zeros.
struct Mirror {
  char *address;
  int64_t bytes;
  /// Null until it has been on a GPU.
  Queue *queue = nullptr;
  Buffer buffer = 0;
  bool isOnHost = false, isOnDevice = false;
  /// Whether cotan_mirror_count includes it.
  bool isCounted = false;
  /// See cotan_tape_watched.
  bool isWatched = false;

  void bringToHost(bool willChange);
  Buffer bringTo(Queue &device, bool willChange);
  void count();
};

class Mirrors {
public:
  Mirrors() = default;
  Mirrors(const Mirrors &) = delete;
  Mirrors &operator=(const Mirrors &) = delete;
  ~Mirrors();

  /// Those of the tensor program that this thread is running, or else those of the process.
  static Mirrors &current();
  static constinit thread_local Mirrors *ofProgram;

  /// Leaves one that already starts at `address` as it is, unless it is shorter.
  Mirror &add(const void *address, int64_t bytes, bool isOnHost);
  void remove(const void *address);
  /// The one that holds `address`, or null.
  Mirror *find(const void *address);

  /// To be held while they are used.
  std::recursive_mutex lock;
  /// Where all launches go; null if their arrays decide.
  Queue *device = nullptr;
  /// Arrays that a request has released. Its reverse sweep may still compare their addresses.
  std::set<const void *> departed;

private:
  std::map<const char *, Mirror> all;
};

/// Of a device that is open, other than the CPU.
Queue &queueOf(int64_t device);

} // namespace cotan::gpu
