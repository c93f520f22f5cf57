#include "Arrays/Array.h"

#include "Arrays/Failure.h"

#include <algorithm>
#include <cstring>

namespace cotan {

llvm::Expected<Array> Array::allocate(const ArrayType &type) {
  const runtime::PooledBlock block = runtime::takeBlock(type.bytes());
  if (!block.address)
    return errorOf("there is not enough memory for " + type.str(), "use smaller arrays");
  return Array(type, block);
}

Array::~Array() {
  if (block.address)
    runtime::giveBlock(block);
}

llvm::Expected<Array> Array::transposed() const {
  llvm::Expected<Array> result = allocate({type.dtype, {type.shape.rbegin(), type.shape.rend()}});
  if (!result)
    return result;
  const int64_t size = type.dtype->bytes(), total = type.bytes();
  std::vector<int64_t> index(type.shape.size()), strides(type.shape.size());
  for (int64_t axis = std::ssize(strides), stride = size; total > 0 && axis-- > 0;) {
    strides[axis] = stride;
    stride *= type.shape[axis];
  }
  for (int64_t to = 0, from = 0; to < total; to += size) {
    std::memcpy(result->data() + to, data() + from, size);
    for (size_t axis = 0; axis < index.size(); ++axis) {
      from += strides[axis];
      if (++index[axis] < type.shape[axis])
        break;
      from -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
  return result;
}

void Array::swapBytes() const {
  const int64_t size = type.dtype->bytes() / (type.dtype->kind == Dtype::Complex ? 2 : 1);
  for (char *word = data(), *end = bytes().end(); word != end; word += size)
    std::reverse(word, word + size);
}

} // namespace cotan
