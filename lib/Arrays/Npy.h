// NumPy's .npy format, in versions 1 to 3.
#pragma once

#include "Arrays/Array.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace cotan {

/// Fills as much of the buffer as it can, and says how much that was.
using ByteReader = llvm::function_ref<llvm::Expected<size_t>(llvm::MutableArrayRef<char>)>;

/// `what` names the input and its file, for messages.
llvm::Expected<Array> readNpy(ByteReader read, const ArrayType &expected, llvm::StringRef what);
/// Of whatever type the file has.
llvm::Expected<Array> readNpy(ByteReader read, llvm::StringRef what);

struct NpyLayout {
  bool isColumnMajor = false, isBigEndian = false;
};

/// The two parts of a file.
struct NpyFile {
  std::string header;
  Array elements;
};

llvm::Expected<NpyFile> encodeNpy(Array array, NpyLayout layout);

} // namespace cotan
