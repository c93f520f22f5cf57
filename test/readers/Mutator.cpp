// Changes StableHLO a word at a time. Changes to bytes seldom get past the parser.
#include "llvm/ADT/StringExtras.h"

#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t mostSize);

namespace {

using llvm::StringRef;
using Words = std::vector<StringRef>;

constexpr llvm::StringLiteral families[] = {
    "0 1 2 3 4 5 7 8 9 17 33 64 0 1 2 -1 -2 65536 2147483647 4294967296 9223372036854775807",
    "i1 i4 i8 i16 i32 i64 ui4 ui8 ui32 ui64 f8E5M2 bf16 f16 f32 f64 complex<f32> complex<f64>",
    "add subtract multiply divide remainder maximum minimum power atan2 and or xor shift_left",
    "abs negate sign sqrt rsqrt cbrt exponential log tanh sine floor not popcnt convert real imag",
    "LT LE GT GE EQ NE",
    "true false"};

/// Numbers, names and single signs. The x in a shape is a sign.
Words wordsOf(StringRef text) {
  const auto isInName = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '%'; };
  Words words;
  while (!text.empty()) {
    const bool isSign =
        !isInName(text[0]) || (text[0] == 'x' && !words.empty() && llvm::isDigit(words.back()[0]));
    words.push_back(isSign                   ? text.take_front()
                    : llvm::isDigit(text[0]) ? text.take_while(llvm::isDigit)
                                             : text.take_while(isInName));
    text = text.drop_front(words.back().size());
  }
  return words;
}

/// What could stand in the place of `word`.
Words kinOf(StringRef word, const Words &all) {
  Words kin;
  if (word[0] == '%')
    llvm::copy_if(all, std::back_inserter(kin), [](StringRef each) { return each[0] == '%'; });
  for (const StringRef family : families)
    if (llvm::is_contained(llvm::split(family, ' '), llvm::isDigit(word[0]) ? "0" : word))
      llvm::append_range(kin, llvm::split(family, ' '));
  return kin;
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t mostSize,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  Words words = wordsOf({reinterpret_cast<const char *>(data), size});
  const bool byWords = !words.empty() && random() % 4 != 0;
  for (int attempt = 0; byWords && attempt < 50; ++attempt) {
    StringRef &place = words[random() % words.size()];
    const StringRef word = place;
    const Words kin = kinOf(word, words);
    if (kin.empty())
      continue;
    const StringRef other = kin[random() % kin.size()];
    if (random() % 2 == 0)
      place = other;
    else
      std::ranges::replace(words, word, other);
    const std::string text = llvm::join(words, "").substr(0, mostSize);
    llvm::copy(text, data);
    return text.size();
  }
  return LLVMFuzzerMutate(data, size, mostSize);
}
