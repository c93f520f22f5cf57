// Differentiates a Fortran routine, which flang has compiled with the plugin.
//
//   flang-22 -O2 -fpass-plugin=build/lib/cotan/CotanPass.so -c heat.f90
//   cotan-c++ -O2 main.cpp heat.o
#include <cotan/autodiff.hpp>

#include <cstdio>

extern "C" double cooled(double *u, double conductivity, int n, int steps);

int main() {
  double u[3] = {4, 0, 0}, du[3] = {};
  const auto [value, gradient] =
      cotan::reverse(cooled, cotan::dup(u, du), cotan::active(0.25), 3, 1);
  std::printf("%g, by the conductivity %g, by the start %g %g %g\n", value, std::get<0>(gradient),
              du[0], du[1], du[2]);
}
