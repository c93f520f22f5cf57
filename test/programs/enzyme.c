// RUN: %each_level %cc %s
#include <math.h>
#include <stdio.h>

typedef struct {
  double a, b;
} Two;
typedef struct {
  double a, b, c;
} Three;
typedef struct {
  float a, b;
} Floats;

extern int enzyme_const, enzyme_dup, enzyme_out;
int enzyme_dupnoneed;
// NOLINTBEGIN(bugprone-reserved-identifier)
double __enzyme_autodiff(void *, ...);
Two __enzyme_autodiff2(void *, ...);
Three my__enzyme_autodiff(void *, ...);
Floats __enzyme_autodiff_floats(void *, float, float);
double __enzyme_fwddiff(void *, ...);
// NOLINTEND(bugprone-reserved-identifier)

static int failures;

static void expect(int line, double actual, double expected) {
  if (fabs(actual - expected) < 1e-12)
    return;
  printf("line %d: %g is not %g\n", line, actual, expected);
  ++failures;
}
#define EXPECT(actual, expected) expect(__LINE__, actual, expected)

static double product(double a, double b, double c) { return a * b * c; }
static float ratio(float a, float b) { return a / b; }
static double area(Two sides) { return sides.a * sides.b; }

static void squares(const double *restrict in, double *restrict out, short n) {
  for (int i = 0; i < n; ++i)
    out[i] = in[i] * in[i];
}

static double slope_of(double (*f)(double), double x) { return __enzyme_autodiff((void *)f, x); }

int main(void) {
  EXPECT(__enzyme_autodiff((void *)product, enzyme_const, 2.0, 3.0, enzyme_const, 4.0), 8);
  EXPECT(__enzyme_autodiff2((void *)product, enzyme_out, 2.0, &enzyme_const, 3.0, 4.0).b, 6);
  EXPECT(my__enzyme_autodiff((void *)product, 2.0, 3.0, 4.0).c, 6);
  EXPECT(__enzyme_autodiff_floats((void *)ratio, 1, 2).b, -0.25);
  EXPECT(__enzyme_autodiff((void *)ratio, 1.0F, enzyme_const, 2.0F), 0.5);
  EXPECT(__enzyme_autodiff2((void *)area, (Two){2, 3}).a, 3);
  EXPECT(__enzyme_fwddiff((void *)product, 2.0, 1.0, enzyme_dup, 3.0, 10.0, enzyme_const, 4.0), 92);
  EXPECT(slope_of(sin, 0), 1);

  double in[2] = {3, 4}, din[2] = {0, 0}, out[2] = {0, 0}, dout[2] = {1, 2};
  __enzyme_autodiff((void *)squares, in, din, out, dout, 2);
  EXPECT(out[1], 16);
  EXPECT(din[1], 16);
  EXPECT(dout[1], 0);
  __enzyme_fwddiff((void *)squares, enzyme_dup, in, din, enzyme_dupnoneed, out, dout, enzyme_const,
                   2);
  EXPECT(dout[0], 36);
  return failures;
}
