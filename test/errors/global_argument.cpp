// RUN: %cxx -O2 %s -o %t
// RUN: not %t 2>&1 | FileCheck %s
#include <cotan/autodiff.hpp>

double state[2] = {2, 3}, shadow[2];
double product(const double *x) { return x[0] * state[1]; }

// CHECK: cotan: the global 'state' is a dup argument, and the function also uses it by name
int main() { cotan::reverse(product, cotan::dup(state, shadow)); }
