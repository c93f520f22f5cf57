// The values, shapes and dtypes of ops outside any trace. The default standard is C++17.
// RUN: cotan-c++ -Wall -Wextra -Werror %s -lcotan-tensor -o %t
// RUN: %t
#include "expect.h"

using namespace cotan;

static const Tensor m({1.f, 2.f, 3.f, 4.f, 5.f, 6.f}, {2, 3});

static void creation() {
  SAME(full({3}, 2.5), Tensor({2.5f, 2.5f, 2.5f}));
  SAME(full({2}, Tensor(3), dtype::float64), Tensor({3.0, 3.0}));
  SAME(ones_like(Tensor({false, false})), Tensor(std::vector<bool>{true, true}));
  SAME(arange(3), Tensor({0, 1, 2}));
  SAME(linspace(1, 2, 3), Tensor({1.f, 1.5f, 2.f}));
  SAME(eye(2), Tensor({1.f, 0.f, 0.f, 1.f}, {2, 2}));
  EXPECT(full({}, 1.5, dtype::bfloat16).item<float>() == 1.5f);
  EXPECT(Tensor(INT64_MAX).item<uint64_t>() == uint64_t{INT64_MAX});
  EXPECT(m.data<float>()[4] == 5 && m.shape(-1) == 3 && m.size() == 6);
}

static void arithmetic() {
  SAME(m + Tensor({10.f, 20.f}, {2, 1}), Tensor({11.f, 12.f, 13.f, 24.f, 25.f, 26.f}, {2, 3}));
  const Tensor n({7, -7}), x({7.5f, -7.5f});
  SAME(1 - n * 2, Tensor({-13, 15}));
  SAME(-n / 2, Tensor({-3.5f, 3.5f}));
  SAME(n % 3, Tensor({1, 2}));
  SAME(floor_divide(n, 3), Tensor({2, -3}));
  SAME(x % -2, Tensor({-0.5f, -1.5f}));
  SAME(floor_divide(Tensor({1.0, -1.0}), 0.1), Tensor({9.0, -10.0}));
  SAME(pow(n, 3), Tensor({343, -343}));
  SAME(pow(Tensor(4.f), 1.5), Tensor(8.f));
  SAME(clip(n, -1, 3), Tensor({3, -1}));
  SAME(round(x), Tensor({8.f, -8.f}));
  SAME(where(n > 0, x, 0.25), Tensor({7.5f, 0.25f}));
  SAME(!(n >= 7) || (n <= -8 && n != 0), Tensor({false, true}));
  SAME(is_finite(Tensor({1.f, INFINITY})), Tensor({true, false}));
  Tensor copy = n;
  copy += 1;
  SAME(copy - n, Tensor({1, 1}));
}

static void promotion() {
  SAME(Tensor(1.f) * 0.5, Tensor(0.5f));
  SAME(Tensor(1.0) * 0.1, Tensor(0.1));
  SAME(Tensor(1.f) + Tensor(1.0), Tensor(2.0));
  SAME(Tensor(3) * 0.5, Tensor(1.5f));
  SAME(Tensor(true) + Tensor(true), Tensor(2));
  SAME(Tensor(uint8_t{200}) + Tensor(int8_t{-1}), Tensor(int16_t{199}));
  SAME(ones({}, dtype::float16) + ones({}, dtype::bfloat16), Tensor(2.f));
  SAME(ones({}, dtype::float16) * 0.5, full({}, 0.5, dtype::float16));
}

static void functions() {
  const Tensor x = sample({5}), p = each(x, [](double v) { return v + 1.5; });
  const std::tuple<Tensor (*)(const Tensor &), double (*)(double), Tensor> table[] = {
      {cotan::abs, std::fabs, x},
      {cotan::floor, std::floor, x},
      {cotan::ceil, std::ceil, x},
      {cotan::sqrt, std::sqrt, p},
      {cotan::exp, std::exp, x},
      {cotan::expm1, std::expm1, x},
      {cotan::log, std::log, p},
      {cotan::log1p, std::log1p, p},
      {cotan::sin, std::sin, x},
      {cotan::cos, std::cos, x},
      {cotan::tan, std::tan, x},
      {cotan::tanh, std::tanh, x},
      {cotan::erf, std::erf, x},
      {rsqrt, [](double v) { return 1 / std::sqrt(v); }, p},
      {sign, [](double v) { return v < 0 ? -1.0 : 1.0; }, x},
      {relu, [](double v) { return std::max(v, 0.0); }, x},
      {sigmoid, [](double v) { return 1 / (1 + std::exp(-v)); }, x},
      {silu, [](double v) { return v / (1 + std::exp(-v)); }, x},
      {softplus, [](double v) { return std::log1p(std::exp(v)); }, x}};
  for (const auto &[ours, reference, at] : table)
    SAME(ours(at), each(at, reference));
  SAME(atan2(x, 2), each(x, [](double v) { return std::atan2(v, 2); }));
  SAME(leaky_relu(x, 0.2), each(x, [](double v) { return v < 0 ? 0.2 * v : v; }));
  SAME(elu(x, 2), each(x, [](double v) { return v < 0 ? 2 * std::expm1(v) : v; }));
  SAME(gelu(x), each(x, [](double v) { return v * (1 + std::erf(v / std::sqrt(2))) / 2; }));
  SAME(gelu(x, true), each(x, [](double v) {
         return v * (1 + std::tanh(std::sqrt(2 / M_PI) * (v + 0.044715 * v * v * v))) / 2;
       }));
}

