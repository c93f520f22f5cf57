#include "Frontend/Clang/TypeFacts.h"

#include "Frontend/LLVM/TypeHints.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/Mangle.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"

namespace cotan {
namespace {

using clang::QualType, llvm::dyn_cast, llvm::StringRef;
using MaybeLayout = std::optional<Layout>;

/// The number of pointer arguments of a function that copies or fills memory; 0 for any other.
unsigned pointerCountOf(StringRef name) {
  if (!name.consume_front("__builtin_"))
    name.consume_front("llvm.");
  name = name.split('.').first;
  return name == "memcpy" || name == "memmove" ? 2 : name == "memset" || name == "realloc" ? 1 : 0;
}

template <class Key>
void record(std::map<Key, MaybeLayout> &map, Key key, const MaybeLayout &layout) {
  if (const auto [entry, isNew] = map.try_emplace(key, layout); !isNew && entry->second != layout)
    entry->second.reset();
}

class Layouts {
public:
  explicit Layouts(clang::ASTContext &context) : context(context) {}

  /// 0 if the type has no fixed size.
  int64_t sizeOf(QualType type) const {
    if (type.isNull() || type->isDependentType() || type->isIncompleteType() ||
        type->isPlaceholderType() || type->isFunctionType() || type->isSizelessType() ||
        type->isUndeducedType() || !type->isConstantSizeType())
      return 0;
    const clang::RecordDecl *record = context.getBaseElementType(type)->getAsRecordDecl();
    return record && record->isInvalidDecl() ? 0 : context.getTypeSizeInChars(type).getQuantity();
  }

  /// Of one element, if `type` is an array.
  MaybeLayout of(QualType type) {
    type = context.getBaseElementType(type).getCanonicalType().getUnqualifiedType();
    if (const auto known = cache.find(type); known != cache.end())
      return known->second;
    MaybeLayout layout = compute(type);
    return cache[type] = layout;
  }

private:
  bool appendMember(Layout &layout, QualType type, int64_t offset) {
    // An array of chars in a struct may be storage for anything; short ones are taken as text.
    constexpr int64_t longestText = 7;
    const int64_t bytes = type->isReferenceType() ? 8 : sizeOf(type);
    const QualType element = context.getBaseElementType(type);
    if (type->isArrayType() && bytes > longestText &&
        (element->isSpecificBuiltinType(clang::BuiltinType::UChar) || element->isStdByteType()))
      return false;
    const MaybeLayout inner =
        bytes == 0 ? Layout{1, {}} : of(type->isReferenceType() ? context.VoidPtrTy : type);
    return inner && layout.appendRepeated(*inner, offset, bytes);
  }

  bool appendRecord(Layout &layout, const clang::RecordDecl &record) {
    const clang::ASTRecordLayout &offsets = context.getASTRecordLayout(&record);
    std::multimap<int64_t, QualType> members;
    if (const auto *object = dyn_cast<clang::CXXRecordDecl>(&record)) {
      if (object->isDynamicClass())
        return false;
      for (const clang::CXXBaseSpecifier &base : object->bases())
        members.emplace(
            offsets.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity(),
            base.getType());
    }
    bool isOpenEnded = false;
    for (const clang::FieldDecl *field : record.fields()) {
      members.emplace(offsets.getFieldOffset(field->getFieldIndex()) / 8, field->getType());
      const clang::ArrayType *array = context.getAsArrayType(field->getType());
      isOpenEnded = array && sizeOf(field->getType()) <= sizeOf(array->getElementType());
    }
    // A last member of no or one element may go on past the struct, which then does not repeat.
    if (isOpenEnded && members.size() > 1)
      return false;
    return llvm::all_of(
               members,
               [&](auto member) { return appendMember(layout, member.second, member.first); }) &&
           (!record.isUnion() || layout.runs.empty());
  }

  MaybeLayout compute(QualType type) {
    Layout layout{sizeOf(type), {}};
    if (layout.period == 0)
      return std::nullopt;
    if (const clang::RecordDecl *record = type->getAsRecordDecl())
      return appendRecord(layout, *record->getDefinition()) ? MaybeLayout(layout) : std::nullopt;
    if (const auto *complex = type->getAs<clang::ComplexType>())
      type = complex->getElementType();
    else if (const auto *vector = type->getAs<clang::VectorType>())
      type = vector->getElementType();
    using enum Layout::Scalar;
    if (type->isIntegralOrEnumerationType())
      return layout;
    for (const auto [builtin, scalar] : {std::pair{QualType(context.FloatTy), Float},
                                         {context.DoubleTy, Double},
                                         {context.LongDoubleTy, LongDouble},
                                         {context.VoidPtrTy, Pointer}})
      if (context.hasSameType(type->isPointerType() ? context.VoidPtrTy : type, builtin))
        layout.append({0, scalar, layout.period / Layout::strideOf(scalar)});
    return layout.runs.empty() ? std::nullopt : MaybeLayout(layout);
  }

  clang::ASTContext &context;
  llvm::DenseMap<QualType, MaybeLayout> cache;
};

class Collector : public clang::DynamicRecursiveASTVisitor {
public:
  Collector(clang::ASTContext &context, llvm::StringMap<TypeFacts::OfFunction> &functions)
      : context(context), layouts(context), names(context), functions(functions) {
    ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true;
  }

