// Arrays as people write and read them.
#pragma once

#include "Arrays/Array.h"

namespace cotan {

/// Whether this is a number, such as 3, -0.5, nan or 1+2j, or else true or false.
bool isLiteral(llvm::StringRef text);

/// `what` names the input, for messages.
llvm::Expected<Array> parseLiteral(llvm::StringRef text, const ArrayType &expected,
                                   llvm::StringRef what);

llvm::Expected<Array> ones(const ArrayType &type);

/// Floats between 0 and 1, the same each time. Other elements are 0, which is a valid index.
llvm::Expected<Array> sampleArray(const ArrayType &type);

/// One line, as in "float32[2] = [1, 0.5]". The middle of a large array is left out.
void print(const Array &array, llvm::raw_ostream &out);

} // namespace cotan