static void shapes() {
  SAME(transpose(m), Tensor({1.f, 4.f, 2.f, 5.f, 3.f, 6.f}, {3, 2}));
  EXPECT(transpose(zeros({2, 3, 4}), {1, -1, 0}).shape() == Shape{3, 4, 2});
  EXPECT(squeeze(expand_dims(reshape(m, {-1, 2}), -1), 2).shape() == Shape{3, 2});
  const Tensor a({1, 2}), b({3, 4});
  SAME(flip(a, 0), Tensor({2, 1}));
  SAME(concatenate({a, Tensor({0.5f})}), Tensor({1.f, 2.f, 0.5f}));
  SAME(stack({a, b}, 1), Tensor({1, 3, 2, 4}, {2, 2}));
  SAME(pad(a, {1}, {2}, 9), Tensor({9, 1, 2, 9, 9}));
  SAME(pad(Tensor({true}), {1}, {0}), Tensor({false, true}));
}

static void indexing() {
  const Tensor v({10, 20, 30}), at({-1, 3, 0});
  SAME(m[-1][1], Tensor(5.f));
  SAME(v[at], Tensor({30, 10, 10}));
  SAME(take(v, at, 0, index_mode::clamp), Tensor({10, 30, 10}));
  SAME(take(v, at, 0, index_mode::drop), Tensor({0, 0, 10}));
  SAME(take(m, Tensor(2), 1), Tensor({3.f, 6.f}));
  SAME(take_along_axis(m, Tensor({2, 0}, {2, 1}), 1), Tensor({3.f, 4.f}, {2, 1}));
  SAME(slice(m, 1, 0, INT64_MAX, 2), Tensor({1.f, 3.f, 4.f, 6.f}, {2, 2}));
  SAME(slice(v, 0, -2, 3), Tensor({20, 30}));
  SAME(slice(v, 0, 2, 1), zeros({0}, dtype::int32));
  SAME(dynamic_slice(v, 0, Tensor(5), 2), Tensor({20, 30}));
  SAME(update_slice(v, 0, 1, Tensor({7})), Tensor({10, 7, 30}));
  SAME(index_add(v, at, 1), Tensor({12, 20, 31}));
  SAME(index_set(v, Tensor(-1), 0), Tensor({10, 20, 0}));
  SAME(index_set(m, 0, 0.5), Tensor({0.5f, 0.5f, 0.5f, 4.f, 5.f, 6.f}, {2, 3}));
  SAME(one_hot(Tensor({1, -1}), 2), Tensor({0.f, 1.f, 0.f, 0.f}, {2, 2}));
}

static void reductions() {
  SAME(sum(m), Tensor(21.f));
  SAME(sum(m, 0), Tensor({5.f, 7.f, 9.f}));
  SAME(prod(m, {-1, 0}, true), Tensor({720.f}, {1, 1}));
  SAME(sum(zeros({0, 2}), 0), zeros({2}));
  SAME(sum(full({3}, 200, dtype::uint8)), Tensor(600));
  SAME(mean(Tensor({true, false})), Tensor(0.5f));
  SAME(mean(ones({70000}, dtype::float16)), ones({}, dtype::float16));
  SAME(variance(m, 0), full({3}, 2.25));
  SAME(max(Tensor({INT64_MIN, INT64_MIN})), Tensor(INT64_MIN));
  SAME(min(m, 1), Tensor({1.f, 4.f}));
  SAME(all(m > 1, 1), Tensor({false, true}));
  SAME(any(m > 5, 1), Tensor({false, true}));
  SAME(argmax(Tensor({1.f, 3.f, 3.f, 9.f, NAN, NAN}, {2, 3}), 1), Tensor({1, 1}));
  SAME(argmin(Tensor({4, 2, 3}), 0), Tensor(1));
  SAME(cumsum(m, 1), Tensor({1.f, 3.f, 6.f, 4.f, 9.f, 15.f}, {2, 3}));
  SAME(sort(Tensor({NAN, 3.f, -1.f})), Tensor({-1.f, 3.f, NAN}));
  SAME(argsort(Tensor({5, 1, 5, 0})), Tensor({3, 1, 0, 2}));
}

