#include "Source.h"

#include "Arrays/Failure.h"
#include "Frontend/StableHLO/Read.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

#include <cstdio>

namespace cotan {

using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

static llvm::ErrorOr<Buffer> readStream(FILE *stream, llvm::StringRef name) {
  llvm::SmallVector<char, 0> text;
  char piece[1 << 16];
  while (text.size() <= longestProgramText && !std::feof(stream)) {
    text.append(piece, piece + std::fread(piece, 1, sizeof piece, stream));
    if (std::ferror(stream))
      return llvm::errnoAsErrorCode();
  }
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(text), name, false);
}

static llvm::ErrorOr<Buffer> read(const std::string &name) {
  if (name == "-")
    return readStream(stdin, "<stdin>");
  if (llvm::sys::fs::is_regular_file(name))
    return llvm::MemoryBuffer::getFile(name, false, /*RequiresNullTerminator=*/false);
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(name.c_str(), "rb"), std::fclose);
  if (!file)
    return llvm::errnoAsErrorCode();
  return readStream(file.get(), name);
}

llvm::Expected<Buffer> readText(const std::string &name) {
  llvm::ErrorOr<Buffer> text = read(name);
  if (!text)
    return errorOf("cannot read " + name + ": " + text.getError().message(),
                   "give a file of StableHLO text");
  return std::move(*text);
}

} // namespace cotan
