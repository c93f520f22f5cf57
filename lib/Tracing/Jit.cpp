// The programs of a function, one for each signature that it has lately been called with.
#include "Tracing/Recent.h"
#include "Tracing/Trace.h"
#include "Tracing/Trees.h"

namespace cotan::inline tensor_v1::tensor_detail {

using namespace tracing;

namespace {

constexpr size_t mostSignatures = 256;

struct Compiled {
  Executable executable;
  std::shared_ptr<const void> model;
};

template <class T>
void appendBytes(std::string &key, const T &value) {
  key.append(reinterpret_cast<const char *>(&value), sizeof value);
}

std::string signatureOf(const void *types, const Tree &arguments) {
  std::string key;
  appendBytes(key, reinterpret_cast<uintptr_t>(types));
  appendBytes(key, arguments.leaves.size());
  for (const Tensor &x : arguments.leaves) {
    appendBytes(key, x.dtype());
    appendBytes(key, x.rank());
    for (const int64_t extent : x.shape())
      appendBytes(key, extent);
  }
  return key + arguments.structure;
}

} // namespace

struct jit_cache {
  Recent<Compiled> programs{mostSignatures};
};

bool is_tracing() { return isTracing(); }

std::shared_ptr<jit_cache> make_jit_cache() { return std::make_shared<jit_cache>(); }

jit_result call(jit_cache &cache, const void *types, const flat &arguments,
                const std::function<jit_result(const tensors &)> &trace) {
  const Blame blame("jit");
  const auto compiled = cache.programs.findOrMake(signatureOf(types, arguments), [&] {
    Op op("jit", Constants::All);
    Tensors parameters;
    for (const Tensor &x : arguments.leaves)
      parameters.push_back(op.parameter(typeOf(x)));
    const jit_result traced = callUser(trace, parameters);
    return std::make_shared<Compiled>(op.compile(traced.leaves), traced.model);
  });
  return {compiled->executable.run(arguments.leaves), compiled->model};
}

} // namespace cotan::inline tensor_v1::tensor_detail
