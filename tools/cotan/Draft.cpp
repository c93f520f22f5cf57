#include "Draft.h"

#include "Arrays/Failure.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <filesystem>
#include <utility>

namespace cotan {

namespace fs = llvm::sys::fs;

/// Also follows links to a file that does not exist yet.
static std::string resolve(const std::string &name, std::error_code &error) {
  std::filesystem::path path = std::filesystem::absolute(name, error);
  for (int links = 0; links < 40 && fs::is_symlink_file(path.string()); ++links)
    path = path.parent_path() / read_symlink(path, error);
  return weakly_canonical(path, error);
}

llvm::Expected<Draft> Draft::create(llvm::StringRef name) {
  Draft draft(name);
  fs::file_status old;
  const bool exists = !fs::status(name, old);
  if (name.empty() || name.ends_with("/") || (exists && is_directory(old)))
    return draft.cannotWrite("it is a folder");
  if (exists && !fs::can_write(name))
    return draft.cannotWrite("it is read-only");
  draft.destination = name;
  if (exists && !is_regular_file(old))
    return draft;
  std::error_code error;
  draft.destination = resolve(draft.name, error);
  llvm::SmallString<128> path;
  // Not createUniqueFile, which would also replace any % in the name of the folder.
  fs::createUniquePath(".cotan-%%%%%%%%%%%%", path, /*MakeAbsolute=*/false);
  const std::string temporary =
      (llvm::sys::path::parent_path(draft.destination) + "/" + path).str();
  if (!error)
    llvm::raw_fd_ostream(temporary, error, fs::CD_CreateNew);
  if (error)
    return draft.cannotWrite(error.message());
  draft.temporary = temporary;
  llvm::sys::RemoveFileOnSignal(temporary);
  if (exists)
    std::ignore = fs::setPermissions(temporary, old.permissions());
  return draft;
}

Draft::Draft(Draft &&other) noexcept
    : name(std::move(other.name)), destination(std::move(other.destination)),
      temporary(std::exchange(other.temporary, "")) {}

Draft::~Draft() {
  if (!temporary.empty())
    std::ignore = fs::remove(temporary);
}

llvm::Error Draft::cannotWrite(const llvm::Twine &cause) const {
  return errorOf("cannot write " + name + ": " + cause,
                 "name a file in a folder that exists, can be written and has room");
}

llvm::Error Draft::write(llvm::ArrayRef<llvm::StringRef> parts) const {
  std::error_code error;
  llvm::raw_fd_ostream out(path(), error);
  if (error)
    return cannotWrite(error.message());
  for (const llvm::StringRef part : parts)
    out << part;
  out.close();
  error = out.error();
  out.clear_error();
  return error ? cannotWrite(error.message()) : llvm::Error::success();
}

llvm::Error Draft::commit() {
  if (temporary.empty())
    return llvm::Error::success();
  if (const std::error_code error = fs::rename(temporary, destination))
    return cannotWrite(error.message());
  llvm::sys::DontRemoveFileOnSignal(std::exchange(temporary, ""));
  return llvm::Error::success();
}

} // namespace cotan
