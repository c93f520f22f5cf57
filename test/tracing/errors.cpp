// The text of each exception.
// RUN: %cxx %s -lcotan-tensor -o %t
// RUN: %t | FileCheck %s --implicit-check-not='no error' --implicit-check-not='cotan:{{[^:]}}'
#include "expect.h"

#include <thread>

using namespace cotan;

#define FAILS(...)                                                                                 \
  try {                                                                                            \
    (void)(__VA_ARGS__);                                                                           \
    std::cout << "no error at line " << __LINE__ << '\n';                                          \
  } catch (const tensor_error &error) {                                                            \
    std::cout << error.what() << '\n';                                                             \
  }

static const Tensor m = zeros({2, 3}), v = zeros({2}), s(1.f), ids({0, 1});

static void elements() {
  // CHECK: cotan: Tensor: the shape [2,2] has 4 elements, but 3 were given
  // CHECK-NEXT: remedy: give the elements first
  FAILS(Tensor({1, 2, 3}, {2, 2}));
  // CHECK: cotan: Tensor: the pointer to the elements of int32[2] is null
  FAILS(Tensor(static_cast<const int *>(nullptr), {2}));
  // CHECK: cotan: exp: the tensor is empty
  FAILS(exp(Tensor()));
  // CHECK: cotan: zeros: the shape [2,-1] has a negative extent
  FAILS(zeros({2, -1}));
  // CHECK: cotan: zeros: a tensor cannot have 65 axes
  FAILS(zeros(Shape(65, 1)));
  // CHECK: cotan: ones: float32[4294967296,4294967296] is too large
  FAILS(ones({1L << 32, 1L << 32}));
  // CHECK: cotan: zeros: there is not enough memory for float64[281474976710656]
  FAILS(zeros({1L << 48}, dtype::float64));
  // CHECK: cotan: zeros: 99 is not a dtype
  FAILS(zeros({}, static_cast<dtype>(99)));
  // CHECK: cotan: item: float32[2] has 2 elements, not one
  FAILS(v.item<float>());
  // CHECK: cotan: item: nan does not fit in int32
  FAILS(Tensor(NAN).item<int>());
  // CHECK: cotan: arange: 299 does not fit in uint8
  FAILS(arange(300, dtype::uint8));
  // CHECK: cotan: data: float32[2] does not hold float64
  FAILS(v.data<double>());
  // CHECK: cotan: operator+: no integer holds both uint64 and int32
  FAILS(Tensor(uint64_t{1}) + ids);
}

static void shapes() {
  // CHECK: cotan: operator+: the shapes [2,3] and [2] do not broadcast
  // CHECK-NEXT: remedy: {{.*}} expand_dims
  FAILS(m + v);
  // CHECK: cotan: clip: the shapes [2,3] and [2] do not broadcast
  FAILS(clip(m, 0, v));
  // CHECK: cotan: softmax: float32[2,3] has no axis 2
  // CHECK-NEXT: remedy: give an axis from -2 to 1
  FAILS(softmax(m, 2));
  // CHECK: cotan: operator[]: float32[] has no axis 0
  // CHECK-NEXT: remedy: a scalar has no axes
  FAILS(s[0]);
  // CHECK: cotan: reshape: the 6 elements of float32[2,3] do not fill the shape [4,-1]
  FAILS(reshape(m, {4, -1}));
  // CHECK: cotan: transpose: [1,-1] is not an order of the axes of float32[2,3]
  FAILS(transpose(m, {1, -1}));
  // CHECK: cotan: broadcast_to: the shape [2,3] does not broadcast to [3]
  FAILS(broadcast_to(m, {3}));
  // CHECK: cotan: squeeze: axis 0 of float32[2,3] is not of extent 1
  FAILS(squeeze(m, 0));
  // CHECK: cotan: stack: the list of tensors is empty
  FAILS(stack({}));
  // CHECK: cotan: concatenate: cannot join float32[2,3] and float32[2] along axis 0
  FAILS(concatenate({m, v}));
  // CHECK: cotan: stack: the shapes of float32[2,3] and float32[2] differ
  FAILS(stack({m, v}));
  // CHECK: cotan: pad: cannot pad float32[2] by [-1] and [0]
  FAILS(pad(v, {-1}, {0}));
  // CHECK: cotan: mean: [0,-2] repeats an axis of float32[2,3]
  FAILS(mean(m, {0, -2}));
  // CHECK: cotan: argmax: float32[0,2] is empty along [0], so it has no maximum
  FAILS(argmax(zeros({0, 2}), 0));
}

