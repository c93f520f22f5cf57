// Calls a tensor program that has been compiled for GPUs.
#pragma once

#include "../program.h"

#include <cotan/kernel/device.hpp>

#include <csetjmp>
#include <span>

namespace cotan::gpu {

struct HostArray {
  const void *address;
  int64_t bytes;
};

// These return what has gone wrong, or nothing.
std::string openDevice(const std::string &name, int64_t &device);
std::string callProgram(int64_t device, cotan_entry entry, int64_t workspaceBytes,
                        std::span<const HostArray> inputs, std::span<const HostArray> outputs);

/// No exception can pass through a tensor program, so an error leaves it by a jump.
struct Escape {
  static constinit thread_local Escape *current;
  std::jmp_buf place;
  std::string error;
};

template <class Action>
auto escapeOnError(Action action) {
  try {
    return action();
  } catch (const device_error &error) {
    if (!Escape::current)
      throw;
    Escape::current->error = error.what();
  }
  std::longjmp(Escape::current->place, 1);
}

} // namespace cotan::gpu
