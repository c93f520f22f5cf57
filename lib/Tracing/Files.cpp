// Tensors in .npy files and as text, through the code that the command uses.
#include "Arrays/Npy.h"
#include "Arrays/Text.h"
#include "Tracing/Errors.h"
#include "Tracing/Node.h"

#include <cotan/tensor/ops.hpp>

#include <cstdio>
#include <cstring>
#include <ostream>

namespace cotan::inline tensor_v1 {

using namespace tracing;

namespace {

using File = std::unique_ptr<FILE, int (*)(FILE *)>;

Array copyOf(const Tensor &x) {
  const char *elements = elementsOf(x);
  Array array = valueOf(Array::allocate({findDtype(nameOf(x.dtype())), x.shape()}));
  std::copy_n(elements, array.bytes().size(), array.data());
  return array;
}

dtype dtypeOf(const Array &array, const std::string &path) {
  for (const int64_t code : sequence(0, static_cast<int64_t>(dtype::float64) + 1))
    if (array.type.dtype->name == nameOf(static_cast<dtype>(code)))
      return static_cast<dtype>(code);
  fail(path + " is " + array.type.str() + ", and a Tensor has no such dtype",
       "convert it with NumPy's astype");
}

} // namespace

Tensor load_npy(const std::string &path) {
  const Blame blame("load_npy");
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file)
    fail("cannot read " + path + ": " + std::strerror(errno), "name a .npy file");
  const auto read = [&](llvm::MutableArrayRef<char> buffer) -> llvm::Expected<size_t> {
    const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()))
      return llvm::errorCodeToError(llvm::errnoAsErrorCode());
    return count;
  };
  const auto array = std::make_shared<Array>(valueOf(readNpy(read, path)));
  return Access::wrap({{dtypeOf(*array, path), array->type.shape}, {array, array->data()}});
}

void save_npy(const std::string &path, const Tensor &x) {
  const Blame blame("save_npy");
  const NpyFile npy = valueOf(encodeNpy(copyOf(x), {}));
  File file(std::fopen(path.c_str(), "wb"), std::fclose);
  const auto write = [&](llvm::ArrayRef<char> bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size();
  };
  if (!file || !write({npy.header.data(), npy.header.size()}) || !write(npy.elements.bytes()) ||
      std::fclose(file.release()) != 0)
    fail("cannot write " + path + ": " + std::strerror(errno),
         "name a file in a folder that exists, can be written and has room");
}

std::ostream &operator<<(std::ostream &out, const Tensor &x) {
  const Blame blame("operator<<");
  if (x.is_traced())
    return out << str(x) << " (traced)";
  std::string line;
  llvm::raw_string_ostream text(line);
  print(copyOf(x), text);
  line.pop_back();
  return out << line;
}

} // namespace cotan::inline tensor_v1
