// Mistakes that are found while compiling.
// RUN: not %cxx -fsyntax-only -ferror-limit=0 %s 2>&1 | FileCheck %s
#include <cotan/tensor.hpp>

using Tensor = cotan::Tensor;

#ifndef __clang_analyzer__
struct Opaque {
  Tensor x;
};
struct Copying {
  Tensor x;
  auto members() { return std::tuple(x); }
};

void misuse(Tensor x) {
  const auto first = [](const auto &, const auto &...) { return Tensor(); };
  // CHECK-DAG: error: {{.*}}cotan: the elements of a tensor are bools, integers, floats or doubles
  (void)Tensor(1.0L);
  // CHECK-DAG: misuse.cpp:[[@LINE+1]]:{{.*}} error: no viable overloaded '='
  x[0] = x;
  // CHECK-DAG: error: {{.*}}cotan: expected tensors, {{.*}} Give a struct `auto members()
  cotan::jit(first)(Opaque());
  // CHECK-DAG: error: {{.*}}cotan: members() must return std::tie of the members
  cotan::jit(first)(Copying());
  // CHECK-DAG: error: {{.*}}cotan: a tuple of tensors must hold values
  cotan::jit(first)(std::tie(x));
  // CHECK-DAG: error: {{.*}}cotan: a function for jit must return its results
  cotan::jit([] {})();
  // CHECK-DAG: error: {{.*}}cotan: grad differentiates by tensors
  cotan::grad(first)(2.0);
  // CHECK-DAG: error: {{.*}}cotan: grad chooses an argument that the call does not have
  cotan::grad<1>(first)(x);
  // CHECK-DAG: error: {{.*}}cotan: an argument is chosen twice
  (void)cotan::grad<0, 0>(first);
  // CHECK-DAG: error: {{.*}}cotan: the function must return a Tensor
  cotan::grad([](const Tensor &) { return 1.0; })(x);
}
#endif
