// RUN: not %cc -c %s -o %t 2>&1 | FileCheck %s
// RUN: not %cc -DREGISTERED -c %s -o %t 2>&1 | FileCheck --check-prefix=GLOBAL %s
// NOLINTBEGIN(bugprone-reserved-identifier)
double __enzyme_autodiff(void *, ...);
double __enzyme_augmentfwd(void *, ...);
extern int enzyme_const, enzyme_dup, enzyme_out, enzyme_width;

typedef struct {
  double v[4];
} Large;

typedef struct {
  double *u, *v;
} Span;

double split(Span s) { return *s.u * *s.v; }
double product(double a, double b) { return a * b; }
double first(const double *p) { return *p; }
double by_value(Large l) { return l.v[0]; }
Large spread(double x) { return (Large){{x, x, x, x}}; }
double scratch(double x, double *s, int n) { return s[n] = x, s[n / 2]; }

#ifdef REGISTERED
// GLOBAL: error: cotan: the global '__enzyme_inactivefn' is a part of Enzyme's interface that is not supported
void *__enzyme_inactivefn = (void *)first;
#endif
// NOLINTEND(bugprone-reserved-identifier)

void requests(void **unknown, double *p) {
  // CHECK: :[[@LINE+1]]:{{.*}} error: cotan: cannot tell which function is to be differentiated
  __enzyme_autodiff(*unknown, 1.0);
  // CHECK: :[[@LINE+1]]:{{.*}} argument 2 is missing
  __enzyme_autodiff((void *)product, 1.0);
  // CHECK: :[[@LINE+1]]:{{.*}} the shadow of argument 1 is missing
  __enzyme_autodiff((void *)first, p);
  // CHECK: :[[@LINE+1]]:{{.*}} there are more arguments than 'first' takes
  __enzyme_autodiff((void *)first, p, p, p);
  // CHECK: :[[@LINE+1]]:{{.*}} argument 1 does not have the type of the parameter
  __enzyme_autodiff((void *)product, 1, 2.0);
  // CHECK: :[[@LINE+1]]:{{.*}} argument 1 cannot be enzyme_out
  __enzyme_autodiff((void *)first, enzyme_out, p);
  // CHECK: :[[@LINE+1]]:{{.*}} argument 1 is passed by value, so a shadow cannot return its gradient
  __enzyme_autodiff((void *)by_value, enzyme_dup, (Large){}, (Large){});
  // CHECK: :[[@LINE+1]]:{{.*}} argument 1 may be a struct that is passed in two registers
  __enzyme_autodiff((void *)split, enzyme_dup, (Span){p, p}, (Span){p, p});
  // CHECK: :[[@LINE+1]]:{{.*}} the function returns a struct
  __enzyme_autodiff((void *)spread, 1.0);
  // CHECK: :[[@LINE+1]]:{{.*}} the entry point's return type is too small for the 2 derivatives
  __enzyme_autodiff((void *)product, 1.0, 2.0);
  // CHECK: :[[@LINE+1]]:{{.*}} Enzyme's marker 'enzyme_width' is not supported
  __enzyme_autodiff((void *)first, enzyme_width, 2, p, p, p);
  // CHECK: :[[@LINE+1]]:{{.*}} Enzyme's entry point '__enzyme_augmentfwd' is not supported
  __enzyme_augmentfwd((void *)first, p, p);
  // CHECK: warning: cotan: active data is stored in memory of the constant argument 2 and read back
  __enzyme_autodiff((void *)scratch, 1.0, enzyme_const, p, 4);
}