static void products() {
  const Tensor v({1.f, 0.f, -1.f}), gram({14.f, 32.f, 32.f, 77.f}, {2, 2});
  SAME(matmul(m, transpose(m)), gram);
  SAME(einsum("ij, kj -> ik", {m, m}), gram);
  SAME(einsum("ii", {gram}), Tensor(91.f));
  SAME(matmul(m, v), Tensor({-2.f, -2.f}));
  SAME(matmul(v, v), Tensor(2.f));
  const Tensor a = sample({2, 1, 2, 3}), b = sample({4, 3, 5}, 1);
  SAME(matmul(a, b), einsum("axij,bjk->abik", {a, b}));
  SAME(matmul(a, b[0]), einsum("...j,jk->...k", {a, b[0]}));
  SAME(matmul(v, b), einsum("j,bjk->bk", {v, b}));
}

static void windows() {
  // Two groups of two channels, a stride of 2 down, and a dilation of 2 across.
  const Tensor x = sample({1, 5, 6, 4}), k = sample({3, 2, 2, 2}, 1);
  std::vector<double> y(3 * 6 * 2);
  for (int at = 0; at < 3 * 6 * 2; ++at)
    for (int tap = 0; tap < 3 * 2 * 2; ++tap) {
      const int row = at / 12 * 2 + tap / 4 - 1, column = at / 2 % 6 + tap / 2 % 2 * 2 - 1;
      if (row >= 0 && row < 5 && column >= 0 && column < 6)
        y[at] += x.data<double>()[(row * 6 + column) * 4 + at % 2 * 2 + tap % 2] *
                 k.data<double>()[tap * 2 + at % 2];
    }
  SAME(conv(x, k, {{2, 1}, {1}, {1, 2}, 2}), Tensor(y, {1, 3, 6, 2}));
  const Tensor line({-1.f, -5.f, 2.f, 4.f}, {1, 4, 1});
  SAME(max_pool(line, {2}, {{}, {1}}), Tensor({-1.f, 2.f, 4.f}, {1, 3, 1}));
  SAME(avg_pool(line, {2}, {{1}}), Tensor({-3.f, -1.5f, 3.f}, {1, 3, 1}));
}

static void losses() {
  const Tensor logits({0.0, std::log(3.0), 0.0, 0.0}, {2, 2}), p({0.25, 0.75, 0.5, 0.5}, {2, 2});
  SAME(softmax(logits), p);
  SAME(log_softmax(transpose(logits), 0), transpose(log(p)));
  SAME(logsumexp(logits), Tensor({std::log(4.0), std::log(2.0)}));
  SAME(cross_entropy(logits, Tensor({0, 1})), Tensor(std::log(8.0) / 2));
  SAME(cross_entropy(logits, eye(2), reduction::none), Tensor({std::log(4.0), std::log(2.0)}));
  SAME(binary_cross_entropy(logits[0], Tensor({0, 1}), reduction::sum), Tensor(std::log(8.0 / 3)));
  const Tensor guess({1.f, 5.f}), truth({2.f, 2.f});
  SAME(squared_error(guess, truth), Tensor(5.f));
  SAME(absolute_error(guess, truth), Tensor(2.f));
  SAME(huber_loss(guess, truth, 2, reduction::none), Tensor({0.5f, 4.f}));
}

static void randomness() {
  const std::vector<Tensor> keys = random::split(random::key(1), 2);
  const auto hasMoments = [](const Tensor &x, double centre, double spread) {
    return std::abs(mean(x).item<double>() - centre) < 0.03 * std::sqrt(spread) &&
           std::abs(variance(x).item<double>() / spread - 1) < 0.05;
  };
  const Tensor u = random::uniform(keys[0], {20000});
  EXPECT(hasMoments(u, 0.5, 1.0 / 12));
  SAME(u, random::uniform(random::fold_in(random::key(1), Tensor(0)), {20000}));
  EXPECT(hasMoments(u - random::uniform(keys[1], {20000}), 0, 1.0 / 6));
  EXPECT(hasMoments(random::normal(keys[0], {20000}), 0, 1));
  EXPECT(hasMoments(random::normal(keys[0], {20000}, dtype::float64), 0, 1));
  EXPECT(hasMoments(random::integers(keys[0], {20000}, -2, 3), 0, 2));
  EXPECT(max(random::uniform(keys[0], {20000}, dtype::bfloat16)).item<float>() < 1);
  const Tensor order = random::permutation(keys[0], 20);
  SAME(sort(order), arange(20));
  EXPECT(order.to_vector<int>() != arange(20).to_vector<int>());
}

int main() {
  for (const auto test : {creation, arithmetic, promotion, functions, shapes, indexing, reductions,
                          products, windows, losses, randomness})
    test();
  return failures != 0;
}
