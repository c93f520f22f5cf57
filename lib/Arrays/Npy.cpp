#include "Arrays/Npy.h"

#include "Arrays/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

namespace cotan {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral magic = "\x93NUMPY", saveAgain = "write it with numpy.save";
constexpr size_t longestHeader = 1 << 16, mostAxes = 64;
constexpr bool hostIsBigEndian = llvm::endianness::native == llvm::endianness::big;

/// As in "f4". The format has no names for the types of ml_dtypes, which are raw bytes in it.
std::string codeOf(const Dtype &dtype) {
  const bool isNumPys =
      dtype.kind == Dtype::Bool ||
      (dtype.bits >= (dtype.kind == Dtype::Float ? 16 : 8) && dtype.name != "bfloat16");
  return (isNumPys ? "biufc"[dtype.kind] : 'V') + std::to_string(dtype.bytes());
}

struct Header {
  std::string code;
  NpyLayout layout;
  std::vector<int64_t> shape;

  bool holds(const Dtype &dtype) const {
    // ml_dtypes calls one of its types "f1".
    return code == codeOf(dtype) || (code == "f1" && dtype.name == "float8_e5m2");
  }

  std::string describe() const {
    const Dtype *dtype = llvm::find_if(allDtypes(), [&](const Dtype &one) { return holds(one); });
    const std::string text = ArrayType{allDtypes().begin(), shape}.str();
    return (dtype == allDtypes().end() || code[0] == 'V' ? "'" + code + "'" : dtype->name.str()) +
           text.substr(text.find('['));
  }
};

/// The text is a Python dictionary with three keys.
std::optional<Header> parseHeader(std::string text) {
  std::ranges::replace(text, '"', '\'');
  llvm::erase_if(text, llvm::isSpace);
  const auto after = [&](StringRef key) { return StringRef(text).split(key).second; };
  StringRef code = after("'descr':'").split('\'').first;
  const StringRef order = after("'fortran_order':");
  const auto [extents, rest] = after("'shape':(").split(')');
  if (code.size() < 2 || code.size() > 16 || !llvm::all_of(code, llvm::isPrint) || rest.empty() ||
      !(order.starts_with("True") || order.starts_with("False")))
    return std::nullopt;
  Header header{"", {order.starts_with("True"), code[0] == '>'}, {}};
  if (code[0] != '<' && code[0] != '>')
    header.layout.isBigEndian = hostIsBigEndian;
  header.code = code.ltrim("<>=|");
  llvm::SmallVector<StringRef> words;
  extents.split(words, ',', -1, /*KeepEmpty=*/false);
  // Python 2 wrote an L after some numbers.
  for (const StringRef word : words)
    if (word.rtrim('L').getAsInteger(10, header.shape.emplace_back()))
      return std::nullopt;
  return header;
}

llvm::Error readAll(ByteReader read, llvm::MutableArrayRef<char> buffer, StringRef what) {
  llvm::Expected<size_t> count = read(buffer);
  if (!count)
    return errorOf("cannot read " + what + ": " + toString(count.takeError()), saveAgain);
  return *count == buffer.size() ? llvm::Error::success()
                                 : errorOf(what + " is cut short", saveAgain);
}

llvm::Expected<Header> readHeader(ByteReader read, StringRef what) {
  char start[8] = {}, length[4] = {};
  if (llvm::Expected<size_t> count = read(start); !count)
    return errorOf("cannot read " + what + ": " + toString(count.takeError()), saveAgain);
  if (!StringRef(start, sizeof start).starts_with(magic) || start[6] < 1 || start[6] > 3)
    return errorOf(what + " is not a .npy file", saveAgain);
  if (llvm::Error error = readAll(read, {length, start[6] == 1 ? 2U : 4U}, what))
    return error;
  std::string text(std::min<size_t>(llvm::support::endian::read32le(length), longestHeader), ' ');
  if (llvm::Error error = readAll(read, {text.data(), text.size()}, what))
    return error;
  const std::optional<Header> header = parseHeader(text);
  if (!header || text.size() >= longestHeader)
    return errorOf(what + " has a header that does not describe an array of numbers", saveAgain);
  if (header->shape.size() > mostAxes)
    return errorOf(what + " has more than " + llvm::Twine(mostAxes) + " dimensions", saveAgain);
  return *header;
}

llvm::Expected<Array> readElements(ByteReader read, const Header &header, const ArrayType &type,
                                   StringRef what) {
  ArrayType stored = type;
  if (header.layout.isColumnMajor)
    std::ranges::reverse(stored.shape);
  llvm::Expected<Array> array = Array::allocate(stored);
  if (!array)
    return array;
  if (llvm::Error error = readAll(read, array->bytes(), what))
    return error;
  // Only at its end is the checksum of an archive's member tested.
  char more[1];
  if (llvm::Expected<size_t> count = read(more); !count)
    return errorOf("cannot read " + what + ": " + toString(count.takeError()), saveAgain);
  if (header.layout.isBigEndian != hostIsBigEndian)
    array->swapBytes();
  if (type.dtype->kind == Dtype::Bool)
    for (char &byte : array->bytes())
      byte = static_cast<char>(byte != 0);
  if (header.layout.isColumnMajor)
    return array->transposed();
  return array;
}

} // namespace

