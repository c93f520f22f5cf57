// RUN: not clang++ -fsyntax-only -I%include %s 2>&1 | FileCheck --check-prefix=PLAIN %s
// RUN: %cxx -fsyntax-only %s
// RUN: not %cxx -fsyntax-only -ferror-limit=0 -DMISUSE %s 2>&1 | FileCheck %s
#include <cotan/autodiff.hpp>

#include <vector>

struct Point {
  double x, y;
};
double scale(double x, double y);
double first(const double *x);
Point turn(double angle);
std::vector<double> list(double x);
void step(double *x);

void requests(double *x, double *dx, float *narrow, int n) {
  // PLAIN: error: static assertion failed{{.*}}cotan: derivatives need Cotan's compiler plugin. Compile this file with cotan-c++
  cotan::reverse(first, cotan::dup(x, dx));
#ifdef MISUSE
  // CHECK-DAG: error: {{.*}}cotan: the function cannot be called with these arguments
  cotan::reverse(scale, cotan::active(1.0));
  // CHECK-DAG: error: {{.*}}cotan: the function must return nothing, a number or a plain struct
  cotan::reverse(list, cotan::active(1.0));
  // CHECK-DAG: error: {{.*}}cotan: every argument is a constant
  cotan::reverse(scale, 1.0, 2.0);
  // CHECK-DAG: error: {{.*}}cotan: every dup must have the same number of shadows
  cotan::forward(scale, cotan::dup(1.0, 1, 0), cotan::dup(2.0, 1));
  // CHECK-DAG: error: {{.*}}cotan: reverse takes one shadow for each dup
  cotan::reverse(first, cotan::dup(x, dx, dx));
  // CHECK-DAG: error: {{.*}}cotan: in reverse mode a shadow receives a gradient
  cotan::reverse(scale, cotan::dup(1.0, 0.0), 2.0);
  // CHECK-DAG: error: {{.*}}cotan: active is for reverse mode
  cotan::forward(scale, cotan::active(1.0), 2.0);
  // CHECK-DAG: error: {{.*}}cotan: a seed is the adjoint of the result
  cotan::reverse(step, cotan::dup(x, dx), cotan::seed(1.0));
  // CHECK-DAG: error: {{.*}}cotan: a function that returns a struct needs seed(s)
  cotan::reverse(turn, cotan::active(1.0));
  // CHECK-DAG: error: {{.*}}cotan: dup needs a shadow
  cotan::dup(x);
  // CHECK-DAG: error: {{.*}}cotan: a shadow must have the type of its argument
  cotan::dup(x, narrow);
  // CHECK-DAG: error: {{.*}}cotan: an integer has no derivative
  cotan::dup(n, n);
  // CHECK-DAG: error: {{.*}}cotan: active takes a floating-point number or a plain struct
  cotan::active(x);
#endif
}
