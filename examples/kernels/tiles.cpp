// A transposition and a product of matrices, through tiles in local memory.
//
//   cotan-c++ -O3 -march=native examples/kernels/tiles.cpp && COTAN_DEVICE=vulkan ./a.out
#include <cotan/kernel.hpp>

#include <cstdio>

using cotan::Item, cotan::View;

constexpr int side = 16;

/// Items beyond the matrix help to load tiles, so the range is made of whole groups.
auto tiles_over(std::int64_t rows, std::int64_t columns) {
  const auto whole = [](std::int64_t count) { return (count + side - 1) / side * side; };
  return cotan::Range(whole(rows), whole(columns)).group(cotan::fixed<side, side>);
}

float or_zero(View<const float, 2> matrix, std::int64_t row, std::int64_t column) {
  return row < matrix.extent(0) && column < matrix.extent(1) ? matrix(row, column) : 0;
}

void transpose(Item<2> it, View<const float, 2> from, View<float, 2> to) {
  // One more column keeps the elements of a column in different banks.
  const auto tile = it.local_memory<float, side, side + 1>();
  tile(it.local(0), it.local(1)) = or_zero(from, it.global(0), it.global(1));
  it.barrier();
  const auto row = it.group(1) * side + it.local(0), column = it.group(0) * side + it.local(1);
  if (row < to.extent(0) && column < to.extent(1))
    to(row, column) = tile(it.local(1), it.local(0));
}

void multiply(Item<2> it, View<const float, 2> a, View<const float, 2> b, View<float, 2> c) {
  const auto left = it.local_memory<float, side, side>(),
             right = it.local_memory<float, side, side>();
  const auto i = it.local(0), j = it.local(1);
  float sum = 0;
  for (std::int64_t start = 0; start < a.extent(1); start += side) {
    left(i, j) = or_zero(a, it.global(0), start + j);
    right(i, j) = or_zero(b, start + i, it.global(1));
    it.barrier();
    for (int k = 0; k < side; ++k)
      sum += left(i, k) * right(k, j);
    it.barrier();
  }
  if (it.global(0) < c.extent(0) && it.global(1) < c.extent(1))
    c(it.global(0), it.global(1)) = sum;
}

int main() {
  constexpr std::size_t rows = 150, columns = 70;
  std::vector<float> elements(rows * columns);
  for (std::size_t i = 0; i < elements.size(); ++i)
    elements[i] = static_cast<float>(i % 11);

  const cotan::Device device;
  cotan::Array<float, 2> a(device, elements, rows, columns), turned(device, columns, rows),
      product(device, rows, rows);
  launch(device, tiles_over(rows, columns), transpose, a, turned);
  launch(device, tiles_over(rows, rows), multiply, a, turned, product);

  const std::vector<float> found = product.to_host();
  int wrong = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    float sum = 0;
    for (std::size_t k = 0; k < columns; ++k)
      sum += elements[i / rows * columns + k] * elements[i % rows * columns + k];
    wrong += found[i] != sum;
  }
  std::printf("%s: a times its transpose has %d wrong elements\n", device.name().c_str(), wrong);
  return wrong != 0;
}
