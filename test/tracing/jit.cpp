// When jit traces, the trees that it takes, loops and branches, and threads.
// RUN: %cxx -Wall -Wextra -Werror %s -lcotan-tensor -o %t
// RUN: %t
#include "expect.h"

#include <atomic>
#include <thread>

using namespace cotan;

struct Layer {
  Tensor weight;
  std::optional<Tensor> bias;
  int power;
  auto members() { return std::tie(weight, bias, power); }
};

static void retracing() {
  int traces = 0;
  const auto f = jit([&](const Tensor &x, double scale) {
    ++traces;
    return x * scale;
  });
  SAME(f(Tensor({1.f, 2.f}), 2.0), Tensor({2.f, 4.f}));
  SAME(f(Tensor({3.f, 4.f}), 2.0), Tensor({6.f, 8.f}));
  EXPECT(traces == 1);
  SAME(f(Tensor({3.f, 4.f}), 0.5), Tensor({1.5f, 2.f}));
  SAME(f(Tensor({3.0, 4.0}), 2.0), Tensor({6.0, 8.0}));
  SAME(f(Tensor({3.f}), 2.0), Tensor({6.f}));
  SAME(f(Tensor({5.f, 6.f}), 2.0), Tensor({10.f, 12.f}));
  EXPECT(traces == 4);
  SAME(jit([&](const Tensor &x) { return f(f(x, 2.0), 3.0); })(Tensor(1.f)), Tensor(6.f));
}

static void trees() {
  const Tensor captured({1, 2});
  const auto f = jit([&](const std::map<std::string, Layer> &layers, const std::string &name) {
    const Layer &layer = layers.at(name);
    const Tensor y = pow(layer.weight, layer.power) + layer.bias.value_or(captured);
    return std::tuple(std::vector{y, y}, layer.weight, captured, y.rank());
  });
  std::map<std::string, Layer> layers{{"a", {Tensor(3), {}, 2}}, {"b", {Tensor(2), Tensor(5), 3}}};
  const auto [twice, same, constant, rank] = f(layers, std::string("a"));
  SAME(twice.at(1), Tensor({10, 11}));
  SAME(same, Tensor(3));
  SAME(constant, captured);
  EXPECT(rank == 1);
  SAME(std::get<0>(f(layers, std::string("b")))[0], Tensor(13));
  layers["b"].power = 2;
  SAME(std::get<0>(f(layers, std::string("b")))[0], Tensor(9));
  SAME(jit([] { return ones({2}, dtype::boolean); })(), Tensor({true, true}));
  const std::array pair{Tensor(1), Tensor(2)};
  SAME(tree_map([](const Tensor &a, const Tensor &b) { return a + 2 * b; }, pair, pair)[1],
       Tensor(6));
}

static Tensor collatzSteps(const Tensor &start) {
  using State = std::pair<Tensor, Tensor>;
  const auto step = [](const State &state) {
    const Tensor &n = state.first;
    return State(cond(
                     n % 2 == 0, [&] { return floor_divide(n, 2); }, [&] { return 3 * n + 1; }),
                 state.second + 1);
  };
  const auto goesOn = [](const State &state) { return state.first != 1; };
  return while_loop(State(start, Tensor(0)), goesOn, step).second;
}

static void control() {
  SAME(collatzSteps(Tensor(27)), Tensor(111));
  SAME(jit(collatzSteps)(Tensor(6)), Tensor(8));

  const auto squares = jit([](const Tensor &end) {
    return for_loop(1, end, zeros({4}),
                    [](const Tensor &i, const Tensor &x) { return index_set(x, i, i * i); });
  });
  SAME(squares(Tensor(3)), Tensor({0.f, 1.f, 4.f, 0.f}));
  SAME(squares(Tensor(-1)), zeros({4}));

  const auto triangle = [](const Tensor &i, const Tensor &total) {
    return for_loop(0, i, total, [&](const Tensor &j, const Tensor &sum) { return sum + i * j; });
  };
  SAME(for_loop(0, 4, Tensor(0), triangle), Tensor(11));

  const auto step = [](const Tensor &total, const std::pair<Tensor, Tensor> &row) {
    return std::pair(total + row.first * row.second, total);
  };
  const Tensor rows({1, 2, 3, 4}, {2, 2}), start({0, 1});
  const auto [last, history] = scan(start, std::pair(rows, Tensor({10, 100})), step);
  SAME(last, Tensor({310, 421}));
  SAME(history, Tensor({0, 1, 10, 21}, {2, 2}));
  const Tensor none = zeros({0, 2}, dtype::int32);
  const auto [kept, empty] = scan(start, std::pair(none, none), step);
  SAME(kept, start);
  SAME(empty, none);
}

/// A trace goes on after an error that its function catches.
static void recovery() {
  const auto f = jit([](const Tensor &x) {
    try {
      return for_loop(0, 2, x, [](const Tensor &, const Tensor &y) { return y[5]; });
    } catch (const tensor_error &) {
      return x + 1;
    }
  });
  SAME(f(Tensor({1})), Tensor({2}));
}

static void threads() {
  const auto f = jit([](const Tensor &x) { return sum(x * x); });
  std::atomic<int> right = 0;
  std::vector<std::thread> team;
  team.reserve(4);
  for (int id = 0; id < 4; ++id)
    team.emplace_back([&, id] {
      for (int i = 0; i < 200; ++i)
        right += f(ones({1 + id % 2}, dtype::int32) * i).item<int>() == (1 + id % 2) * i * i;
    });
  for (std::thread &thread : team)
    thread.join();
  EXPECT(right == 800);
}

int main() {
  for (const auto test : {retracing, trees, control, recovery, threads})
    test();
  return failures != 0;
}
