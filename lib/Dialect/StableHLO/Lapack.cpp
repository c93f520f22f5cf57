// Nothing verifies a custom call but this file, so it checks every size that the runtime relies on.
#include "Dialect/StableHLO/Lapack.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

namespace cotan {
namespace {

using Shape = SmallVector<int64_t>;

/// An array is its element and then its dimensions after those of the batch. The element is T for
/// the routine's own type, R or C for the real or complex one of that precision, and I for i32. The
/// dimension k is the lesser of m and n. A setting is a dimension, a digit, or an option with the
/// letters that it may be.
struct Routine {
  StringLiteral stem, types, callee, operands, results, settings;
};

constexpr StringLiteral eigenOptions = "n compute_left=NV compute_right=NV";
constexpr Routine routines[] = {
    {"getrf", "sdcz", "getrf", "Tmn", "Tmn Ik I", "m n"},
    {"potrf", "sdcz", "potrf", "Tnn", "Tnn I", "n uplo=LU"},
    {"geqrf", "sdcz", "geqrf", "Tmn", "Tmn Tk", "m n"},
    {"geqp3", "sdcz", "geqp3", "Tmn In", "Tmn In Tk", "m n"},
    {"orgqr", "sd", "orgqr", "Tmn Tr", "Tmn", "m n r"},
    {"ungqr", "cz", "orgqr", "Tmn Tr", "Tmn", "m n r"},
    {"trsm", "sdcz", "trsm", "Taa Tmn", "Tmn", "m n side=LR uplo=LU trans_x=NTC diag=NU"},
    {"gtsv", "sdcz", "gtsv", "Tm Tm Tm Tmn", "Tm Tm Tm Tmn I", "m n"},
    {"syevd", "sd", "syevd", "Tnn", "Tnn Rn I", "n mode=NV uplo=LU"},
    {"heevd", "cz", "syevd", "Tnn", "Tnn Rn I", "n mode=NV uplo=LU"},
    {"gesdd", "sdcz", "gesvd", "Tmn", "Tmn Rk Tmu Tvn I", "m n u v mode=NAS 1"},
    {"gesvd", "sdcz", "gesvd", "Tmn", "Tmn Rk Tmu Tvn I", "m n u v mode=NAS 0"},
    {"geev", "sd", "geev", "Tnn", "Tn Tn Cnn Cnn I", eigenOptions},
    {"geev", "cz", "complex_geev", "Tnn", "Tn Tnn Tnn I", eigenOptions},
};

/// Beyond this, the room that LAPACK wants for a spectrum does not fit in its integers.
constexpr int64_t largestSpectrum = 20000;

/// Matches a call against its routine. Each check returns what is wrong, or nothing.
class Matcher {
public:
  Matcher(Operation *op, const Routine &routine, char type)
      : op(op), routine(routine), type(type), settings{type, 1} {}

  std::string match() {
    std::string problem = matchArrays("operand", op->getOperandTypes(), routine.operands);
    sizes['k'] = std::min(sizes.lookup('m'), sizes.lookup('n'));
    if (problem.empty())
      problem = matchArrays("result", op->getResultTypes(), routine.results);
    for (const auto check : {&Matcher::readSettings, &Matcher::checkSizes})
      if (problem.empty())
        problem = (this->*check)();
    return problem;
  }

  const Shape &arguments() const { return settings; }

private:
  Type elementFor(char code) const {
    OpBuilder b(op->getContext());
    const Type real = type == 's' || type == 'c' ? b.getF32Type() : b.getF64Type();
    if (code == 'I')
      return b.getI32Type();
    return code == 'C' || (code == 'T' && (type == 'c' || type == 'z')) ? ComplexType::get(real)
                                                                        : real;
  }

  /// The runtime is given the matrices that the types show, which is right only if the layout is
  /// the one that LAPACK would have needed.
  bool isColumnMajor(StringRef role, size_t index, int64_t rank, size_t ownRank) const {
    const auto layouts = op->getAttrOfType<ArrayAttr>((role + "_layouts").str());
    if (!layouts)
      return true;
    const auto layout =
        index < layouts.size() ? dyn_cast<DenseIntElementsAttr>(layouts[index]) : nullptr;
    Shape wanted = llvm::to_vector(llvm::reverse(llvm::seq(rank)));
    if (ownRank == 2)
      std::swap(wanted[0], wanted[1]);
    return layout && llvm::equal(layout, wanted, [](const APInt &a, int64_t b) { return a == b; });
  }

