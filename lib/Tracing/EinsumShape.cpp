#include "Tracing/EinsumShape.h"

#include "Dialect/NN/Equation.h"

namespace cotan::tracing {

std::variant<std::vector<int64_t>, std::string>
einsumShape(const std::string &equation, const std::vector<std::vector<int64_t>> &shapes) {
  // The parser takes its shapes from values.
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  mlir::Block block;
  for (const std::vector<int64_t> &shape : shapes)
    block.addArgument(mlir::RankedTensorType::get(shape, mlir::Float32Type::get(&context)),
                      mlir::UnknownLoc::get(&context));
  llvm::Expected<nn::Equation> parsed = nn::Equation::parse(equation, block.getArguments());
  if (!parsed)
    return toString(parsed.takeError());
  std::vector<int64_t> shape;
  for (const int64_t label : parsed->output)
    shape.push_back(parsed->sizes[label]);
  return shape;
}

} // namespace cotan::tracing
