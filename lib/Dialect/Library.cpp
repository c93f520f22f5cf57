#include "Dialect/Library.h"

namespace cotan {

static constexpr StringLiteral names[] = {"unknown",   "allocate", "inert", "thread_bound",
                                          "read_only", "abort",    "sync"};

Library libraryOf(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>(attr::library);
  const auto *found = name ? llvm::find(names, name.getValue()) : std::end(names);
  return found == std::end(names) ? Library::Unknown : static_cast<Library>(found - names);
}

void setLibrary(Operation *call, Library library) {
  call->setAttr(attr::library,
                StringAttr::get(call->getContext(), names[llvm::to_underlying(library)]));
}

bool givesZeros(Operation *allocation) {
  return isCallTo(allocation, "calloc") || isCallTo(allocation, "cotan_array_allocate");
}

std::optional<CustomRule> CustomRule::of(Operation *op) {
  auto fields = op->getAttrOfType<ArrayAttr>(attr::rule);
  if (!fields)
    return std::nullopt;
  const auto field = [&](unsigned index) { return cast<StringAttr>(fields[index]).str(); };
  return CustomRule{field(0), field(1), field(2), field(3), field(4)};
}

void CustomRule::attachTo(Operation *call) const {
  call->setAttr(attr::rule,
                OpBuilder(call).getStrArrayAttr({name, kinds, forward, augment, reverse}));
}

Type CustomRule::floatAt(unsigned operand, MLIRContext *context) const {
  if (StringRef("RWO").contains(kinds[operand]))
    return Float64Type::get(context);
  return StringRef("FGH").contains(kinds[operand]) ? Float32Type::get(context) : Type();
}

} // namespace cotan
