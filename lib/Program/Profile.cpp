#include "Program/Profile.h"

#include <chrono>

using Clock = std::chrono::steady_clock;

static thread_local Clock::time_point started;
static thread_local std::vector<cotan::KernelTime> times;

void cotan_profile_start() { started = Clock::now(); }

void cotan_profile_stop(int64_t kernel) {
  const std::chrono::duration<double, std::milli> taken = Clock::now() - started;
  times.resize(std::max<size_t>(times.size(), kernel + 1));
  ++times[kernel].runs;
  times[kernel].milliseconds += taken.count();
}

std::vector<cotan::KernelTime> cotan::takeProfile(llvm::ArrayRef<Remark> remarks) {
  std::vector<KernelTime> taken = std::exchange(times, {});
  for (const Remark &remark : remarks) {
    llvm::StringRef text = remark.text;
    if (size_t kernel = 0; text.consume_front("profile: ") && !text.consumeInteger(10, kernel) &&
                           kernel < taken.size()) {
      taken[kernel].name = text.trim();
      taken[kernel].place = remark.place;
    }
  }
  std::erase_if(taken, [](const KernelTime &time) { return time.runs == 0; });
  std::ranges::sort(taken, std::greater(), &KernelTime::milliseconds);
  return taken;
}
