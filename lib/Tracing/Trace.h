// Records the ops of one thread as StableHLO text.
//
// Every op is traced. One that finds no trace under way starts its own, which it then compiles and
// runs, so each op is written once for both uses.
#pragma once

#include "Tracing/Executable.h"

namespace cotan::tracing {

bool isTracing();

/// Which scalars from the host go into the text. The others become inputs, so that the same
/// program serves for other values.
enum class Constants : uint8_t { None, IntegerNumbers, All };

/// Lasts for one call of the public interface.
class Op {
public:
  explicit Op(const char *name, Constants constants = Constants::None);
  ~Op();

  /// Gives their values if this op started the trace, and else gives them back.
  Tensors finish(const Tensors &results);
  Tensor finish(const Tensor &result) { return finish(Tensors{result})[0]; }

  /// These two are for the op that started the trace.
  Tensor parameter(const Type &type);
  Executable compile(const Tensors &results);

private:
  Blame blame;
  std::unique_ptr<Trace> own;
};

/// The ops that are traced while this is open go inside it.
class Region {
public:
  Region();
  Region(const Region &) = delete;
  ~Region();

  Tensor argument(const Type &type);
  Tensors arguments(const std::vector<Type> &types);
  /// Returns the text of the region.
  std::string close(const Tensors &results);

private:
  std::shared_ptr<Scope> scope;
  Tensors declared;
};

/// Calls the user's function, whose ops are to blame for their own errors.
template <class F, class... Args>
auto callUser(const F &f, const Args &...args) {
  const Blame user(nullptr);
  return f(args...);
}

/// `name` is in the dialect stablehlo unless it names another.
Tensors emitAll(const std::string &name, const Tensors &operands, const std::vector<Type> &results,
                const std::string &attributes = "", const std::vector<std::string> &regions = {});
Tensor emit(const std::string &name, const Tensors &operands, const Type &result,
            const std::string &attributes = "", const std::vector<std::string> &regions = {});

/// Always part of the text.
Tensor constant(long double value, const Type &type);
Tensor iota(const Type &type, int64_t axis);

/// As in "sizes = array<i64: 2, 3>".
std::string attribute(const std::string &name, const Dims &values);
std::string attribute(const std::string &name, int64_t value);

/// Fails, with the reason why this traced tensor cannot be used here.
[[noreturn]] void refuseTraced(const Tensor &x);

} // namespace cotan::tracing