  std::string matchArrays(StringRef role, TypeRange types, StringRef patterns) {
    const auto words = llvm::to_vector(llvm::split(patterns, ' '));
    if (types.size() != words.size())
      return ("needs " + Twine(words.size()) + " of its " + role + "s, and has " +
              Twine(types.size()))
          .str();
    for (const auto [index, actual, word] : llvm::enumerate(types, words)) {
      const std::string name = ("has " + role + " " + Twine(index)).str();
      const StringRef letters = word.drop_front();
      const auto tensor = dyn_cast<RankedTensorType>(actual);
      if (!tensor || tensor.getRank() < std::ssize(letters))
        return name + " with too few dimensions";
      if (!batch)
        batch = tensor.getShape().drop_back(letters.size());
      Shape shape(*batch);
      for (const auto [letter, size] : zip(letters, tensor.getShape().take_back(letters.size())))
        shape.push_back(sizes.try_emplace(letter, size).first->second);
      if (const Type wanted = RankedTensorType::get(shape, elementFor(word[0])); wanted != actual) {
        std::string text;
        llvm::raw_string_ostream(text) << name << " of " << actual << ", which must be " << wanted;
        return text;
      }
      if (!isColumnMajor(role, index, tensor.getRank(), letters.size()))
        return name + " with a layout that is not column-major";
    }
    return "";
  }

  int64_t option(StringRef name) const { return optionOf(op, name); }

  std::string readSettings() {
    settings[1] = llvm::product_of(*batch);
    for (const StringRef word : llvm::split(routine.settings, ' ')) {
      const auto [name, letters] = word.split('=');
      if (letters.empty()) {
        settings.push_back(llvm::isDigit(name[0]) ? name[0] - '0' : sizes.lookup(name[0]));
        continue;
      }
      settings.push_back(option(name));
      if (!letters.contains(static_cast<char>(settings.back())))
        return ("needs the option " + name + ", as the code of one of the letters " + letters)
            .str();
    }
    return "";
  }

  std::string checkSizes() {
    const int64_t m = sizes.lookup('m'), n = sizes.lookup('n');
    const int64_t side = sizes.contains('m') ? sizes['k'] : n;
    const bool isSpectrum = routine.callee == "syevd" || routine.callee == "gesvd";
    if (std::max(m, n) > INT32_MAX / 64 || (isSpectrum && side > largestSpectrum))
      return "has a matrix that is too large for LAPACK's 32-bit integers";
    bool agree = true;
    if (routine.callee == "orgqr")
      agree = m >= n && n >= sizes['r'];
    else if (routine.callee == "trsm")
      agree = sizes['a'] == (option("side") == 'L' ? m : n);
    else if (routine.callee == "gesvd" && option("mode") != 'N')
      agree = sizes['u'] == (option("mode") == 'A' ? m : side) &&
              sizes['v'] == (option("mode") == 'A' ? n : side);
    return agree ? "" : "has arrays whose sizes do not agree";
  }

  Operation *op;
  const Routine &routine;
  char type;
  Shape settings;
  std::optional<ArrayRef<int64_t>> batch;
  llvm::SmallDenseMap<int, int64_t> sizes;
};

} // namespace

std::optional<LapackCall> LapackCall::of(Operation *call) {
  StringRef name = call->getAttrOfType<StringAttr>("call_target_name").getValue();
  if (!name.consume_front("lapack_") || !name.consume_back("_ffi") || name.empty())
    return std::nullopt;
  for (const Routine &routine : routines)
    if (name.drop_front() == routine.stem && routine.types.contains(name[0])) {
      Matcher matcher(call, routine, name[0]);
      std::string problem = matcher.match();
      return LapackCall{routine.callee, matcher.arguments(), std::move(problem)};
    }
  return std::nullopt;
}

} // namespace cotan
