// A tensor program, loaded into this process. Its code goes when it does.
#pragma once

#include "Program/Compile.h"
#include "runtime/program.h"

#include <memory>

namespace cotan {

class Program {
public:
  /// Compiles the source, or finds it in the cache, and loads it.
  static llvm::Expected<std::unique_ptr<Program>> create(Source source, const Options &options);
  static llvm::Expected<std::unique_ptr<Program>> load(Artifact artifact, const Options &options);
  ~Program();

  const Signature &signature() const { return artifact.signature; }
  llvm::ArrayRef<Remark> remarks() const { return artifact.remarks; }
  int64_t workspaceBytes() const { return artifact.workspaceBytes; }
  bool isOnGpu() const { return device != 0; }

  /// On the CPU, it fails only for lack of memory. Any number of threads may call this at once.
  llvm::Error call(const void *const *inputs, void *const *outputs) const;

private:
  struct Code;

  explicit Program(Artifact artifact);
  llvm::Error link();
  llvm::Error callOnGpu(const void *const *inputs, void *const *outputs) const;

  Artifact artifact;
  std::unique_ptr<Code> code;
  cotan_entry entry = nullptr;
  /// The runtime's number for it.
  int64_t device = 0;
};

} // namespace cotan
