#include "Program/Cache.h"

#include "Arrays/Failure.h"
#include "Frontend/StableHLO/Read.h"
#include "Program/CodeGenerator.h"

#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/TargetParser/Host.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

namespace cotan {
namespace {

using llvm::StringRef;
namespace fs = llvm::sys::fs;

/// An entry is this, a line with the digest of its key and of the rest, and a serialised Artifact.
constexpr llvm::StringLiteral formatLine = "cotan-cache 1\n";
/// LLVM's pruning deletes only files that are named so.
constexpr llvm::StringLiteral entryPrefix = "llvmcache-";

std::string digest(llvm::ArrayRef<StringRef> parts) {
  llvm::BLAKE3 hash;
  for (const StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

/// The notes, and so the build ID, of the loaded file that holds `address`.
std::string notesOfFileAt(const void *address) {
  struct Search {
    uintptr_t address;
    std::string notes;
  } search{reinterpret_cast<uintptr_t>(address), {}};
  const auto visit = [](dl_phdr_info *file, size_t, void *data) {
    auto &[address, notes] = *static_cast<Search *>(data);
    const llvm::ArrayRef segments(file->dlpi_phdr, file->dlpi_phnum);
    const bool isHere = llvm::any_of(segments, [&](const auto &segment) {
      return segment.p_type == PT_LOAD &&
             address - file->dlpi_addr - segment.p_vaddr < segment.p_memsz;
    });
    for (const auto &segment : segments)
      if (isHere && segment.p_type == PT_NOTE)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
        notes.append(reinterpret_cast<const char *>(file->dlpi_addr + segment.p_vaddr),
                     segment.p_memsz);
    return static_cast<int>(isHere);
  };
  dl_iterate_phdr(visit, &search);
  return search.notes;
}

/// MLIR and LLVM may be shared libraries, which change without Cotan.
StringRef compilerIdentity() {
  static const std::string identity =
      digest({COTAN_VERSION, notesOfFileAt(reinterpret_cast<void *>(&compile)),
              notesOfFileAt(reinterpret_cast<void *>(&mlir::registerMLIRContextCLOptions)),
              notesOfFileAt(reinterpret_cast<void *>(&llvm::sys::getHostCPUName))});
  return identity;
}

/// Empty if there is to be no cache.
std::string cacheFolder() {
  if (const auto chosen = llvm::sys::Process::GetEnv("COTAN_CACHE_DIR"))
    return *chosen;
  llvm::SmallString<128> path;
  return llvm::sys::path::cache_directory(path) ? (path + "/cotan").str() : "";
}

llvm::Expected<uint64_t> mostBytes() {
  const std::string text = llvm::sys::Process::GetEnv("COTAN_CACHE_SIZE").value_or("");
  StringRef rest = text.empty() ? "1G" : StringRef(text);
  uint64_t count = 0;
  const bool isNumber = !rest.consumeInteger(10, count);
  const size_t unit = rest.size() == 1 ? StringRef("KMG").find_insensitive(rest) : StringRef::npos;
  if (!isNumber || (!rest.empty() && unit == StringRef::npos))
    return errorOf("COTAN_CACHE_SIZE is '" + text + "', which is not a size",
                   "give a whole number of bytes, with K, M or G after it if you like, as in 512M");
  return llvm::SaturatingMultiply(count, rest.empty() ? 1 : uint64_t{1024} << 10 * unit);
}

std::optional<Artifact> read(const std::string &path, StringRef key) {
  // Not mapped, since another process may cut the file short.
  const auto file = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  StringRef bytes = file ? (*file)->getBuffer() : "";
  if (!bytes.consume_front(formatLine))
    return std::nullopt;
  const auto [checksum, contents] = bytes.split('\n');
  if (checksum != digest({key, contents}))
    return std::nullopt;
  // Pruning goes by the time of access, which many file systems do not keep.
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return deserialise(contents);
}

void write(const std::string &path, StringRef key, StringRef contents) {
  // What a killed process leaves has the prefix too, and so is pruned in its turn.
  int descriptor = -1;
  llvm::SmallString<128> draft;
  if (fs::createUniqueFile(path + ".%%%%%%%%", descriptor, draft))
    return;
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << formatLine << digest({key, contents}) << '\n' << contents;
  out.close();
  if (out.has_error() || fs::rename(draft, path))
    std::ignore = fs::remove(draft);
  out.clear_error();
}

/// Removes the entries that were used longest ago.
void prune(StringRef folder, uint64_t bytes) {
  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = std::chrono::seconds(0);
  policy.MaxSizePercentageOfAvailableSpace = 0;
  policy.MaxSizeBytes = bytes;
  policy.MaxSizeFiles = 2000;
  pruneCache(folder, policy);
}

} // namespace

llvm::Expected<Artifact> compileCached(Source source, const Options &options) {
  const std::string folder = cacheFolder();
  llvm::Expected<uint64_t> limit = mostBytes();
  if (!limit)
    return limit.takeError();
  if (folder.empty() || *limit == 0 || options.debugging.needsCompiler() ||
      source.text.size() > longestProgramText)
    return compile(source, options);
  llvm::Expected<CodeGenerator> generator = CodeGenerator::create(options.cpu);
  if (!generator)
    return generator.takeError();
  std::string choices = (options.strictFp ? "strict " : "") + std::to_string(tapeBytes()) +
                        (options.isForGpus() ? " gpu" : "");
  for (const Derivative &derivative : options.derivatives) {
    choices += derivative.isReverse ? " vjp" : " jvp";
    for (const int64_t index : derivative.wrt)
      choices += " " + std::to_string(index);
  }
  const std::string key =
      digest({compilerIdentity(), generator->identity(), choices, source.name, source.text});
  const std::string path = (folder + "/" + entryPrefix + key).str();
  if (std::optional<Artifact> kept = read(path, key))
    return std::move(*kept);
  llvm::Expected<Artifact> artifact = compile(source, options);
  // Entries are code that will run, so nobody else may write them.
  if (artifact && !fs::create_directories(folder, true, fs::owner_all)) {
    write(path, key, serialise(*artifact));
    prune(folder, *limit);
  }
  return artifact;
}

} // namespace cotan
