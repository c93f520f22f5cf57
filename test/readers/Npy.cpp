// For libFuzzer. Any bytes are either refused, with a remedy, or read into an array that can be
// printed, and that comes back the same from a file of each layout.
#include "Arrays/Npy.h"
#include "Arrays/Text.h"

#include "llvm/Support/raw_ostream.h"

using namespace cotan;
using llvm::StringRef;

static void require(bool holds, const llvm::Twine &claim) {
  if (!holds)
    llvm::report_fatal_error("it is not true that " + claim);
}

static auto readerOf(StringRef &rest) {
  return [&rest](llvm::MutableArrayRef<char> buffer) -> llvm::Expected<size_t> {
    const StringRef part = rest.take_front(buffer.size());
    llvm::copy(part, buffer.begin());
    rest = rest.drop_front(part.size());
    return part.size();
  };
}

static void checkRoundTrip(const Array &array, NpyLayout layout) {
  Array copy = cantFail(Array::allocate(array.type));
  llvm::copy(array.bytes(), copy.data());
  const NpyFile file = cantFail(encodeNpy(std::move(copy), layout));
  const std::string bytes = file.header + std::string(file.elements.data(), array.bytes().size());
  StringRef rest = bytes;
  llvm::Expected<Array> again = readNpy(readerOf(rest), array.type, "the copy");
  if (!again)
    llvm::report_fatal_error(again.takeError());
  require(rest.empty() && again->bytes() == array.bytes(), "the copy has the same elements");
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef rest(reinterpret_cast<const char *>(data), size);
  llvm::Expected<Array> array = readNpy(readerOf(rest), "the input");
  if (!array) {
    const std::string error = toString(array.takeError());
    require(StringRef(error).contains("remedy: "), "there is a remedy for: " + error);
    return 0;
  }
  std::string printed;
  llvm::raw_string_ostream out(printed);
  print(*array, out);
  for (const bool isColumnMajor : {false, true})
    for (const bool isBigEndian : {false, true})
      checkRoundTrip(*array, {isColumnMajor, isBigEndian});
  return 0;
}
