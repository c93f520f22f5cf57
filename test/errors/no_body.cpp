// The place and the call chain are there without -g, at every level.
// RUN: not %cxx -O0 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %cxx -O2 -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %cxx -O2 -g -c %s -o %t 2>&1 | FileCheck %s
#include <cotan/autodiff.hpp>

double elsewhere(double);

[[gnu::noinline]] double inner(double x) { return x * elsewhere(x); }
// CHECK: no_body.cpp:[[@LINE-1]]:{{[0-9]+}}: error: cotan: cannot differentiate the call to 'elsewhere(double)': it has no body here, and is given active data
// CHECK-NEXT: in 'inner' at {{.*}}no_body.cpp:[[@LINE-2]]
double middle(double x) { return inner(x) + 1; }
// CHECK-NEXT: called from 'middle' at {{.*}}no_body.cpp:[[@LINE-1]]
double outer(double x) { return 2 * middle(x); }
// CHECK-NEXT: called from 'outer' at {{.*}}no_body.cpp:[[@LINE-1]]
void request() { cotan::reverse(outer, cotan::active(1.0)); }
// CHECK-NEXT: differentiated at {{.*}}no_body.cpp:[[@LINE-1]]
// CHECK-NEXT: remedy: define the function in this source file or in a header

double inactive(double x, double y) { return x * elsewhere(y); }
void accepted() { cotan::reverse(inactive, cotan::active(1.0), 2.0); }
// CHECK: 1 error generated
