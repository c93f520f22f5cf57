// What goes wrong when a program is compiled.
// RUN: not %cxx -DLAUNCHES -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %cxx -DTYPES -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=TYPES
// RUN: not clang++ -DLAUNCHES -I%include -fsyntax-only %s 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %cxx -O2 -Rpass=cotan -c %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARKS
#include <cotan/kernel.hpp>

#include <cstdio>

using namespace cotan;

void elsewhere(Item<1>, View<float>);
void twice(Item<1> it, View<float> x) { x(it.global(0)) *= 2; }

// REMARKS: kernel loop: vectorised
// REMARKS: the lambda runs only on the CPU: it calls 'puts'
void fine(Array<float> &x) {
  launch(x.device(), Range(3), twice, x);
  launch(x.device(), Range(3), [](Item<1>) { std::puts("here"); });
}

#ifdef LAUNCHES
// PLAIN: kernels need Cotan's compiler plugin
void descend(Item<1> it, int depth) {
  if (depth > 0) {
    descend(it, depth - 1);
    // CHECK-DAG: :[[@LINE+1]]:{{.*}} is in a function that cannot be part of its kernel
    it.barrier();
    descend(it, depth - 2);
  }
}

void hoard(Item<1> it, View<float> x) {
  float own[1000];
  own[it.global(0)] = x(0);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} each item keeps 40{{..}} bytes across its barriers, and may keep 2048
  it.barrier();
  x(1) = own[it.local(0)];
}

void launches(Array<float> &x, void (**chosen)(Item<1>, View<float>)) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} the kernel 'elsewhere({{.*}})' has no body here
  launch(x.device(), Range(3), elsewhere, x);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} which kernel this launches is not known when it is compiled
  launch(x.device(), Range(3), *chosen, x);
  launch(x.device(), Range(3), descend, 3);
  launch(x.device(), Range(3), hoard, x);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}} this kernel has more than 1 MiB of local memory
  launch(x.device(), Range(3), [](Item<1> it) { it.local_memory<int, 300'000>()(0) = 1; });
}
#endif

#ifdef TYPES
void types(Array<float> &x, const Array<float> &constant, float *host) {
  // TYPES-DAG: the kernel cannot be called with these arguments
  launch(x.device(), Range(3), twice, constant);
  // TYPES-DAG: a kernel takes arrays, numbers and plain structs
  launch(x.device(), Range(3), [](Item<1>, float *) {}, host);
  // TYPES-DAG: a kernel may capture only numbers and plain structs
  launch(x.device(), Range(3), [x](Item<1>) {});
  // TYPES-DAG: a group has a size for each dimension, and from 1 to 1024 items
  (void)Range(3).group(fixed<2048>);
}
#endif
