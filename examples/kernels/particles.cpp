// Throws a soft blob of particles so that it bounces off the floor and comes to a target. The
// gradient of the miss, through all the steps, says how to change the throw. The picture shows the
// first throw in grey and the last in blue.
//
//   cotan-c++ -O3 -march=native examples/kernels/particles.cpp -lpng
//   COTAN_DEVICE=vulkan ./a.out particles.png
#include <cotan/autodiff.hpp>
#include <cotan/kernel.hpp>

#include <png.h>

#include <array>
#include <cmath>
#include <cstdio>

using cotan::Array, cotan::Item, cotan::Range, cotan::View;

struct Pair {
  float x, y;
};

constexpr int side = 8, count = side * side, steps = 400;
constexpr float tick = 0.002F, spacing = 0.015F, gravity = 9.8F;
constexpr Pair target{0.85F, 0.3F};

void start(Item<1> it, View<Pair> places, View<Pair> velocities, Pair velocity) {
  const auto i = it.global(0), row = i / side;
  places(i) = {0.05F + spacing * float(i % side), 0.3F + spacing * float(row)};
  velocities(i) = velocity;
}

/// Springs and dampers join each particle to those that were near it at the start.
void pull(Item<1> it, View<const Pair> places, View<const Pair> velocities, View<Pair> forces) {
  constexpr float stiffness = 15'000, damping = 8, hardness = 9'000;
  const int i = static_cast<int>(it.global(0));
  const Pair own = places(i);
  Pair force{0, own.y < 0 ? -hardness * own.y - gravity : -gravity};
  for (int other = 0; other < count; ++other) {
    const int across = other % side - i % side, up = other / side - i / side;
    if (const int apart = across * across + up * up; apart > 0 && apart <= 5) {
      const float dx = places(other).x - own.x, dy = places(other).y - own.y;
      const float tension =
          stiffness * (1 - spacing * std::sqrt(float(apart) / (dx * dx + dy * dy)));
      force.x += tension * dx + damping * (velocities(other).x - velocities(i).x);
      force.y += tension * dy + damping * (velocities(other).y - velocities(i).y);
    }
  }
  forces(i) = force;
}

void move(Item<1> it, View<Pair> places, View<Pair> velocities, View<const Pair> forces) {
  const auto i = it.global(0);
  velocities(i) = {velocities(i).x + tick * forces(i).x, velocities(i).y + tick * forces(i).y};
  places(i) = {places(i).x + tick * velocities(i).x, places(i).y + tick * velocities(i).y};
}

void average(Item<1> it, View<const Pair> places, View<float> centre) {
  cotan::atomic_add(centre(0), places(it.global(0)).x / count);
  cotan::atomic_add(centre(1), places(it.global(0)).y / count);
}

/// The square of how far the blob ends from the target. `watch` sees it before each step.
template <class Watch>
float miss(cotan::Device device, Pair velocity, Watch watch) {
  Array<Pair> places(device, count), velocities(device, count), forces(device, count);
  const auto all = Range(count).group(count);
  launch(device, all, start, places, velocities, velocity);
  for (int step = 0; step < steps; ++step) {
    watch(step, places);
    launch(device, all, pull, places, velocities, forces);
    launch(device, all, move, places, velocities, forces);
  }
  Array<float> centre(device, 2);
  launch(device, all, average, places, centre);
  const std::vector<float> end = centre.to_host();
  return (end[0] - target.x) * (end[0] - target.x) + (end[1] - target.y) * (end[1] - target.y);
}

class Picture {
public:
  using Colour = std::array<unsigned char, 3>;

  void dot(Pair place, int radius, Colour colour) {
    const int column = static_cast<int>(place.x * width), row = height - 10 - int(place.y * width);
    for (int y = std::max(row - radius, 0); y <= std::min(row + radius, height - 1); ++y)
      for (int x = std::max(column - radius, 0); x <= std::min(column + radius, width - 1); ++x)
        pixels[y * width + x] = colour;
  }

  void trace(cotan::Device device, Pair velocity, Colour colour) {
    miss(device, velocity, [&](int step, const Array<Pair> &places) {
      if (step % 57 == 0)
        for (const Pair place : places.to_host())
          dot(place, 2, colour);
    });
  }

  bool write(const char *path) const {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width;
    image.height = height;
    image.format = PNG_FORMAT_RGB;
    return png_image_write_to_file(&image, path, 0, pixels.data(), 0, nullptr) != 0;
  }

private:
  static constexpr int width = 720, height = 450;
  std::vector<Colour> pixels = std::vector<Colour>(size_t{width} * height, {255, 255, 255});
};

int main(int argc, char **argv) {
  const cotan::Device device;
  const auto loss = [=](Pair velocity) {
    return miss(device, velocity, [](int, const Array<Pair> &) {});
  };
  Pair velocity{0.2F, 0};
  Picture picture;
  picture.trace(device, velocity, {190, 190, 190});
  for (int round = 0; round < 30; ++round) {
    const auto [value, gradient] = cotan::reverse(loss, cotan::active(velocity));
    const auto [slope] = gradient;
    std::printf("%s: a throw at (%.3f, %.3f) misses by %.4f\n", device.name().c_str(), velocity.x,
                velocity.y, std::sqrt(value));
    if (value < 1e-4F) {
      std::puts("That is within a hundredth.");
      break;
    }
    // As far as would reach the target if the distance fell at this rate, but not too far.
    const float steepness = std::hypot(slope.x, slope.y);
    const float length = std::min(2 * value / steepness, 0.3F) / steepness;
    velocity = {velocity.x - length * slope.x, velocity.y - length * slope.y};
  }
  picture.trace(device, velocity, {33, 102, 172});
  picture.dot(target, 5, {178, 24, 43});
  const char *path = argc > 1 ? argv[1] : "particles.png";
  if (picture.write(path))
    return 0;
  std::fprintf(stderr, "cannot write %s\n", path);
  return 1;
}
