#include "Tracing/Executable.h"

#include "Program/Program.h"
#include "Tracing/Errors.h"
#include "Tracing/Recent.h"
#include "runtime/block_pool.h"

namespace cotan::tracing {

constexpr size_t mostPrograms = 1024;

std::shared_ptr<char> allocate(const Type &type) {
  const runtime::PooledBlock block = runtime::takeBlock(type.count() * bytesOf(type.element));
  if (!block.address)
    fail("there is not enough memory for " + type.str(), "use smaller tensors");
  return {static_cast<char *>(block.address), [block](char *) { runtime::giveBlock(block); }};
}

Executable::Executable(const std::string &text, Tensors captured, std::vector<Type> results)
    : captured(std::move(captured)), results(std::move(results)) {
  // Never destroyed, since the user's static objects and threads may use tensors at exit.
  static auto &programs = *new Recent<Program>(mostPrograms);
  program = programs.findOrMake(text, [&] {
    const Options options{.debugging = valueOf(parseDebugging(""))};
    return valueOf(Program::create({text, "<trace>"}, options));
  });
}

Tensors Executable::run(const Tensors &arguments) const {
  std::vector<const void *> inputs;
  for (const Tensors *group : {&arguments, &captured})
    for (const Tensor &x : *group)
      inputs.push_back(elementsOf(x));
  std::vector<void *> outputs;
  Tensors tensors;
  for (const Type &type : results) {
    std::shared_ptr<char> elements = allocate(type);
    outputs.push_back(elements.get());
    tensors.push_back(Access::wrap({type, std::move(elements)}));
  }
  check(program->call(inputs.data(), outputs.data()));
  return tensors;
}

} // namespace cotan::tracing
