#include "Program/Artifact.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/JSON.h"

namespace cotan {

namespace json = llvm::json;

llvm::StringRef Remark::topic() const {
  const llvm::StringRef start = llvm::StringRef(text).split(':').first;
  return start.size() == text.size() || start.ends_with("loop") ? "loops" : start;
}

bool Artifact::imports(llvm::StringRef prefix) const {
  const auto file = cantFail(llvm::object::ObjectFile::createObjectFile({object, entryName}));
  return llvm::any_of(file->symbols(), [&](const llvm::object::SymbolRef &symbol) {
    return (cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) &&
           cantFail(symbol.getName()).starts_with(prefix);
  });
}

static json::Value toJSON(const ArrayType &type) {
  return json::Object{{"dtype", type.dtype->name}, {"shape", type.shape}};
}

static bool fromJSON(const json::Value &value, ArrayType &type, json::Path path) {
  json::ObjectMapper fields(value, path);
  std::string name;
  if (!fields || !fields.map("dtype", name) || !fields.map("shape", type.shape))
    return false;
  type.dtype = findDtype(name);
  return type.dtype && type.checkedBytes();
}

static json::Value toJSON(const Remark &remark) {
  const auto valid = [](const std::string &s) { return json::isUTF8(s) ? s : json::fixUTF8(s); };
  return json::Object{{"place", valid(remark.place)}, {"text", valid(remark.text)}};
}

static bool fromJSON(const json::Value &value, Remark &remark, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("place", remark.place) && fields.map("text", remark.text);
}

std::string serialise(const Artifact &artifact) {
  std::string bytes;
  llvm::raw_string_ostream(bytes) << json::Value(json::Object{
                                         {"inputs", artifact.signature.inputs},
                                         {"outputs", artifact.signature.outputs},
                                         {"seeds", artifact.signature.seeds},
                                         {"workspace", artifact.workspaceBytes},
                                         {"remarks", artifact.remarks},
                                     })
                                  << '\n'
                                  << artifact.object;
  return bytes;
}

std::optional<Artifact> deserialise(llvm::StringRef bytes) {
  const auto [line, object] = bytes.split('\n');
  const std::optional<json::Value> value = expectedToOptional(json::parse(line));
  if (!value)
    return std::nullopt;
  json::Path::Root root;
  json::ObjectMapper fields(*value, root);
  Artifact artifact;
  if (!fields || !fields.map("inputs", artifact.signature.inputs) ||
      !fields.map("outputs", artifact.signature.outputs) ||
      !fields.mapOptional("seeds", artifact.signature.seeds) ||
      !fields.map("workspace", artifact.workspaceBytes) || !fields.map("remarks", artifact.remarks))
    return std::nullopt;
  artifact.object = object.str();
  return artifact;
}

} // namespace cotan
