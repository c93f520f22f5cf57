// A pointer to a function of another source file can only be found out at run time.
// RUN: %cxx -O2 -DLIBRARY -c %s -o %t.o
// RUN: %cxx -O2 %s %t.o -o %t
// RUN: not %t 2>&1 | FileCheck %s
#include <cotan/autodiff.hpp>

using Function = double (*)(double);
Function choose(Function other);

#ifdef LIBRARY
Function choose(Function) {
  return [](double x) { return x * x; };
}
#else
double own(double x) { return x; }
// CHECK: cotan: {{.*}}indirect_call.cpp:[[@LINE+1]]: cannot differentiate this indirect call: the function that it reaches is not defined in this source file
double apply(Function f, double x) { return f(x); }

int main() { cotan::reverse(apply, choose(own), cotan::active(1.0)); }
#endif