static void indexing() {
  // CHECK: cotan: operator[]: the index -3 is out of range for float32[2,3]
  FAILS(m[-3]);
  // CHECK: cotan: operator[]: the tensor of indices must be of integers, but is bool[1]
  // CHECK-NEXT: remedy: a mask {{.*}} use where
  FAILS(m[Tensor({true})]);
  // CHECK: cotan: take: axis 0 of float32[0] is empty
  FAILS(take(zeros({0}), ids, 0));
  // CHECK: cotan: slice: the step is -1
  FAILS(slice(m, 0, 1, 0, -1));
  // CHECK: cotan: dynamic_slice: axis 1 of float32[2,3] has no slice of length 4
  FAILS(dynamic_slice(m, 1, 0, 4));
  // CHECK: cotan: dynamic_slice: the start must be an integer scalar, but is int32[2]
  FAILS(dynamic_slice(m, 1, ids, 1));
  // CHECK: cotan: update_slice: float32[2] is not a slice of float32[2,3] along axis 1
  FAILS(update_slice(m, 1, 0, v));
  // CHECK: cotan: take_along_axis: the indices int32[2] do not fit float32[2,3] along axis 1
  FAILS(take_along_axis(m, ids, 1));
  // CHECK: cotan: index_set: values of float32 do not fit in int32[]
  FAILS(index_set(ids, 0, 0.5));
  // CHECK: cotan: one_hot: there are 0 classes
  FAILS(one_hot(ids, 0));
}

static void networks() {
  // CHECK: cotan: matmul: cannot multiply float32[2,3] by float32[2,3]: the first has 3 columns, and the second 2 rows
  // CHECK-NEXT: remedy: transpose the second
  FAILS(matmul(m, m));
  // CHECK: cotan: matmul: cannot multiply float32[] by float32[2]: a scalar is no matrix
  FAILS(matmul(s, v));
  // CHECK: cotan: matmul: cannot multiply float32[2,1,1] by float32[3,1,1]: their batches do not broadcast
  FAILS(matmul(zeros({2, 1, 1}), zeros({3, 1, 1})));
  // CHECK: cotan: einsum: "ij,j->i" does not fit (float32[2,3], float32[2]): 'j' is both 3 and
  FAILS(einsum("ij,j->i", {m, v}));
  const Tensor x = zeros({1, 4, 4, 2});
  // CHECK: cotan: conv: float32[2,3] has no spatial axis
  FAILS(conv(m, m));
  // CHECK: cotan: conv: cannot convolve float32[1,4,4,2] with the kernel float32[2,3]: their ranks differ
  FAILS(conv(x, m));
  // CHECK: cotan: conv: {{.*}} the channels do not divide into 3 groups
  FAILS(conv(x, x, {.groups = 3}));
  // CHECK: cotan: conv: {{.*}} the kernel takes 4 channels, not 2
  FAILS(conv(x, x));
  // CHECK: cotan: conv: the kernel float32[3,5,2,1] reaches beyond axis 2 of float32[1,4,4,2]
  FAILS(conv(x, zeros({3, 5, 2, 1})));
  // CHECK: cotan: max_pool: the window [2,2,2] does not fit the 2 spatial axes of float32[1,4,4,2]
  FAILS(max_pool(x, {2, 2, 2}));
  // CHECK: cotan: avg_pool: the stride [0] is out of range
  FAILS(avg_pool(x, {2}, {.stride = {0}}));
  // CHECK: cotan: squared_error: the predictions float32[2,1] and the targets float32[2] differ in shape
  FAILS(squared_error(zeros({2, 1}), v));
  // CHECK: cotan: cross_entropy: the logits float32[] have no classes
  FAILS(cross_entropy(s, s));
  // CHECK: cotan: cross_entropy: the logits float32[2,3] and the targets float32[2] do not fit
  // CHECK-NEXT: remedy: give integer classes of shape [2], or floating probabilities of shape [2,3]
  FAILS(cross_entropy(m, v));
  // CHECK: cotan: random::normal: int32[2] is not a key
  FAILS(random::normal(ids, {2}));
  // CHECK: cotan: random::uniform: int32 is not a floating dtype
  FAILS(random::uniform(random::key(0), {2}, dtype::int32));
  // CHECK: cotan: random::integers: there is no integer from 3 up to 3
  FAILS(random::integers(random::key(0), {2}, 3, 3));
  // CHECK: cotan: random::split: cannot make -1 keys
  FAILS(random::split(random::key(0), -1));
}