  bool VisitFunctionDecl(clang::FunctionDecl *function) override {
    // Clang copies runs of fields in constructors and assignments, which no type describes.
    const auto *method = dyn_cast<clang::CXXMethodDecl>(function);
    if (!function->doesThisDeclarationHaveABody() || function->isDependentContext() ||
        function->isInvalidDecl() || (method && method->isDefaulted()))
      return true;
    facts = {};
    mention(function->getReturnType());
    for (const clang::ParmVarDecl *parameter : function->parameters())
      mention(parameter->getType());
    if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer *initialiser : constructor->inits())
        visit(initialiser->getInit());
    visit(function->getBody());
    if (!facts.calls.empty() || !facts.aggregates.empty())
      for (const std::string &name :
           method ? names.getAllManglings(function) : std::vector{names.getName(function)})
        functions[name] = facts;
    return true;
  }

private:
  void mention(QualType type) {
    if (!type.isNull() && (type->isRecordType() || type->isArrayType() || type->isAnyComplexType()))
      if (const int64_t bytes = layouts.sizeOf(type))
        record(facts.aggregates, bytes, isBytes(type) ? std::nullopt : layouts.of(type));
  }

  bool isBytes(QualType type) const {
    const QualType element = context.getBaseElementType(type);
    return element->isVoidType() || element->isCharType() || element->isStdByteType();
  }

  void visit(const clang::Stmt *root) {
    for (llvm::SmallVector<const clang::Stmt *> pending{root}; !pending.empty();) {
      const clang::Stmt *statement = pending.pop_back_val();
      if (!statement)
        continue;
      if (const auto *expression = dyn_cast<clang::Expr>(statement))
        mention(expression->getType());
      if (const auto *call = dyn_cast<clang::CallExpr>(statement))
        visitCall(*call);
      if (const auto *region = dyn_cast<clang::CapturedStmt>(statement))
        pending.push_back(region->getCapturedStmt());
      if (const auto *argument = dyn_cast<clang::CXXDefaultArgExpr>(statement))
        pending.push_back(argument->getExpr());
      if (const auto *initialiser = dyn_cast<clang::CXXDefaultInitExpr>(statement))
        pending.push_back(initialiser->getExpr());
      llvm::append_range(pending, statement->children());
    }
  }

  /// What an argument points to, under any casts that turn it into bytes. Null if that is unknown.
  QualType pointeeOf(const clang::Expr *argument) const {
    argument = argument->IgnoreParens();
    const QualType pointee = argument->getType()->getPointeeType();
    const auto *cast = dyn_cast<clang::CastExpr>(argument);
    if (cast && cast->getCastKind() != clang::CK_ArrayToPointerDecay &&
        cast->getSubExpr()->getType()->isPointerType())
      if (const QualType inner = pointeeOf(cast->getSubExpr());
          !inner.isNull() || isMember(cast->getSubExpr()))
        return inner;
    return pointee.isNull() || isBytes(pointee) || isMember(argument) ? QualType() : pointee;
  }

  /// A copy that starts at a member may go on into the next.
  static bool isMember(const clang::Expr *pointer) {
    const auto *address = dyn_cast<clang::UnaryOperator>(pointer->IgnoreParenCasts());
    return address && address->getOpcode() == clang::UO_AddrOf &&
           llvm::isa<clang::MemberExpr>(address->getSubExpr()->IgnoreParens());
  }

  void visitCall(const clang::CallExpr &call) {
    const clang::FunctionDecl *callee = call.getDirectCallee();
    const unsigned pointers =
        callee && callee->getIdentifier() ? pointerCountOf(callee->getName()) : 0;
    const clang::PresumedLoc place = context.getSourceManager().getPresumedLoc(call.getExprLoc());
    if (pointers == 0 || call.getNumArgs() <= pointers || place.isInvalid())
      return;
    std::map<int, MaybeLayout> agreed;
    for (const unsigned index : llvm::seq(pointers))
      if (const QualType pointee = pointeeOf(call.getArg(index)); !pointee.isNull())
        record(agreed, 0, layouts.of(pointee));
    record(facts.calls, {place.getLine(), place.getColumn()}, agreed[0]);
  }

  clang::ASTContext &context;
  Layouts layouts;
  clang::ASTNameGenerator names;
  llvm::StringMap<TypeFacts::OfFunction> &functions;
  TypeFacts::OfFunction facts;
};

MaybeLayout lookUp(const TypeFacts::OfFunction &facts, const llvm::CallBase &call) {
  const llvm::DILocation *place = call.getDebugLoc();
  const unsigned line = place ? place->getLine() : 0;
  if (const auto first = facts.calls.lower_bound({line, 0});
      first != facts.calls.end() && (first->first.first == line || line == 0)) {
    const auto exact = facts.calls.find({line, place ? place->getColumn() : 0});
    return exact == facts.calls.end() ? std::nullopt : exact->second;
  }
  const auto *bytes = llvm::isa<llvm::MemIntrinsic>(call)
                          ? dyn_cast<llvm::ConstantInt>(call.getArgOperand(2))
                          : nullptr;
  const auto found = facts.aggregates.find(bytes ? bytes->getSExtValue() : 0);
  return found == facts.aggregates.end() ? std::nullopt : found->second;
}

} // namespace

void TypeFacts::collect(clang::ASTContext &context) {
  Collector(context, functions).TraverseAST(context);
}

void TypeFacts::attach(llvm::Module &module) const {
  for (llvm::Function &function : module) {
    // OpenMP regions are named after the function that holds them.
    const auto facts = functions.find(function.getName().split('.').first);
    if (facts == functions.end())
      continue;
    for (llvm::Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<llvm::CallBase>(&instruction);
          call && pointerCountOf(call->getCalledOperand()->getName()) != 0)
        if (const MaybeLayout layout = lookUp(facts->second, *call))
          setLayoutHint(*call, *layout);
  }
}

} // namespace cotan
