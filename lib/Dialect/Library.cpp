#include "Dialect/Library.h"

namespace cotan {

static constexpr StringLiteral names[] = {"unknown",      "allocate",  "inert",
                                          "thread_bound", "read_only", "abort"};

Library libraryOf(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>(attr::library);
  const auto *found = name ? llvm::find(names, name.getValue()) : std::end(names);
  return found == std::end(names) ? Library::Unknown : static_cast<Library>(found - names);
}

void setLibrary(Operation *call, Library library) {
  call->setAttr(attr::library,
                StringAttr::get(call->getContext(), names[llvm::to_underlying(library)]));
}

} // namespace cotan