static void traces() {
  // CHECK: cotan: operator bool: bool[] is being traced by jit, so it has no value yet
  // CHECK-NEXT: remedy: {{.*}} use where, cond or while_loop
  FAILS(jit([](const Tensor &x) { return x > 0 ? x : -x; })(s));
  // CHECK: cotan: to_vector: float32[] is being traced by grad
  FAILS(grad([](const Tensor &x) { return Tensor(x.to_vector<float>()); })(s));
  Tensor kept;
  const auto keep = [&](const Tensor &x) { return kept = x * 2; };
  (void)jit(keep)(v);
  // CHECK: float32[2] (traced)
  std::cout << kept << '\n';
  // CHECK: cotan: sum: float32[2] has escaped from the function that jit traced
  FAILS(sum(kept));
  // CHECK: cotan: jit: float32[2] has escaped from the function that jit traced
  FAILS(jit(keep)(Tensor(kept)));
  // CHECK: cotan: operator+: float32[] has escaped from the function that for_loop traced
  FAILS(jit([&](const Tensor &x) {
    const Tensor y = for_loop(0, 2, x, [&](const Tensor &, const Tensor &z) { return keep(z); });
    return y + kept;
  })(s));
  // CHECK: cotan: exp: float32[] is being traced by jit on another thread
  (void)jit([](const Tensor &x) {
    std::thread([&] { FAILS(exp(x)); }).join();
    return x;
  })(s);
  // CHECK: cotan: jit: cannot allocate {{[0-9]+}} bytes for the program's temporaries
  FAILS(
      jit([](const Tensor &key) { return random::permutation(key, 1L << 46)[0]; })(random::key(0)));
}

static void control() {
  const auto same = [](const Tensor &x) { return x; };
  const auto always = [](const auto &) { return Tensor(true); };
  // CHECK: cotan: while_loop: the condition must be one boolean, but is float32[2]
  FAILS(while_loop(v, same, same));
  // CHECK: cotan: for_loop: the second bound must be an integer scalar, but is float32[]
  FAILS(for_loop(0, 2.5, v, [](const Tensor &, const Tensor &x) { return x; }));
  // CHECK: cotan: for_loop: the initial state is float32[], but the next is float32[2]
  FAILS(for_loop(0, 2, s, [](const Tensor &, const Tensor &x) { return x + v; }));
  // CHECK: cotan: matmul: cannot multiply
  FAILS(for_loop(0, 2, m, [](const Tensor &, const Tensor &x) { return matmul(x, x); }));
  // CHECK: cotan: while_loop: the initial state has the structure (T 0), but the next has (T 1)
  FAILS(while_loop(std::pair(s, 0), always,
                   [](const auto &x) { return std::pair(s, x.second + 1); }));
  // CHECK: cotan: cond: tensor 1 of the first branch's result is float32[2], but that of the second's is int32[2]
  // CHECK-NEXT: remedy: convert one with astype
  FAILS(cond(Tensor(true), [] { return std::pair(s, v); }, [] { return std::pair(s, ids); }));
  const auto step = [](const Tensor &x, const auto &) { return std::pair(x, x); };
  // CHECK: cotan: scan: there are no tensors to scan
  FAILS(scan(s, std::vector<Tensor>(), step));
  // CHECK: cotan: scan: the inputs float32[2] and float32[3] differ in their first axis
  FAILS(scan(s, std::pair(v, zeros({3})), step));
  // CHECK: cotan: tree_map: the first tree has the structure [T T], but another has [T]
  FAILS(tree_map(std::plus(), std::vector{s, s}, std::vector<Tensor>{s}));
}

static void derivatives() {
  const auto same = [](const Tensor &x) { return x; };
  const auto constant = [](const auto &) { return s; };
  // CHECK: cotan: grad: the function must return a floating scalar, but returns float32[2]
  FAILS(grad(same)(v));
  // CHECK: cotan: value_and_grad: cannot differentiate by int32[2], which is not floating
  FAILS(value_and_grad(constant)(ids));
  // CHECK: cotan: grad: there is no tensor to differentiate by
  FAILS(grad(constant)(std::vector<Tensor>()));
  // CHECK: cotan: grad: cannot differentiate by the floating number in ((T 0.5))
  FAILS(grad(constant)(std::pair(s, 0.5)));
  // CHECK: cotan: vjp: the result is float32[2], but the cotangent is float32[2,3]
  FAILS(vjp(same, v, m));
  // CHECK: cotan: jvp: the argument is float32[], but the tangent is float64[]
  FAILS(jvp(same, s, Tensor(1.0)));
}

int main() {
  for (const auto test : {elements, shapes, indexing, networks, traces, control, derivatives})
    test();
}
