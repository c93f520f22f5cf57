#include "Outputs.h"

#include "Arrays/Failure.h"
#include "Arrays/Text.h"

#include <zip.h>

namespace cotan {

static llvm::Error writeArchive(const Draft &draft, std::vector<NpyFile> &files, bool compress) {
  // libzip would rather remove an archive than leave it empty, so this is its end record.
  if (files.empty())
    return draft.write({"PK\5\6", std::string(18, '\0')});
  zip_t *archive = zip_open(draft.path().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  if (!archive)
    return draft.cannotWrite("it cannot hold an archive");
  bool isFine = true;
  for (const auto &[index, file] : llvm::enumerate(files)) {
    const llvm::MutableArrayRef<char> elements = file.elements.bytes();
    const zip_buffer_fragment_t parts[] = {
        {reinterpret_cast<uint8_t *>(file.header.data()), file.header.size()},
        {reinterpret_cast<uint8_t *>(elements.data()), elements.size()}};
    zip_source_t *source = zip_source_buffer_fragment(archive, parts, 2, /*freep=*/0);
    const std::string name = "arr_" + std::to_string(index) + ".npy";
    isFine = isFine && source && zip_file_add(archive, name.c_str(), source, 0) >= 0 &&
             zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                      compress ? 6 : 0) == 0;
  }
  if (isFine && zip_close(archive) == 0)
    return llvm::Error::success();
  llvm::Error error = draft.cannotWrite(zip_strerror(archive));
  zip_discard(archive);
  return error;
}

llvm::Expected<Outputs> Outputs::open(llvm::ArrayRef<std::string> names,
                                      llvm::ArrayRef<ArrayType> results) {
  const auto isNpz = [](llvm::StringRef name) { return name.ends_with_insensitive(".npz"); };
  Outputs outputs;
  outputs.isArchive = llvm::any_of(names, isNpz);
  if (!names.empty() && names.size() != (outputs.isArchive ? 1 : results.size()))
    return errorOf("the program has " + llvm::Twine(results.size()) +
                       (results.size() == 1 ? " result" : " results") + ", but --output names " +
                       llvm::Twine(names.size()) + (names.size() == 1 ? " file" : " files"),
                   "give one .npz file, or a .npy file for each of " + describe(results));
  for (const std::string &name : names) {
    llvm::Expected<Draft> draft = Draft::create(name);
    if (!draft)
      return draft.takeError();
    for (const Draft &other : outputs.drafts)
      if (other.realName() == draft->realName() && other.path() != draft->path())
        return errorOf("--output names " + name + " twice", "give each result a file of its own");
    outputs.drafts.push_back(std::move(*draft));
  }
  return outputs;
}

llvm::Error Outputs::write(std::vector<Array> results, NpyLayout layout, bool compress) {
  if (drafts.empty()) {
    for (const Array &result : results)
      print(result, llvm::outs());
    return llvm::Error::success();
  }
  std::vector<NpyFile> files;
  for (Array &result : results) {
    llvm::Expected<NpyFile> file = encodeNpy(std::move(result), layout);
    if (!file)
      return file.takeError();
    files.push_back(std::move(*file));
  }
  for (const auto &[index, draft] : llvm::enumerate(drafts))
    if (llvm::Error error = isArchive ? writeArchive(draft, files, compress)
                                      : draft.write({files[index].header,
                                                     {files[index].elements.data(),
                                                      files[index].elements.bytes().size()}}))
      return error;
  for (Draft &draft : drafts)
    if (llvm::Error error = draft.commit())
      return error;
  return llvm::Error::success();
}

} // namespace cotan
