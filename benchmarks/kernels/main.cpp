// Portable kernels against the same work in plain loops and OpenMP, in one run. It prints the lines
// of ../report/figures.py.
#include "../docking/kernel.hpp"

#include <cotan/autodiff.hpp>
#include <cotan/kernel.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>

namespace {

using cotan::Array, cotan::Device, cotan::Item, cotan::Range, cotan::View;
using std::int64_t;

/// Runs `work` so many times.
template <class Work>
std::function<void(int64_t)> repeated(Work work) {
  return [work](int64_t times) {
    for (int64_t i = 0; i < times; ++i) {
      work();
      asm volatile("" ::: "memory");
    }
  };
}

/// The least time of each in microseconds, taken in turns so that drift hits all alike.
template <class... Work>
std::array<double, sizeof...(Work)> race(int rounds, int64_t times, Work... work) {
  const std::array entrants{repeated(work)...};
  std::array<double, sizeof...(Work)> best{};
  best.fill(1e30);
  for (int round = 0; round < rounds; ++round)
    for (size_t i = 0; i < entrants.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      entrants[i](times);
      const std::chrono::duration<double, std::micro> taken =
          std::chrono::steady_clock::now() - start;
      best[i] = std::min(best[i], taken.count() / static_cast<double>(times));
    }
  return best;
}

void report(const std::string &work, const char *tool, double microseconds) {
  std::printf("%s\t%s\t%g\n", work.c_str(), tool, microseconds / 1e3);
}

template <class T>
void saxpy(Item<1> it, View<T> z, T a, View<const T> x, View<const T> y) {
  const auto i = it.global(0);
  z(i) = a * x(i) + y(i);
}

template <class T>
[[gnu::noinline]] void plainSaxpy(int64_t n, T *__restrict z, T a, const T *x, const T *y) {
  for (int64_t i = 0; i < n; ++i)
    z[i] = a * x[i] + y[i];
}

template <class T>
[[gnu::noinline]] void openMpSaxpy(int64_t n, T *__restrict z, T a, const T *x, const T *y) {
#pragma omp parallel for simd
  for (int64_t i = 0; i < n; ++i)
    z[i] = a * x[i] + y[i];
}

/// So that the loops work on the very memory that the kernel does.
template <class T>
T *addressOf(Array<T> &array) {
  Array<std::uintptr_t> found(array.device(), 1);
  const auto kernel = [](Item<1>, View<T> x, View<std::uintptr_t> found) {
    found(0) = reinterpret_cast<std::uintptr_t>(x.data());
  };
  launch(array.device(), Range(1), kernel, array, found);
  return reinterpret_cast<T *>(found.to_host()[0]); // NOLINT(performance-no-int-to-ptr)
}

template <class T>
void timeSaxpy(const char *name) {
  const Device cpu("cpu");
  volatile float unknown = 1.5;
  const auto a = static_cast<T>(unknown);
  for (int64_t n = 64; n <= 1 << 20; n *= 4) {
    Array<T> x(cpu, std::vector<T>(n, 1)), y = x, z(cpu, n);
    T *const onX = addressOf(x), *const onY = addressOf(y), *const onZ = addressOf(z);
    const auto [plain, openMp, launched, fixed] = race(
        25, std::min<int64_t>((8 << 20) / n, 1000), [&] { plainSaxpy(n, onZ, a, onX, onY); },
        [&] { openMpSaxpy(n, onZ, a, onX, onY); },
        [&] { launch(cpu, Range(n), saxpy<T>, z, a, x, y); },
        [&] { launch(cpu, Range(n).group(cotan::fixed<1024>), saxpy<T>, z, a, x, y); });
    const std::string work = std::string("saxpy of ") + std::to_string(n) + " " + name;
    report(work, "Cotan", launched);
    report(work, "fixed groups", fixed);
    report(work, "plain loop", plain);
    report(work, "OpenMP", openMp);
  }
}

struct DockingArrays {
  int poses;
  Array<docking::LigandAtom> ligand;
  Array<docking::Species> species;
  Array<float> radius, charge, greasiness;
};

void scorePose(Item<1> it, View<const docking::LigandAtom> ligand,
               View<const docking::Species> species, View<const float> radius,
               View<const float> charge, View<const float> greasiness, View<const float> variables,
               View<float> scores) {
  scores(it.global(0)) =
      docking::score_pose({ligand.data(), static_cast<size_t>(ligand.size())}, species.data(),
                          {radius.data(), charge.data(), greasiness.data()}, radius.size(),
                          variables.data(), it.global(0));
}

float scoreByKernel(const DockingArrays &problem, const Array<float> &variables) {
  Array<float> scores(variables.device(), problem.poses);
  launch(variables.device(), Range(problem.poses), scorePose, problem.ligand, problem.species,
         problem.radius, problem.charge, problem.greasiness, variables, scores);
  const std::vector<float> all = scores.to_host();
  return std::accumulate(all.begin(), all.end(), 0.0F);
}

void timeDocking() {
  const Device cpu("cpu");
  const docking::Docking problem = docking::make_problem(2048);
  const std::vector<float> variables = docking::make_variables(problem);
  std::vector<float> gradient(variables.size());
  const DockingArrays arrays{problem.poses,          {cpu, problem.ligand},
                             {cpu, problem.species}, {cpu, problem.radius},
                             {cpu, problem.charge},  {cpu, problem.greasiness}};
  Array<float> onDevice(cpu, variables), shadow(cpu, variables.size());
  float values[4] = {};
  const auto times = race(
      7, 1, [&] { values[0] = docking::score_by_loop(problem, variables.data()); },
      [&] { values[1] = scoreByKernel(arrays, onDevice); },
      [&] {
        values[2] = cotan::reverse(docking::score_by_loop, problem,
                                   cotan::dup(variables.data(), gradient.data()))
                        .value;
      },
      [&] {
        values[3] = cotan::reverse(scoreByKernel, arrays, cotan::dup(onDevice, shadow)).value;
      });
  const auto isNear = [](float a, float b) { return std::abs(a - b) <= 1e-2 * (1 + std::abs(b)); };
  if (!isNear(values[1], values[0]) || !isNear(values[3], values[2]) ||
      !std::ranges::equal(shadow.to_host(), gradient, isNear)) {
    std::puts("The two forms of docking disagree.");
    std::exit(1);
  }
  for (const int i : {0, 2}) {
    report(i == 0 ? "docking" : "docking with gradient", "Cotan", times[i + 1]);
    report(i == 0 ? "docking" : "docking with gradient", "OpenMP", times[i]);
  }
}

void timeRanges(Device device) {
  Array<float> x(device, 1 << 22), z(device, 1 << 22);
  for (const int n : {256, 1 << 16, 1 << 22}) {
    const Array<int> count(device, std::vector{n});
    const auto by = [&](const char *strategy) {
      return [&, strategy] {
        setenv("COTAN_DEVICE_RANGES", strategy, 1);
        launch(device, Range(count), saxpy<float>, z, 2, x, x);
        device.synchronize();
      };
    };
    const auto [indirect, stride] = race(5, 1, by("indirect"), by("stride"));
    const std::string work = "range of " + std::to_string(n) + " on " + device.name();
    report(work, "Cotan", indirect);
    report(work, "strides", stride);
  }
}

} // namespace

int main() {
  timeSaxpy<cotan::half>("halves");
  timeSaxpy<float>("floats");
  timeSaxpy<double>("doubles");
  timeDocking();
  for (const Device device : Device::all())
    if (!device.is_cpu())
      timeRanges(device);
}
