// What goes wrong when a program runs.
// RUN: %cxx -O1 -DCOTAN_CHECK_BOUNDS %s -o %t
// RUN: %t vulkan | FileCheck %s --implicit-check-not='no error'
// RUN: %t opengl | FileCheck %s --implicit-check-not='no error'
// RUN: not %t cpu 2>&1 | FileCheck %s --check-prefix=CPU
#include "devices.h"

#include <cotan/autodiff.hpp>

#include <cassert>
#include <cstdlib>

#define FAILS(...)                                                                                 \
  try {                                                                                            \
    (void)(__VA_ARGS__);                                                                           \
    device.synchronize();                                                                          \
    std::printf("no error at line %d\n", __LINE__);                                                \
  } catch (const device_error &error) {                                                            \
    std::puts(error.what());                                                                       \
  }

static void fill(Item<1> it, View<int> x) { x(it.global(0)) = 7; }

static void misuse(Device device) {
  Array<int> x(device, 3), elsewhere(Device("cpu"), 1);
  // CHECK: there is no device called 'metal'
  // CHECK-NEXT: remedy: choose among cpu, vulkan, opengl and cuda
  FAILS(Device("metal"));
  // CHECK: there is no device 'vulkan:99': its driver has
  FAILS(Device("vulkan:99"));
  // CHECK: an array cannot have the extent -1
  FAILS(Array<int>(device, -1));
  // CHECK: an array cannot have the extent 4294967296
  FAILS(Array<int, 2>(device, 1L << 32, 1L << 32));
  // CHECK: an array on {{.*}} has at most {{[0-9]+}} bytes, not 4398046511104
  FAILS(Array<int>(device, 1L << 40));
  // CHECK: cpu has no memory left for 4611686018427387904 bytes
  FAILS(Array<int>(Device("cpu"), 1L << 60));
  // CHECK: cannot copy 1 elements to an array of 3
  FAILS(x.copy_from(elsewhere));
  // CHECK: a group cannot have the size 33 along dimension 1
  FAILS(Range(5, 5).group(32, 33));
  // CHECK: this range needs an array of 1 ints, not of 3
  FAILS(Range(x));
  // CHECK: argument 1 of the kernel is on another device than the launch
  FAILS(launch(device, Range(1), fill, elsewhere));
  // CHECK: the bounds of the range are on another device
  FAILS(launch(device, Range(elsewhere), fill, x));
  // CHECK: a range cannot have more than 2^62 items
  FAILS(launch(device, Range(1L << 40, 1L << 40), [](Item<2>) {}));
  // CHECK: a launch on a GPU cannot have 4294967296 groups
  FAILS(launch(device, Range(1L << 40), fill, x));
  // CHECK: needs 400000 bytes of local memory, and {{.*}} has
  const auto roomy = [](Item<1> it) { it.local_memory<int, 100'000>()(it.local(0)) = 1; };
  FAILS(launch(device, Range(1), roomy));
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
int setting = 3;

static void onlyForCpus(Device device) {
  Array<int> x(device, 1);
  // CHECK: the lambda ({{.*}}errors.cpp:[[@LINE+4]]) cannot run on {{.*}}: it calls 'rand', which has no body for GPUs
  // CHECK-NEXT: in 'operator()' at {{.*}}errors.cpp:[[@LINE+3]]
  // CHECK-NEXT: launched at
  // CHECK-NEXT: remedy: launch it on the CPU, or call only libm
  FAILS(launch(device, Range(1), [](Item<1>, View<int> x) { x(0) = std::rand(); }, x));
  // CHECK: 'fibonacci(int)' is recursive
  FAILS(launch(device, Range(1), [](Item<1>, View<int> x) { x(0) = fibonacci(x(0)); }, x));
  // CHECK: it uses 'setting', which is not a constant
  FAILS(launch(device, Range(1), [](Item<1>, View<int> x) { x(0) = setting; }, x));
  // CHECK: it calls 'tgamma', which has no body for GPUs
  FAILS(launch(device, Range(1), [](Item<1>, View<int> x) { x(0) = int(std::tgamma(x(0))); }, x));
  // CHECK: a type that GPUs lack, such as long double
  FAILS(launch(device, Range(1), [](Item<1>, View<int> x) { x(0) = int(x(0) / 0.3L); }, x));
  const int own = std::rand();
  // CHECK: it uses a pointer that is inside an argument, or that it has captured
  FAILS(launch(device, Range(1), [address = &own](Item<1>, View<int> x) { x(0) = *address; }, x));
}

static double halved(double x, int times) { return times == 0 ? x : halved(x, times - 1) * x + 1; }

template <class Kernel>
static void differentiate(Device device, Kernel kernel) {
  Array<double> x(device, 1), dx(device, 1);
  reverse([=](Array<double> &x) { launch(x.device(), Range(1), kernel, x); }, dup(x, dx));
}

static void derivativesOnlyForCpus(Device device) {
  // CHECK: the derivative of a kernel ({{.*}}errors.cpp:{{[0-9]+}}) cannot run on {{.*}}: it calls 'tgamma'
  FAILS(differentiate(device, [](Item<1>, View<double> x) { x(0) = std::tgamma(x(0)); }));
  // CHECK: the derivative of a kernel {{.*}} 'halved(double, int)' is recursive
  FAILS(differentiate(device, [](Item<1>, View<double> x) { x(0) = halved(x(0), int(x(0))); }));
  const double own = std::rand();
  // CHECK: the derivative of a kernel {{.*}} uses memory that is not in an array
  FAILS(differentiate(device, [at = &own](Item<1>, View<double> x) { x(0) *= *at; }));
  // CHECK: the derivative of a kernel {{.*}} used the index 5 where the extent is 1
  FAILS(differentiate(device, [](Item<1>, View<double> x) { x(0) *= x(int(x(0)) + 5); }));
}

static void spin(Item<1>, View<unsigned> x) {
  for (int i = 0; i < 100'000; ++i)
    x(0) = 5 * x(0) + 1;
}

static void faults(Device device) {
  Array<int> x(device, 3);
  // CHECK: 'fill' ({{.*}}), on {{.*}}, used the index 3 where the extent is 3
  // CPU: a kernel used the index 3 where the extent is 3
  FAILS(launch(device, Range(4), fill, x));
  // CHECK: failed an assertion, aborted or threw
  FAILS(launch(device, Range(1), [](Item<1>, View<int> x) { assert(x(0) < 0); }, x));

  // A driver may run all of a long loop. If not, that must be an error.
  // CHECK: {{had its loops cut short by the driver|ran to the end}}
  Array<unsigned> state(device, 1);
  unsigned expected = 0;
  for (int i = 0; i < 100'000; ++i)
    expected = 5 * expected + 1;
  try {
    launch(device, Range(1), spin, state);
    std::puts(state.to_host()[0] == expected ? "ran to the end" : "no error, and a wrong result");
  } catch (const device_error &error) {
    std::puts(error.what());
  }

  // CHECK: still works: 7
  launch(device, Range(3), fill, x);
  std::printf("still works: %d\n", x.to_host()[2]);
}

int main(int argc, char **argv) {
  if (argc == 2 && Device(argv[1]).is_cpu())
    return onEachDevice(argc, argv, {faults});
  return onEachDevice(argc, argv, {misuse, onlyForCpus, derivativesOnlyForCpus, faults});
}
