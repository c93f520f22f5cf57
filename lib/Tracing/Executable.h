// Compiles and runs the text that a trace leaves, and holds the memory of tensors.
#pragma once

#include "Tracing/Node.h"

namespace cotan {
class Program;
} // namespace cotan

namespace cotan::tracing {

/// The elements are not initialised.
std::shared_ptr<char> allocate(const Type &type);

class Executable {
public:
  /// The program takes the arguments of `run`, and then `captured`. Text that was compiled lately
  /// is not compiled again.
  Executable(const std::string &text, Tensors captured, std::vector<Type> results);

  Tensors run(const Tensors &arguments) const;

private:
  std::shared_ptr<const Program> program;
  Tensors captured;
  std::vector<Type> results;
};

} // namespace cotan::tracing
