#include "Analysis/Layout.h"

namespace cotan {

int64_t Layout::strideOf(Scalar scalar) {
  if (scalar == Scalar::Float)
    return 4;
  return scalar == Scalar::LongDouble ? 16 : 8;
}

void Layout::append(Run run) {
  if (!runs.empty() && runs.back().scalar == run.scalar &&
      runs.back().offset + runs.back().count * strideOf(run.scalar) == run.offset)
    runs.back().count += run.count;
  else if (run.count > 0)
    runs.push_back(run);
}

bool Layout::appendRepeated(const Layout &inner, int64_t offset, int64_t bytes) {
  constexpr size_t mostRuns = 1024;
  if (inner.isUniform()) {
    append({offset, inner.runs[0].scalar, bytes / strideOf(inner.runs[0].scalar)});
    return true;
  }
  for (int64_t start = 0; start < bytes && !inner.runs.empty() && runs.size() <= mostRuns;
       start += inner.period)
    for (const Run &run : inner.runs)
      append({offset + start + run.offset, run.scalar, run.count});
  return runs.size() <= mostRuns;
}

bool Layout::isUniform() const {
  return runs.size() == 1 && runs[0].count * strideOf(runs[0].scalar) == period;
}

std::string Layout::str() const {
  std::string text = std::to_string(period) + ":";
  for (const Run &run : runs)
    text += (&run == runs.begin() ? "" : ",") + std::to_string(run.offset) +
            static_cast<char>(run.scalar) + std::to_string(run.count);
  return text;
}

std::optional<Layout> Layout::parse(llvm::StringRef text) {
  Layout layout;
  if (text.consumeInteger(10, layout.period) || layout.period <= 0 || !text.consume_front(":"))
    return std::nullopt;
  while (!text.empty()) {
    Run run{0, Scalar::Float, 0};
    if (text.consumeInteger(10, run.offset) || text.empty() ||
        !llvm::StringRef("fdlp").contains(text.front()))
      return std::nullopt;
    run.scalar = static_cast<Scalar>(text.front());
    text = text.drop_front();
    if (text.consumeInteger(10, run.count))
      return std::nullopt;
    layout.append(run);
    text.consume_front(",");
  }
  return layout;
}

} // namespace cotan
