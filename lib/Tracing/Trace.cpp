#include "Tracing/Trace.h"

#include <unordered_map>

namespace cotan::tracing {

struct Trace {
  struct Block {
    std::shared_ptr<Scope> scope;
    std::string text;
  };

  explicit Trace(Constants constants) : constants(constants) {}

  std::shared_ptr<Scope> open() {
    return blocks.emplace_back(Block{std::make_shared<Scope>(this, Blame::current()), ""}).scope;
  }

  std::string close() {
    Block last = std::move(blocks.back());
    blocks.pop_back();
    last.scope->isOpen = false;
    return std::move(last.text);
  }

  Tensor define(const Type &type) {
    return Access::wrap({.type = type, .scope = blocks.back().scope, .name = "%" + str(count++)});
  }

  Constants constants;
  /// The innermost comes last.
  std::vector<Block> blocks;
  int64_t count = 0;
  Tensors parameters, captured;
  std::unordered_map<const Node *, int64_t> capturedAt;
};

namespace {

thread_local Trace *trace = nullptr;

std::string spell(const std::vector<Type> &types) {
  return join(types, [](const Type &type) { return type.mlir(); });
}

std::string declare(const Tensors &arguments) {
  return join(arguments,
              [](const Tensor &x) { return Access::nodeOf(x).name + ": " + typeOf(x).mlir(); });
}

/// In hexadecimal, which is exact.
Tensor splat(const char *element, const Type &type) {
  std::string value = *element ? "true" : "false";
  if (type.element != dtype::boolean) {
    const auto digits = [](unsigned char byte) {
      return std::string{"0123456789ABCDEF"[byte / 16], "0123456789ABCDEF"[byte % 16]};
    };
    value = "\"0x" + join(std::span(element, bytesOf(type.element)), digits, "") + "\"";
  }
  return emit("constant", {}, type,
              "value = dense<" + (type.count() == 0 ? "" : value) + "> : " + type.mlir());
}

bool goesIntoText(const Node &node) {
  if (trace->constants == Constants::IntegerNumbers)
    return node.isNumber && kindOf(node.type.element) != Kind::Float;
  return trace->constants == Constants::All && node.type.shape.empty();
}

/// The name that `x` has here.
std::string use(const Tensor &x) {
  const Node &node = Access::nodeOf(x);
  if (node.scope) {
    if (!node.scope->isOpen || node.scope->trace != trace)
      refuseTraced(x);
    return node.name;
  }
  if (goesIntoText(node))
    return use(splat(node.elements.get(), node.type));
  const auto [entry, isNew] = trace->capturedAt.emplace(&node, trace->captured.size());
  if (isNew)
    trace->captured.push_back(x);
  return "%captured" + str(entry->second);
}

} // namespace

bool isTracing() { return trace != nullptr; }

void refuseTraced(const Tensor &x) {
  const Scope &scope = *Access::nodeOf(x).scope;
  const std::string owner = scope.owner;
  if (!scope.isOpen)
    fail(str(x) + " has escaped from the function that " + owner + " traced",
         "return it from that function, instead of storing it outside");
  if (scope.trace != trace)
    fail(str(x) + " is being traced by " + owner + " on another thread",
         "keep a traced function on one thread; its compiled code uses them all");
  fail(str(x) + " is being traced by " + owner + ", so it has no value yet",
       "return it and read it outside; to decide by it, use where, cond or while_loop");
}

Op::Op(const char *name, Constants constants) : blame(name) {
  if (trace)
    return;
  own = std::make_unique<Trace>(constants);
  own->open();
  trace = own.get();
}

Op::~Op() {
  if (!own)
    return;
  own->close();
  trace = nullptr;
}

Tensors Op::finish(const Tensors &results) {
  bool hasWork = false;
  for (const Tensor &x : results)
    hasWork |= x.is_traced();
  return own && hasWork ? compile(results).run({}) : results;
}

Tensor Op::parameter(const Type &type) { return own->parameters.emplace_back(own->define(type)); }

Executable Op::compile(const Tensors &results) {
  emitAll("func.return", results, {});
  std::string inputs = declare(own->parameters);
  for (const Tensor &x : own->captured)
    inputs += (inputs.empty() ? "" : ", ") + use(x) + ": " + typeOf(x).mlir();
  return {"func.func @main(" + inputs + ") -> (" + spell(typesOf(results)) + ") {\n" +
              own->blocks.back().text + "}\n",
          own->captured, typesOf(results)};
}

Region::Region() : scope(trace->open()) {}

Region::~Region() {
  if (scope->isOpen)
    trace->close();
}

Tensor Region::argument(const Type &type) { return declared.emplace_back(trace->define(type)); }

Tensors Region::arguments(const std::vector<Type> &types) {
  Tensors added;
  for (const Type &type : types)
    added.push_back(argument(type));
  return added;
}

std::string Region::close(const Tensors &results) {
  emitAll("return", results, {});
  return "{\n^bb0(" + declare(declared) + "):\n" + trace->close() + "}";
}

Tensors emitAll(const std::string &name, const Tensors &operands, const std::vector<Type> &results,
                const std::string &attributes, const std::vector<std::string> &regions) {
  std::string line = name.find('.') == std::string::npos ? "\"stablehlo." : "\"";
  line += name + "\"(" + join(operands, use) + ")";
  if (!attributes.empty())
    line += " <{" + attributes + "}>";
  if (!regions.empty())
    line += " (" + join(regions, std::identity()) + ")";
  line += " : (" + spell(typesOf(operands)) + ") -> (" + spell(results) + ")\n";
  Tensors defined;
  for (const Type &type : results)
    defined.push_back(trace->define(type));
  trace->blocks.back().text += (defined.empty() ? "" : join(defined, use) + " = ") + line;
  return defined;
}

Tensor emit(const std::string &name, const Tensors &operands, const Type &result,
            const std::string &attributes, const std::vector<std::string> &regions) {
  return emitAll(name, operands, {result}, attributes, regions)[0];
}

Tensor constant(long double value, const Type &type) {
  char element[8];
  store(value, type.element, element);
  return splat(element, type);
}

Tensor iota(const Type &type, int64_t axis) {
  return emit("iota", {}, type, attribute("iota_dimension", axis));
}

std::string attribute(const std::string &name, const Dims &values) {
  const auto spell = [](int64_t value) { return str(value); };
  return name + " = array<i64" + (values.empty() ? "" : ": ") + join(values, spell) + ">";
}

std::string attribute(const std::string &name, int64_t value) { return name + " = " + str(value); }

} // namespace cotan::tracing
