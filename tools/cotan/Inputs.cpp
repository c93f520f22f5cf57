#include "Inputs.h"

#include "Arrays/Failure.h"
#include "Arrays/Npy.h"
#include "Arrays/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <zip.h>

#include <cstdio>

namespace cotan {
namespace {

using llvm::StringRef;

/// Where one array comes from.
struct Origin {
  std::string name;
  std::shared_ptr<zip_t> archive;
  int64_t member;
};

llvm::Error addMembers(StringRef path, StringRef wanted, std::vector<Origin> &origins) {
  int code = 0;
  zip_t *opened = zip_open(path.str().c_str(), ZIP_RDONLY, &code);
  if (!opened) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    return errorOf("cannot read input " + llvm::Twine(origins.size()) + " (" + path + "): " + cause,
                   "give a file that numpy.savez wrote");
  }
  const std::shared_ptr<zip_t> archive(opened, zip_discard);
  std::vector<StringRef> names;
  for (int64_t member = 0; member < zip_get_num_entries(opened, 0); ++member) {
    StringRef name = zip_get_name(opened, member, ZIP_FL_ENC_RAW);
    if (!name.consume_back(".npy"))
      continue;
    names.push_back(name);
    if (wanted.empty() || name == wanted)
      origins.push_back({(path + ":" + name).str(), archive, member});
  }
  if (!wanted.empty() && !llvm::is_contained(names, wanted))
    return errorOf(path + " has no array called '" + wanted + "'",
                   "choose among " + llvm::join(names, ", "));
  return llvm::Error::success();
}

llvm::Expected<Array> readMember(const Origin &origin, const ArrayType &expected, StringRef what) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t *)> file(
      zip_fopen_index(origin.archive.get(), origin.member, 0), zip_fclose);
  if (!file)
    return errorOf("cannot read " + what + ": " + zip_strerror(origin.archive.get()),
                   "give a file that numpy.savez wrote");
  const auto read = [&](llvm::MutableArrayRef<char> buffer) -> llvm::Expected<size_t> {
    size_t done = 0;
    // zlib counts in 32 bits.
    for (int64_t count = 1; count > 0 && done < buffer.size(); done += count) {
      count = zip_fread(file.get(), &buffer[done], std::min<size_t>(buffer.size() - done, 1 << 30));
      if (count < 0)
        return llvm::createStringError(llvm::Twine(zip_file_strerror(file.get())));
    }
    return done;
  };
  return readNpy(read, expected, what);
}

llvm::Expected<Array> readFile(const Origin &origin, const ArrayType &expected, StringRef what) {
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(origin.name.c_str(), "rb"),
                                                    std::fclose);
  if (!file)
    return errorOf("cannot read " + what + ": " + std::strerror(errno),
                   "give a .npy or .npz file, or a scalar such as 3, -0.5, 1+2j or true");
  const auto read = [&](llvm::MutableArrayRef<char> buffer) -> llvm::Expected<size_t> {
    const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()))
      return llvm::errorCodeToError(llvm::errnoAsErrorCode());
    return count;
  };
  return readNpy(read, expected, what);
}

llvm::Error addOrigins(StringRef value, std::vector<Origin> &origins) {
  if (value.ends_with_insensitive(".npz"))
    return addMembers(value, "", origins);
  if (const size_t end = value.rfind_insensitive(".npz:");
      end != StringRef::npos && !llvm::sys::fs::exists(value))
    return addMembers(value.take_front(end + 4), value.drop_front(end + 5), origins);
  origins.push_back({value.str(), nullptr, 0});
  return llvm::Error::success();
}

} // namespace

llvm::Expected<std::vector<Array>> readInputs(llvm::ArrayRef<std::string> values,
                                              const Signature &signature) {
  std::vector<Origin> origins;
  for (const std::string &value : values)
    if (llvm::Error error = addOrigins(value, origins))
      return error;
  llvm::ArrayRef<ArrayType> expected = signature.inputs;
  if (origins.size() <= expected.size() - signature.seeds)
    expected = expected.drop_back(signature.seeds);
  if (origins.size() != expected.size()) {
    const size_t first = std::min(origins.size(), expected.size());
    return errorOf("the program takes " + llvm::Twine(expected.size()) +
                       (expected.size() == 1 ? " input" : " inputs") + ", but got " +
                       llvm::Twine(origins.size()) + ": input " + llvm::Twine(first) +
                       (first < expected.size() ? ", " + expected[first].str() + ", is missing"
                                                : " (" + origins[first].name + ") is not wanted"),
                   "give --input once for each of " + describe(expected));
  }
  std::vector<Array> arrays;
  for (const auto &[index, origin, type] : llvm::enumerate(origins, expected)) {
    const std::string what = "input " + std::to_string(index) + " (" + origin.name + ")";
    llvm::Expected<Array> array = origin.archive           ? readMember(origin, type, what)
                                  : isLiteral(origin.name) ? parseLiteral(origin.name, type, what)
                                                           : readFile(origin, type, what);
    if (!array)
      return array.takeError();
    arrays.push_back(std::move(*array));
  }
  for (const ArrayType &type : llvm::drop_begin(signature.inputs, arrays.size())) {
    llvm::Expected<Array> array = ones(type);
    if (!array)
      return array.takeError();
    arrays.push_back(std::move(*array));
  }
  return arrays;
}

} // namespace cotan
