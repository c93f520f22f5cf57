#include "Frontend/StableHLO/Screen.h"

#include "Frontend/StableHLO/Read.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace cotan {
namespace {

using namespace mlir;

constexpr size_t maxDepth = 200;
constexpr StringLiteral oneDevice = "export the program for a single device";
constexpr StringLiteral staticShapes = "export the program with a fixed size for every dimension";
constexpr StringLiteral noQuantisation = "dequantise the model before exporting it";

struct Unsupported {
  StringLiteral prefixes, cause, remedy;
};

constexpr Unsupported unsupported[] = {
    {"all_gather all_reduce all_to_all collective_ cross-replica-sum reduce_scatter async_",
     "is a collective, and Cotan runs a program in one process", oneDevice},
    {"infeed outfeed recv send", "exchanges data with the outside while the program runs",
     "pass the data as arguments and results"},
    {"dynamic_broadcast_in_dim dynamic_conv dynamic_gather dynamic_iota dynamic_pad "
     "dynamic_reshape real_dynamic_slice set_dimension_size",
     "has a dynamic shape, which Cotan does not support", staticShapes},
    {"uniform_dequantize uniform_quantize",
     "works on quantised types, which Cotan does not support", noQuantisation},
};

bool continuesWord(char c) { return llvm::isAlnum(c) || StringRef("_.$").contains(c); }

/// Without the spaces and comments at its start.
StringRef skipBlanks(StringRef text) {
  while ((text = text.ltrim()).starts_with("//"))
    text = text.split('\n').second;
  return text;
}

bool namesOp(StringRef word) {
  const auto [dialect, name] = word.split('.');
  return !name.empty() && llvm::is_contained({"stablehlo", "chlo", "func", "nn"}, dialect);
}

/// The count of elements in a type such as ` : tensor<2x60xi1>`, or 0 if they are not booleans.
uint64_t countOfBooleans(StringRef type) {
  type = type.ltrim(">: \t");
  if (!type.consume_front("tensor<"))
    return 0;
  uint64_t count = 1, size = 0;
  while (!type.consumeInteger(10, size) && type.consume_front("x"))
    count = llvm::SaturatingMultiply(count, size);
  return type.starts_with("i1>") ? count : 0;
}

class Screen {
public:
  Screen(StringRef text, StringAttr fileName) : text(text), fileName(fileName) {}

  std::variant<std::string, Refusal> run() {
    if (text.starts_with("ML\xefR"))
      refuse("this is MLIR bytecode, and Cotan reads text", exportAgain);
    if (text.size() > longestProgramText)
      refuse("the text is longer than " + Twine(longestProgramText >> 30) + " GiB",
             "pass large arrays as arguments, and not as constants");
    out.reserve(refusal ? 0 : text.size());
    while (!refusal && at < text.size())
      step();
    if (open.size() > 1) {
      at = open.back().place;
      refuse("this '" + Twine(text[at]) + "' is never closed: the text may be cut short",
             exportAgain);
    }
    if (refusal)
      return std::move(*refusal);
    return std::move(out);
  }

private:
  /// An open bracket, and the op that the text inside it last named.
  struct Scope {
    size_t place;
    StringRef op;
  };

  StringRef rest() const { return text.substr(at); }

  void copy(size_t count) {
    out += rest().take_front(count);
    at += count;
  }

  void blank(size_t count) {
    for (const char c : rest().take_front(count))
      out += c == '\n' ? c : ' ';
    at += count;
  }

  void refuse(const Twine &cause, StringRef remedy) {
    const StringRef before = text.take_front(at);
    if (!refusal)
      refusal = {
          FileLineColLoc::get(fileName, before.count('\n') + 1, before.size() - before.rfind('\n')),
          cause.str(), remedy.str()};
  }

  void refuseOp(StringRef cause, StringRef remedy) {
    refuse("'" + open.back().op.take_front(80) + "' " + cause, remedy);
  }

  /// The length of the string that starts at `from`, up to the end of its line at most.
  size_t lengthOfString(size_t from) const {
    size_t end = from + 1;
    while (end < text.size() && text[end] != '"' && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size()) - from;
  }

  /// The length of the text up to the bracket that closes the first `opener`.
  size_t lengthThrough(char opener, char closer) const {
    size_t end = at;
    for (int64_t depth = 0; end < text.size(); end += text[end] == '"' ? lengthOfString(end) : 1) {
      depth += text[end] == opener;
      if (text[end] == closer && --depth == 0)
        return end + 1 - at;
    }
    return end - at;
  }

  void step() {
    const char c = text[at];
    if (c == '"')
      return string();
    if (continuesWord(c) || StringRef("#!%@^").contains(c))
      return word();
    if (rest().starts_with("//"))
      return blank(std::min(rest().find('\n'), rest().size()));
    if (rest().starts_with("->"))
      return copy(2);
    if (!llvm::isPrint(c) && !llvm::isSpace(c))
      return refuse("byte 0x" + llvm::utohexstr(uint8_t(c), false, 2) +
                        " cannot appear here: this is not StableHLO text in UTF-8",
                    exportAgain);
    if (rest().starts_with("?x") || rest().starts_with("*x"))
      return refuseOp("has a dynamic shape, which Cotan does not support", staticShapes);
    if (c == '<' && std::exchange(inConstraint, false))
      return blank(lengthThrough('<', '>'));
    bracket(c);
    inAlias &= c != '\n' || open.size() > 1;
    c == '\r' ? blank(1) : copy(1);
  }

