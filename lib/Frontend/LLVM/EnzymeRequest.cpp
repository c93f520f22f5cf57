// Requests through __enzyme_autodiff and __enzyme_fwddiff. Floats that are active travel through
// memory in the wrapper, so that these requests look like those of the header.
#include "Frontend/LLVM/Request.h"

#include "Frontend/LLVM/Diagnostics.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace cotan {
namespace {

enum class Marker : uint8_t { Const, Out, Dup, DupNoNeed };

/// The identifier in `symbol` that starts with `prefix`, whether or not the symbol is mangled.
std::string identifierIn(StringRef symbol, StringRef prefix) {
  const std::string name = demangle(symbol);
  const StringRef rest = StringRef(name).substr(name.find(prefix));
  return rest.take_while([](char c) { return isAlnum(c) || c == '_'; }).str();
}

/// Empty if `value` is no marker.
std::string markerName(llvm::Value *value) {
  value = resolve(value);
  if (auto *load = dyn_cast<LoadInst>(value))
    value = resolve(load->getPointerOperand());
  auto *global = dyn_cast<GlobalVariable>(value);
  if (!global || !global->getValueType()->isIntegerTy())
    return {};
  const std::string name = demangle(global->getName());
  const StringRef last = StringRef(name).substr(name.rfind(':') + 1);
  return last.starts_with("enzyme_") ? identifierIn(last, "enzyme_") : "";
}

bool holdsOnlyFloats(llvm::Type *type) {
  return type->isFPOrFPVectorTy() ||
         (type->isAggregateType() && all_of(type->subtypes(), holdsOnlyFloats));
}

class Parser {
public:
  explicit Parser(Request &request)
      : request(request), call(*request.call), layout(call.getDataLayout()),
        b(request.createWrapper()), next(call.hasStructRetAttr() ? 1 : 0) {}

  bool parse() {
    const std::string entry = identifierIn(call.getCalledOperand()->getName(), "__enzyme_");
    if (!request.isReverse && !StringRef(entry).starts_with("__enzyme_fwddiff"))
      return fail("Enzyme's entry point '" + entry + "' is not supported",
                  "use __enzyme_autodiff or __enzyme_fwddiff");
    callee =
        next < call.arg_size() ? dyn_cast<Function>(resolve(call.getArgOperand(next++))) : nullptr;
    if (!callee)
      return fail("cannot tell which function is to be differentiated",
                  "name the function in the call, or use cotan::reverse or cotan::forward, which "
                  "take any callable");
    llvm::Type *result = callee->getReturnType();
    if (callee->hasStructRetAttr() ||
        (request.isReverse && (result->isAggregateType() || result->isVectorTy())))
      return fail("the function returns a struct",
                  "return it through a dup pointer, or use cotan::reverse with cotan::seed");
    if (!all_of(callee->args(), [&](Argument &parameter) { return parseParameter(parameter); }))
      return false;
    if (next != call.arg_size())
      return fail("there are more arguments than '" + demangle(callee->getName()) + "' takes",
                  "give one argument per parameter, and a shadow after each one that is dup");
    addResult();
    request.position = b.CreateIntrinsic(Intrinsic::donothing, {});
    if (!emitReturn())
      return false;
    emitRoot();
    return true;
  }

private:
  bool fail(const Twine &cause, const Twine &remedy) const {
    reportAt(call, cause, remedy);
    return false;
  }

  /// Undoes the promotions of a variadic call. Null if the types do not match.
  llvm::Value *convert(llvm::Value *value, llvm::Type *type) {
    llvm::Type *from = value->getType();
    if (from->isFloatingPointTy() && type->isFloatingPointTy())
      return b.CreateFPCast(value, type);
    if (from->isIntegerTy() && type->isIntegerTy())
      return b.CreateSExtOrTrunc(value, type);
    return from == type ? value : nullptr;
  }

  llvm::Value *take(const Argument &parameter, const Twine &what) {
    if (next == call.arg_size() || !markerName(call.getArgOperand(next)).empty()) {
      fail(what + " is missing",
           "give one argument per parameter, and a shadow after each one that is dup");
      return nullptr;
    }
    llvm::Value *value = convert(request.wrapper->getArg(next++), parameter.getType());
    if (!value)
      fail(what + " does not have the type of the parameter",
           "convert it to that type; pass a reference as a pointer");
    return value;
  }

  std::optional<Marker> takeMarker(const Argument &parameter) {
    const std::string name = next < call.arg_size() ? markerName(call.getArgOperand(next)) : "";
    if (name.empty() && holdsOnlyFloats(parameter.getType()))
      return request.isReverse ? Marker::Out : Marker::Dup;
    if (name.empty())
      return parameter.getType()->isPointerTy() ? Marker::Dup : Marker::Const;
    ++next;
    const auto marker = StringSwitch<std::optional<Marker>>(name)
                            .Case("enzyme_const", Marker::Const)
                            .Case("enzyme_out", Marker::Out)
                            .Case("enzyme_dup", Marker::Dup)
                            .Case("enzyme_dupnoneed", Marker::DupNoNeed)
                            .Default(std::nullopt);
    if (!marker)
      fail("Enzyme's marker '" + name + "' is not supported",
           "use enzyme_const, enzyme_out, enzyme_dup or enzyme_dupnoneed");
    return marker;
  }

  llvm::Value *spill(llvm::Value *value) {
    llvm::Value *address = b.CreateAlloca(value->getType());
    b.CreateStore(value, address);
    return address;
  }

