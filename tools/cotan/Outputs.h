// From the results of a program to the files that --output names.
#pragma once

#include "Arrays/Npy.h"
#include "Draft.h"

namespace cotan {

class Outputs {
public:
  /// `names` is one .npz file, a .npy file for each result, or empty to print them. This finds out
  /// whether the files can be written, before the program spends any time.
  static llvm::Expected<Outputs> open(llvm::ArrayRef<std::string> names,
                                      llvm::ArrayRef<ArrayType> results);

  /// No file appears until all are written.
  llvm::Error write(std::vector<Array> results, NpyLayout layout, bool compress);

private:
  std::vector<Draft> drafts;
  bool isArchive = false;
};

} // namespace cotan