  void bracket(char c) {
    constexpr StringLiteral openers = "([{<", closers = ")]}>";
    if (openers.contains(c))
      open.push_back({at, open.back().op});
    else if (closers.contains(c) && open.size() > 1 &&
             text[open.back().place] == openers[closers.find(c)])
      open.pop_back();
    if (open.size() > maxDepth)
      refuse("brackets or regions nest more than " + Twine(maxDepth) + " deep",
             "flatten the program, or check that the file is intact");
  }

  void string() {
    const StringRef literal = rest().take_front(lengthOfString(at));
    const StringRef after = rest().substr(literal.size());
    const StringRef content = literal.drop_front().substr(0, literal.size() - 2);
    if (after.starts_with("(") && namesOp(content))
      op(content);
    // Later versions of MLIR give each boolean a byte, where ours gives it a bit.
    const uint64_t booleans = content.starts_with("0x") ? countOfBooleans(after) : 0;
    std::string bytes;
    if (booleans < 2 || !llvm::tryGetFromHex(content.substr(2), bytes) || bytes.size() != booleans)
      return copy(literal.size());
    SmallVector<uint8_t> bits(llvm::divideCeil(booleans, 8));
    for (const auto [i, byte] : llvm::enumerate(bytes))
      bits[i / 8] |= (byte != 0) << i % 8;
    out += "\"0x" + llvm::toHex(bits) + '"';
    at += literal.size();
  }

  void word() {
    const StringRef word = rest().take_front(1 + rest().substr(1).take_while(continuesWord).size());
    const StringRef after = rest().substr(word.size()).ltrim();
    const bool assigned = after.starts_with("=");
    const bool alias = StringRef("#!").contains(word[0]) && !word.contains('.');
    if ((word == "loc" && after.starts_with("(")) ||
        (alias && assigned && after.drop_front().ltrim().starts_with("loc(")))
      return blank(lengthThrough('(', ')'));
    if (word == "sdy.mesh" && !assigned)
      return blank(std::min(rest().find('\n'), rest().size()));
    if (word == "sdy.sharding_constraint" || word == "sdy.reshard") {
      // Without its sharding, the op reads as a conversion that changes nothing.
      out += "stablehlo.convert";
      at += word.size();
      inConstraint = true;
      return;
    }
    // Aliases of aliases and affine expressions nest without brackets.
    if ((alias && !assigned && inAlias) || word == "affine_map" || word == "affine_set")
      refuse("'" + word.take_front(80) + "' cannot be used here", "write types and attributes out");
    inAlias |= alias && assigned && open.size() == 1;
    if (word.contains("!quant."))
      refuseOp("has a quantised type, which Cotan does not support", noQuantisation);
    if (!assigned && namesOp(word))
      op(word);
    if (word[0] == '%')
      value();
    copy(word.size());
  }

  /// The parser makes room for as many results as `%name:2` or `%name#1` speaks of, unchecked.
  void value() {
    const auto continuesName = [](char c) { return continuesWord(c) || c == '-'; };
    const StringRef name = rest().substr(1).take_while(continuesName);
    StringRef after = skipBlanks(rest().substr(1 + name.size()));
    const bool isUse = after.consume_front("#");
    if (!isUse && !after.consume_front(":"))
      return;
    after = skipBlanks(after);
    uint64_t number = 0;
    if (after.consumeInteger(after.starts_with("0x") ? 0 : 10, number))
      return;
    if (isUse) {
      if (number > 0 && number >= resultCounts.lookup(name))
        refuse("'%" + name.take_front(80) + "' has no result " + Twine(number), exportAgain);
      return;
    }
    resultCounts[name] = std::max(resultCounts[name], number);
    allResults = llvm::SaturatingAdd(allResults, number);
    if (allResults > text.size())
      refuse("'%" + name.take_front(80) + "' has more results than the text has room for",
             exportAgain);
  }

  void op(StringRef name) {
    open.back().op = name;
    if (!name.consume_front("stablehlo."))
      return;
    for (const Unsupported &group : unsupported)
      for (const StringRef prefix : llvm::split(group.prefixes, ' '))
        if (name.starts_with(prefix))
          refuseOp(group.cause, group.remedy);
  }

  StringRef text;
  StringAttr fileName;
  size_t at = 0;
  std::string out;
  SmallVector<Scope> open{{0, "module"}};
  llvm::StringMap<uint64_t> resultCounts;
  uint64_t allResults = 0;
  bool inAlias = false, inConstraint = false;
  std::optional<Refusal> refusal;
};

} // namespace

std::variant<std::string, Refusal> screen(StringRef text, StringAttr fileName) {
  text.consume_front("\xef\xbb\xbf");
  return Screen(text, fileName).run();
}

} // namespace cotan
