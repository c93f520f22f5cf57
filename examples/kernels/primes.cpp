// Keeps the primes among some numbers, and makes a histogram of their last digits. The second
// kernel runs over as many items as the first has kept, which the host never learns.
//
//   cotan-c++ -O3 -march=native examples/kernels/primes.cpp && COTAN_DEVICE=vulkan ./a.out
#include <cotan/kernel.hpp>

#include <cstdio>

using cotan::Item, cotan::View;

bool is_prime(int number) {
  for (int divisor = 2; divisor * divisor <= number; ++divisor)
    if (number % divisor == 0)
      return false;
  return true;
}

void compact(Item<1> it, View<int> kept, View<int> count) {
  if (const int number = static_cast<int>(it.global(0)); is_prime(number))
    kept(cotan::atomic_add(count(0), 1)) = number;
}

/// Each group counts in local memory, and then adds its counts to those of all.
void count_last_digits(Item<1> it, View<const int> numbers, View<int> histogram) {
  const auto own = it.local_memory<int, 10>();
  if (it.local(0) == 0)
    for (int digit = 0; digit < 10; ++digit)
      own(digit) = 0;
  it.barrier();
  cotan::atomic_add(own(numbers(it.global(0)) % 10), 1);
  it.barrier();
  if (it.local(0) == 0)
    for (int digit = 0; digit < 10; ++digit)
      cotan::atomic_add(histogram(digit), own(digit));
}

int main() {
  constexpr int limit = 100'000;
  const cotan::Device device;
  cotan::Array<int> kept(device, limit), count(device, 1), histogram(device, 10);
  launch(device, cotan::between(2, limit), compact, kept, count);
  launch(device, cotan::Range(count), count_last_digits, kept, histogram);
  std::printf("%s:", device.name().c_str());
  for (const int primes : histogram.to_host())
    std::printf(" %d", primes);
  std::puts("");
}
