// A team of OpenMP threads that runs one parallel loop.
#pragma once

#include "abi.h"

#include <algorithm>
#include <atomic>

namespace cotan::runtime {

struct PrivateCopy;

struct Team {
  int64_t iterations;
  cotan_member **members;
  std::atomic<bool> copiesFail{false};
};

} // namespace cotan::runtime

struct cotan_member {
  cotan::runtime::Team *team;
  int64_t thread, threads;
  const cotan_footprint *footprints = nullptr;
  cotan::runtime::PrivateCopy *copies = nullptr;
  int64_t copyCount = 0;
  /// The threads run one after another.
  bool isSerial = false;
  /// The tape's position before the copies; null if no thread of the team has any.
  void *mark = nullptr;

  /// The first iteration of the block of thread `other`.
  int64_t blockStart(int64_t other) const {
    return team->iterations / threads * other + std::min(other, team->iterations % threads);
  }
};
