// Trains a small convolutional network to tell four shapes apart in noisy pictures.
//
//   cotan-c++ -std=c++20 examples/classifier/main.cpp -lcotan-tensor && ./a.out
//
// It fails unless it is right about at least 95% of pictures that it has not been trained on.
#include <cotan/tensor.hpp>

#include <cmath>
#include <cstdio>

using cotan::Tensor;

constexpr int side = 12, classes = 4, batch_size = 32, batches = 128, epochs = 6;
constexpr double required_accuracy = 0.95;

struct Data {
  Tensor pictures, labels;
  auto members() { return std::tie(pictures, labels); }
};

/// A ring, a disc, a plus or a cross, each at a random place and of a random size.
Data draw(const Tensor &key, int count) {
  const std::vector<Tensor> keys = cotan::random::split(key, 3);
  const Tensor labels = cotan::random::integers(keys[0], {count}, 0, classes);
  const Tensor jitter = cotan::random::uniform(keys[1], {3, count, 1, 1, 1});
  const Tensor x = abs(reshape(cotan::arange(side), {side, 1}) - (3.5 + 4 * jitter[0]));
  const Tensor y = abs(reshape(cotan::arange(side), {side, 1, 1}) - (3.5 + 4 * jitter[1]));
  const Tensor radius = 2.5 + 1.5 * jitter[2], distance = sqrt(x * x + y * y);
  const Tensor inside = distance < radius + 0.6;
  const Tensor shapes = cotan::stack({inside && distance > radius - 0.6, inside,
                                      inside && minimum(x, y) < 0.6, inside && abs(x - y) < 0.8});
  const Tensor clean = cotan::einsum("knyxc,nk->nyxc", {shapes, one_hot(labels, classes)});
  return {clean + 0.3 * cotan::random::normal(keys[2], clean.shape()), labels};
}

struct Layer {
  Tensor weight, bias;
  auto members() { return std::tie(weight, bias); }
};
using Network = std::array<Layer, 3>;

Layer initial_layer(const Tensor &key, const cotan::Shape &shape) {
  const Tensor noise = cotan::random::normal(key, shape);
  const double inputs = static_cast<double>(noise.size()) / static_cast<double>(shape.back());
  return {noise * std::sqrt(2 / inputs), cotan::zeros({shape.back()})};
}

Network initial_network(const Tensor &key) {
  const std::vector<Tensor> keys = cotan::random::split(key, 3);
  return {initial_layer(keys[0], {3, 3, 1, 8}), initial_layer(keys[1], {3, 3, 8, 16}),
          initial_layer(keys[2], {3 * 3 * 16, classes})};
}

Tensor logits(const Network &network, Tensor x) {
  for (const Layer &layer : {network[0], network[1]})
    x = max_pool(relu(conv(x, layer.weight, {.padding = {1}}) + layer.bias), {2, 2});
  return matmul(reshape(x, {x.shape(0), -1}), network[2].weight) + network[2].bias;
}

Tensor loss(const Network &network, const Data &data) {
  return cross_entropy(logits(network, data.pictures), data.labels);
}

Tensor accuracy(const Network &network, const Data &data) {
  return mean(argmax(logits(network, data.pictures), -1) == data.labels);
}

struct Training {
  Network network, velocity;
  auto members() { return std::tie(network, velocity); }
};

/// Gradient descent with momentum, over shuffled batches. Also gives the mean loss.
std::pair<Training, Tensor> epoch(const Training &start, const Data &data, const Tensor &key) {
  const Tensor order = cotan::random::permutation(key, data.labels.size());
  const auto step = [&](Training now, const Tensor &rows) {
    const auto [value, gradient] =
        cotan::value_and_grad(loss)(now.network, Data{data.pictures[rows], data.labels[rows]});
    now.velocity = cotan::tree_map([](const Tensor &v, const Tensor &g) { return 0.9 * v + g; },
                                   now.velocity, gradient);
    now.network = cotan::tree_map([](const Tensor &w, const Tensor &v) { return w - 0.01 * v; },
                                  now.network, now.velocity);
    return std::pair(now, value);
  };
  const auto [end, losses] = scan(start, reshape(order, {-1, batch_size}), step);
  return {end, mean(losses)};
}

int main() {
  const std::vector<Tensor> keys = cotan::random::split(cotan::random::key(0), 4);
  const Data train = cotan::jit(draw)(keys[0], batches * batch_size);
  const Data test = cotan::jit(draw)(keys[1], 1000);
  const Network network = cotan::jit(initial_network)(keys[2]);
  Training training{network, cotan::tree_map(cotan::zeros_like, network)};

  const auto run_epoch = cotan::jit(epoch);
  const auto measure = cotan::jit(accuracy);
  std::printf("untrained: accuracy %.3f\n", measure(network, test).item<double>());
  for (int i = 1; i <= epochs; ++i) {
    Tensor mean_loss;
    std::tie(training, mean_loss) = run_epoch(training, train, cotan::random::fold_in(keys[3], i));
    std::printf("epoch %d: loss %.4f\n", i, mean_loss.item<double>());
  }
  const auto reached = measure(training.network, test).item<double>();
  std::printf("trained: accuracy %.3f\n", reached);
  return reached >= required_accuracy ? 0 : 1;
}
