#include "Dialect/StableHLO/Settings.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace cotan {

SmallVector<int64_t> integersOf(Operation *op, StringRef name, size_t count, int64_t otherwise) {
  const Attribute attribute = op->getAttr(name);
  if (auto integers = dyn_cast_if_present<DenseI64ArrayAttr>(attribute))
    return SmallVector<int64_t>(integers.asArrayRef());
  if (auto flags = dyn_cast_if_present<DenseBoolArrayAttr>(attribute))
    return SmallVector<int64_t>(flags.asArrayRef());
  if (auto table = dyn_cast_if_present<DenseIntElementsAttr>(attribute))
    return llvm::map_to_vector(table, [](const APInt &value) { return value.getSExtValue(); });
  return SmallVector<int64_t>(count, otherwise);
}

int64_t integerOf(Operation *op, StringRef name, int64_t otherwise) {
  auto integer = op->getAttrOfType<IntegerAttr>(name);
  return integer ? integer.getValue().getSExtValue() : otherwise;
}

std::string caseOf(Operation *op, StringRef name) {
  std::string text;
  if (const Attribute attribute = op->getAttr(name))
    llvm::raw_string_ostream(text) << attribute;
  return StringRef(text).rtrim('>').rsplit(' ').second.str();
}

int64_t optionOf(Operation *op, StringRef name) {
  for (const StringRef holder : {"mhlo.backend_config", "backend_config"})
    if (const auto options = op->getAttrOfType<DictionaryAttr>(holder))
      if (const auto value = options.getAs<IntegerAttr>(name))
        return static_cast<int64_t>(value.getValue().getLimitedValue(INT8_MAX));
  return 0;
}

} // namespace cotan
