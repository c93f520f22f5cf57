// RUN: %each_level %cxx -std=c++17 -Wall -Wextra -Wpedantic -Werror %s
#include "check.h"

#include <stdexcept>

struct Spring {
  int ends[2];
  double rest;
};

struct Point {
  double x = 7, y = 7;
};

double energy(const Spring &spring, const double *u, double stiffness, int power) {
  return stiffness * std::pow(u[spring.ends[1]] - u[spring.ends[0]] - spring.rest, power);
}

void arguments() {
  const Spring spring{{0, 1}, 1};
  double u[2] = {1, 5}, du[2] = {10, 0};
  const auto [value, gradient] =
      cotan::reverse(energy, spring, cotan::dup(u, du), cotan::active(2.0), 2);
  const auto [dk] = gradient;
  EXPECT(value, 18);
  EXPECT(dk, 9);
  EXPECT(du[0], 10 - 12);
  EXPECT(du[1], 12);

  const double k = 2, direction[2] = {0, 1};
  const auto [same, tangent] =
      cotan::forward(&energy, spring, cotan::dup(u, direction), cotan::dup(k, 1), 2);
  EXPECT(same, 18);
  EXPECT(tangent, 12 + 9);

  Spring shadow{};
  cotan::reverse(energy, cotan::dup(spring, shadow), u, k, 2, cotan::seed(0.5));
  EXPECT(shadow.rest, -6);
}

void structs() {
  const auto turn = [](Point p, float angle) { return Point{p.x - angle * p.y, p.y * p.x}; };
  const auto [value, gradient] = cotan::reverse(turn, cotan::seed(Point{1, 10}),
                                                cotan::active(Point{2, 3}), cotan::active(0.5F));
  EXPECT(value.y, 6);
  EXPECT(std::get<0>(gradient).x, 31);
  EXPECT(std::get<0>(gradient).y, 19.5);
  EXPECT(std::get<1>(gradient), -3);
  EXPECT(cotan::forward(turn, Point{2, 3}, cotan::dup(0.5F, 1.0)).tangent.x, -3);
  EXPECT(cotan::forward(turn, Point{2, 3}, cotan::dup(0.5F, 1.0)).tangent.y, 0);
}

void step(double *u) { u[0] *= u[1]; }

void no_result_and_batches() {
  double u[2] = {2, 3}, du[2] = {1, 0};
  const auto [gradient] = cotan::reverse(step, cotan::dup(u, du));
  static_assert(std::tuple_size_v<std::remove_const_t<decltype(gradient)>> == 0);
  EXPECT(u[0], 6);
  EXPECT(du[0], 3);
  EXPECT(du[1], 2);

  double first[2] = {1, 0}, second[2] = {0, 1};
  cotan::forward(step, cotan::dup(u, first, second));
  EXPECT(first[0], 3);
  EXPECT(second[0], 6);
  const auto batch = cotan::forward([](double x) { return x * x; }, cotan::dup(3.0, 1, 2, -1));
  EXPECT(batch.tangent[1], 12);
  EXPECT(batch.tangent[2], -6);
}

struct Model {
  double weight;
  double operator()(double x) const { return weight * x * x; }
  [[nodiscard]] double cube(double x) const { return weight * x * x * x; }
};

double square(double x) { return x * x; }
double twice(double x) { return 2 * x; }

[[gnu::noinline]] double slope(double (*f)(double), double x) {
  return std::get<0>(cotan::reverse(f, cotan::active(x)).gradient);
}

void callables() {
  const Model model{3};
  const double factor = 4;
  EXPECT(cotan::forward(model, cotan::dup(2.0, 1)).tangent, 12);
  EXPECT(cotan::forward([&](double x) { return factor * model(x); }, cotan::dup(2.0, 1)).tangent,
         48);
  EXPECT(
      cotan::forward([](auto f, double x) { return f(f(x)); }, square, cotan::dup(2.0, 1)).tangent,
      32);
  EXPECT(cotan::forward(&Model::cube, cotan::dup(model, Model{1}), 2.0).tangent, 8);
  EXPECT(slope(square, 5), 10);
  EXPECT(slope(twice, 5), 2);
}

/// A pointer in a shadow that equals its primal marks the data as constant.
void structured_shadows() {
  struct Arrays {
    double *x;
    const double *weights;
    int n;
  };
  double x[3] = {1, 2, 3}, dx[3] = {};
  static const double weights[3] = {4, 5, 6};
  Arrays primal{x, weights, 3}, shadow{dx, weights, 0};
  const auto weighted = [](const Arrays &a) {
    double sum = 0;
    for (int i = 0; i < a.n; ++i)
      sum += a.weights[i] * a.x[i] * a.x[i];
    return sum;
  };
  cotan::reverse(weighted, cotan::dup(primal, shadow));
  EXPECT(dx[2], 36);
  EXPECT(cotan::forward(weighted, cotan::dup(primal, shadow)).tangent, 8 * 8 + 20 * 20 + 36 * 36);

  std::vector<double> v{1, 2}, dv{0, 0};
  cotan::reverse([](const std::vector<double> &a) { return a.at(0) * a.back(); },
                 cotan::dup(v, dv));
  EXPECT(dv[0], 2);
}

void freed_argument() {
  auto *x = new double(3);
  double dx = 0;
  cotan::reverse(
      [](const double *p) {
        const double result = *p * *p;
        delete p;
        return result;
      },
      cotan::dup(x, &dx));
  EXPECT(dx, 6);
}

void exceptions() {
  const auto decay = [](double x, int n) {
    for (int i = 0; i < n; ++i) {
      x = std::sin(x);
      if (x < 0.1)
        throw std::underflow_error("decayed");
    }
    return x;
  };
  int caught = 0;
  try {
    cotan::reverse(decay, cotan::active(1.0), 100000);
  } catch (const std::underflow_error &) {
    ++caught;
  }
  EXPECT(caught, 1);
  EXPECT(std::get<0>(cotan::reverse(decay, cotan::active(1.0), 1).gradient), std::cos(1.0));
}

int main() {
  arguments();
  structs();
  no_result_and_batches();
  callables();
  structured_shadows();
  freed_argument();
  exceptions();
  return failures;
}