  void addByAddress(const std::string &name, llvm::Value *primal, llvm::Value *shadow) {
    request.parameters.push_back(
        {name, spill(primal), {spill(shadow)}, /*isUnneeded=*/true, /*isPrivate=*/true});
  }

  /// Clang marks every parameter noundef, except the pieces of a struct.
  bool maybeHalfOfStruct(const Argument &parameter) const {
    const auto isPiece = [&](unsigned index) {
      return index < callee->arg_size() &&
             !callee->hasParamAttribute(index, llvm::Attribute::NoUndef);
    };
    return call.paramHasAttr(call.hasStructRetAttr() ? 1 : 0, llvm::Attribute::NoUndef) &&
           isPiece(parameter.getArgNo()) && isPiece(parameter.getArgNo() + 1);
  }

  bool parseParameter(Argument &parameter) {
    const std::string name = "argument " + std::to_string(parameter.getArgNo() + 1);
    llvm::Type *type = parameter.getType();
    const unsigned start = next;
    const auto marker = takeMarker(parameter);
    if (marker && maybeHalfOfStruct(parameter) && (next != start || marker >= Marker::Dup))
      return fail(name + " may be a struct that is passed in two registers, so its marker and "
                         "shadow are ambiguous",
                  "take the struct by pointer, or use cotan::reverse or cotan::forward");
    llvm::Value *primal = marker ? take(parameter, name) : nullptr;
    if (!primal)
      return false;
    const bool isFloat = holdsOnlyFloats(type);
    if (marker == Marker::Const) {
      request.parameters.push_back({name, primal});
      return true;
    }
    if (marker == Marker::Out) {
      if (!isFloat || !request.isReverse)
        return fail(name + " cannot be enzyme_out, which is for floats by value in reverse mode",
                    "use enzyme_dup, with a shadow");
      addByAddress(name, primal, Constant::getNullValue(type));
      outputs.emplace_back(type, request.parameters.back().shadows.front());
      return true;
    }
    if (request.isReverse && (isFloat || parameter.hasByValAttr()))
      return fail(name + " is passed by value, so a shadow cannot return its gradient",
                  isFloat ? "use enzyme_out"
                          : "take the struct by pointer, or use cotan::reverse with cotan::active");
    llvm::Value *shadow = take(parameter, "the shadow of " + name);
    if (!shadow)
      return false;
    if (type->isPointerTy())
      request.parameters.push_back({name, primal, {shadow}, marker == Marker::DupNoNeed});
    else
      addByAddress(name, primal, shadow);
    return true;
  }

  void addResult() {
    llvm::Type *type = callee->getReturnType();
    hasResult = type->isFPOrFPVectorTy() || type->isAggregateType();
    if (!hasResult)
      return;
    Constant *zero = Constant::getNullValue(type);
    addByAddress("result", zero, request.isReverse ? ConstantFP::get(type, 1) : zero);
    if (!request.isReverse)
      outputs.emplace_back(type, request.parameters.back().shadows.front());
  }

  /// The outputs form a struct, which the call may return in memory or coerced to registers.
  bool emitReturn() {
    llvm::Type *type = call.hasStructRetAttr() ? call.getParamStructRetType(0) : call.getType();
    if (type->isVoidTy())
      return b.CreateRetVoid();
    if (outputs.size() == 1 && outputs[0].first->isFloatingPointTy() && type->isFloatingPointTy())
      return b.CreateRet(convert(b.CreateLoad(outputs[0].first, outputs[0].second), type));
    auto *record = StructType::get(call.getContext(), to_vector(make_first_range(outputs)));
    if (layout.getTypeAllocSize(record) > layout.getTypeAllocSize(type))
      return fail("the entry point's return type is too small for the " + Twine(outputs.size()) +
                      " derivatives",
                  "declare it to return a struct with a member for each");
    llvm::Value *memory =
        call.hasStructRetAttr() ? request.wrapper->getArg(0) : spill(Constant::getNullValue(type));
    for (const auto [index, output] : enumerate(outputs))
      b.CreateAlignedStore(b.CreateLoad(output.first, output.second),
                           b.CreateStructGEP(record, memory, index), Align(1));
    return call.hasStructRetAttr() ? b.CreateRetVoid() : b.CreateRet(b.CreateLoad(type, memory));
  }

  void emitRoot() {
    b.SetInsertPoint(request.createRoot());
    SmallVector<llvm::Value *> arguments;
    for (auto [parameter, argument] : zip(callee->args(), request.root->args())) {
      llvm::Value *value = &argument;
      const Request::Parameter &given = request.parameters[argument.getArgNo()];
      if (given.isPrivate)
        value = b.CreateLoad(parameter.getType(), value);
      else if (auto *passed = dyn_cast<Argument>(given.primal))
        if (auto *function = dyn_cast<Function>(resolve(call.getArgOperand(passed->getArgNo()))))
          value = function;
      arguments.push_back(value);
    }
    CallInst *result = b.CreateCall(callee, arguments);
    result->setAttributes(callee->getAttributes().removeFnAttributes(call.getContext()));
    if (hasResult)
      b.CreateStore(result, request.root->getArg(request.root->arg_size() - 1));
    b.CreateRetVoid();
  }

  Request &request;
  CallBase &call;
  const llvm::DataLayout &layout;
  IRBuilder<> b;
  unsigned next;
  Function *callee = nullptr;
  bool hasResult = false;
  /// The type and address of each derivative that the call returns.
  SmallVector<std::pair<llvm::Type *, llvm::Value *>> outputs;
};

} // namespace

bool parseEnzymeRequest(Request &request) {
  request.isLenient = true;
  return Parser(request).parse();
}

} // namespace cotan
