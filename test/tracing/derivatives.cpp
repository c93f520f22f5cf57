// Derivatives of tensors, against closed forms and central differences, in a file that also
// differentiates plain C++.
// RUN: %cxx -Wall -Wextra -Werror %s -lcotan-tensor -o %t
// RUN: %t
#include "expect.h"

#include <cotan/autodiff.hpp>

#include <functional>

using namespace cotan;

static Tensor cube(const Tensor &x) { return x * x * x; }

static void closedForms() {
  const Tensor two(2.0), one(1.0);
  SAME(grad(cube)(two), Tensor(12.0));
  SAME(jit(grad(grad(cube)))(Tensor(3.0)), Tensor(18.0));
  SAME(grad(jit(cube))(Tensor(3.0)), Tensor(27.0));
  SAME(jvp(grad(cube), Tensor(5.0), two).second, Tensor(60.0));
  SAME(grad([](const Tensor &x) { return x * stop_gradient(x); })(two), two);
  SAME(grad([](const Tensor &) { return Tensor(1.0); })(two), Tensor(0.0));
  // The inner derivative is 1, whatever the outer variable is.
  const auto outer = [](const Tensor &x) {
    return x * grad([&](const Tensor &y) { return x + y; })(x);
  };
  SAME(grad(outer)(two), one);
}

struct Line {
  Tensor slope, offset;
  auto members() { return std::tie(slope, offset); }
};

static void trees() {
  const auto f = [](const std::vector<Line> &lines, int which, const Tensor &x) {
    const Tensor y = lines[which].slope * x + lines[which].offset;
    return std::tuple(y * y, sqrt(x - 3), y > 0);
  };
  const std::vector<Line> lines(2, {Tensor(2.f), Tensor(1.f)});
  const auto [value, gradient] = value_and_grad<2, 0>(f)(lines, 1, Tensor(3.f));
  SAME(std::get<0>(value), Tensor(49.f));
  SAME(std::get<2>(value), Tensor(true));
  const auto &[byX, byLines] = gradient;
  SAME(byX, Tensor(28.f));
  SAME(byLines[1].slope, Tensor(42.f));
  SAME(byLines[1].offset, Tensor(14.f));
  SAME(byLines[0].slope, Tensor(0.f));

  const auto g = [](const Tensor &a, const Tensor &b) { return std::pair(a < b, a * b); };
  const std::tuple x(Tensor({1.f, 2.f}), Tensor(3.f));
  const auto [y, back] = vjp(g, x, std::pair(zeros({2}, dtype::boolean), Tensor({1.f, 10.f})));
  SAME(y.second, Tensor({3.f, 6.f}));
  SAME(std::get<0>(back), Tensor({3.f, 30.f}));
  SAME(std::get<1>(back), Tensor(21.f));
  const auto along = jvp(g, x, std::tuple(Tensor({1.f, 0.f}), Tensor(10.f))).second;
  SAME(along.first, zeros({2}, dtype::boolean));
  SAME(along.second, Tensor({13.f, 20.f}));
}

/// Both modes, along one direction.
static void differences(int line, const Shape &shape,
                        const std::function<Tensor(const Tensor &)> &f) {
  const auto scalar = [&](const Tensor &x) {
    const Tensor y = f(x);
    return sum(y * sample(y.shape(), 2));
  };
  const auto slopes = jit([&](const Tensor &x, const Tensor &v) {
    return stack({(scalar(x + 1e-6 * v) - scalar(x - 1e-6 * v)) / 2e-6, sum(grad(scalar)(x) * v),
                  jvp(scalar, x, v).second});
  });
  const auto found = slopes(sample(shape), sample(shape, 1)).to_vector<double>();
  report(line, std::abs(found[0]) > 1e-3, "test, whose slope is zero");
  report(line, std::abs(found[1] - found[0]) < 1e-6, "gradient");
  report(line, std::abs(found[2] - found[0]) < 1e-6, "tangent");
}

#define DIFFERENCES(shape, ...)                                                                    \
  differences(__LINE__, Shape shape, [](const Tensor &x) { return __VA_ARGS__; })

static Tensor recurrent(const Tensor &x) {
  const auto step = [&](const Tensor &h, const Tensor &row) {
    return std::pair(tanh(matmul(x, h) + row), h * h);
  };
  const auto [last, history] = scan(x[0], x, step);
  return last + history;
}

static Tensor looped(const Tensor &x) {
  return for_loop(1, 4, x, [](const Tensor &i, const Tensor &y) {
    const Tensor before = y[i - 1];
    return index_set(y, i,
                     cond(before > 0, [&] { return sin(before); }, [&] { return before * y[i]; }));
  });
}

static Tensor grown(const Tensor &x) {
  return while_loop(
      x, [](const Tensor &y) { return sum(y * y) < 50; },
      [&](const Tensor &y) { return 1.5 * y + 0.1 * x; });
}

static void rules() {
  DIFFERENCES(({3, 4}), pow(x + 2, x) / (x % 0.3 + 1) + clip(x, -0.5, 0.5) * where(x > 0, x, 2));
  DIFFERENCES(({3, 4}), max(x, 0) * variance(x, 0) + prod(x, 0) + cumsum(x, 0) + sort(x));
  DIFFERENCES(({3, 3}), matmul(x, transpose(x)) + einsum("ij,jk,kk->ik", {x, x, x}));
  DIFFERENCES(({3, 4}), index_add(flip(x, 0), Tensor({0, 0}), x[Tensor({2, -1})]) *
                            pad(slice(x, 1, 0, 4, 2), {0, 1}, {0, 1}));
  DIFFERENCES(({3, 4}), cross_entropy(gelu(x), Tensor({0, 3, 1})) + huber_loss(softmax(x), x));
  DIFFERENCES(({2, 4, 2, 2}), max_pool(conv(x, x, {.padding = {2}}), {2}));
  DIFFERENCES(({1, 5, 2}), avg_pool(x * x, {3}, {.stride = {2}, .padding = {1}}));
  DIFFERENCES(({3, 3}), recurrent(x));
  DIFFERENCES(({4}), looped(x));
  DIFFERENCES(({4}), grown(x));
}

static void plainCpp() {
  const auto product = [](double a, double b) { return a * b; };
  auto [value, pullback] = vjp(product, active(2.0), 3.0);
  EXPECT(value == 6 && std::get<0>(pullback()) == 3);
  EXPECT(std::get<1>(reverse(product, active(2.0), active(3.0)).gradient) == 2);
}

int main() {
  for (const auto test : {closedForms, trees, rules, plainCpp})
    test();
  return failures != 0;
}