llvm::Expected<Array> readNpy(ByteReader read, const ArrayType &expected, StringRef what) {
  llvm::Expected<Header> header = readHeader(read, what);
  if (!header)
    return header.takeError();
  if (!header->holds(*expected.dtype) || header->shape != expected.shape)
    return errorOf(what + " is " + header->describe() + ", but must be " + expected.str(),
                   header->shape == expected.shape
                       ? "convert it with NumPy's astype"
                       : "give an array of that shape, or export the program again for this one");
  return readElements(read, *header, expected, what);
}

llvm::Expected<Array> readNpy(ByteReader read, StringRef what) {
  llvm::Expected<Header> header = readHeader(read, what);
  if (!header)
    return header.takeError();
  const auto matches = [&](const Dtype &dtype) { return header->holds(dtype); };
  if (llvm::count_if(allDtypes(), matches) != 1)
    return errorOf(what + " is " + header->describe() + ", which names no one type of number",
                   "convert it with NumPy's astype");
  const ArrayType type{llvm::find_if(allDtypes(), matches), header->shape};
  if (!type.checkedBytes())
    return errorOf(what + " is " + type.str() + ", which has no size that fits in memory",
                   saveAgain);
  return readElements(read, *header, type, what);
}

llvm::Expected<NpyFile> encodeNpy(Array array, NpyLayout layout) {
  const std::string code = codeOf(*array.type.dtype);
  // NumPy would not swap raw bytes back.
  const bool hasOrder = code[0] != 'V' && array.type.dtype->bytes() > 1;
  const char order = !hasOrder ? '|' : layout.isBigEndian ? '>' : '<';
  std::string text = "{'descr': '" + (order + code) +
                     "', 'fortran_order': " + (layout.isColumnMajor ? "True" : "False") +
                     ", 'shape': (";
  for (const int64_t extent : array.type.shape)
    text += std::to_string(extent) + ",";
  text += ")}";
  constexpr size_t before = magic.size() + 4;
  text.resize(llvm::alignTo(before + text.size() + 1, 64) - before - 1, ' ');
  text += '\n';
  char versionAndLength[4] = {1, 0};
  llvm::support::endian::write16le(versionAndLength + 2, text.size());
  const std::string header = magic.str() + std::string(versionAndLength, 4) + text;
  if (hasOrder && layout.isBigEndian != hostIsBigEndian)
    array.swapBytes();
  if (!layout.isColumnMajor)
    return NpyFile{header, std::move(array)};
  llvm::Expected<Array> columns = array.transposed();
  if (!columns)
    return columns.takeError();
  return NpyFile{header, std::move(*columns)};
}

} // namespace cotan
