// Turns buffers into pointers, after which a tensor program is the same IR as a lifted C++ one.
//
//   nest.load %a[%i, %j] : memref<4x8xf32>   =>   llvm.load (%a + %i * 32 + %j * 4), reads object a
//
// Each buffer is an object of its own for the alias analysis: buffers that share a part of the
// workspace are never in use together, and a kernel is never given one buffer twice.
#include "Tensor/Passes.h"

#include "Analysis/Access.h"
#include "Dialect/Nest/Nest.h"

namespace cotan {
namespace {

class Legaliser {
public:
  explicit Legaliser(ModuleOp module) : module(module) {}

  void run() {
    module.walk([&](Operation *op) {
      if (Subscript::of(op))
        replaceAccess(op);
    });
    auto main = module.lookupSymbol<func::FuncOp>("main");
    const auto tangents = module->getAttrOfType<IntegerAttr>(attr::tangents);
    const Value workspace = tangents ? Value() : unpackArguments(main);
    if (tangents)
      request(main, tangents.getInt());
    module.walk([&](Operation *op) {
      Builder b(op);
      Value address;
      if (auto buffer = dyn_cast<nest::BufferOp>(op))
        address = buffer.getStack() ? Value(b.allocate(b.integer(bytesOf(buffer.getType()))))
                  : workspace       ? b.offset(workspace, *buffer.getOffset())
                                    : takeFromTape(main, buffer);
      else if (auto constant = dyn_cast<nest::ConstantOp>(op))
        address = globalOf(b, constant);
      if (address) {
        op->getResult(0).replaceAllUsesWith(address);
        op->erase();
      }
    });
    for (auto kernel : module.getOps<func::FuncOp>())
      for (const BlockArgument argument : kernel.getArguments())
        if (auto type = dyn_cast<MemRefType>(argument.getType()); type && bytesOf(type) > 0)
          kernel.setArgAttr(argument.getArgNumber(),
                            LLVM::LLVMDialect::getDereferenceableAttrName(),
                            OpBuilder(kernel).getI64IntegerAttr(bytesOf(type)));
    retype(module, [&](Type type) {
      return isa<MemRefType>(type) ? LLVM::LLVMPointerType::get(type.getContext()) : type;
    });
    module.walk([](nest::InvokeOp op) {
      Builder b(op);
      b.call(op.getCallee(), {}, op.getArguments())
          ->setAttr(attr::obstacle,
                    b.getStringAttr("reverse mode cannot see into it here; give the loop around it "
                                    "a constant number of iterations, or use forward mode"));
      op.erase();
    });
  }

private:
  void replaceAccess(Operation *op) {
    Builder b(op);
    const Subscript subscript = *Subscript::of(op);
    const auto type = cast<MemRefType>(subscript.array.getType());
    const int64_t bytes = sizeOf(type.getElementType());
    const Shape strides = subscript.isFlat() ? Shape{1} : Shape(type.getStridesAndOffset().first);
    Value address = subscript.array;
    // One step for each index, so that those of outer loops can be hoisted.
    for (const auto [index, stride] : llvm::zip_equal(subscript.indices, strides))
      if (constantOf(index) != 0)
        address = LLVM::GEPOp::create(b, b.pointerType(), b.getI8Type(), address,
                                      ValueRange{b.mul(index, b.integer(stride * bytes))});
    const int64_t object =
        objects.try_emplace(subscript.array, FirstProgramObject + objects.size()).first->second;
    const ArrayAttr places = wholeObject(b.getContext(), object);
    if (auto store = dyn_cast<nest::StoreOp>(op))
      b.store(store.getValue(), address, places, bytes);
    else
      op->getResult(0).replaceAllUsesWith(b.load(type.getElementType(), address, places, bytes));
    op->erase();
  }

  /// Gives `main` the signature that TensorPipelines.h describes, and returns the workspace.
  static Value unpackArguments(func::FuncOp main) {
    Block &body = main.front();
    Builder b(&body.front());
    const unsigned count = body.getNumArguments();
    const int64_t inputs = main->getAttrOfType<IntegerAttr>(attr::inputs).getInt();
    const auto lists = llvm::to_vector(
        body.addArguments(SmallVector(3, b.pointerType()), SmallVector(3, main.getLoc())));
    for (const int64_t i : llvm::seq<int64_t>(count)) {
      const Value entry = b.offset(lists[i >= inputs], 8 * (i >= inputs ? i - inputs : i));
      body.getArgument(i).replaceAllUsesWith(
          b.load(b.pointerType(), entry, wholeObject(b.getContext(), RuntimeObject)));
    }
    body.eraseArguments(0, count);
    main->removeAttr(attr::inputs);
    main.setName("cotan_main");
    main.setPublic();
    return lists[2];
  }

  /// Asks the engine for the adjoints of the last `tangents` inputs of `main`.
  static void request(func::FuncOp main, int64_t tangents) {
    OpBuilder b(main);
    const int64_t inputs = main->getAttrOfType<IntegerAttr>(attr::inputs).getInt();
    for (const int64_t i : llvm::seq<int64_t>(main.getNumArguments())) {
      main.setArgAttr(i, attr::noAlias, b.getUnitAttr());
      if (i >= inputs - tangents)
        main.setArgAttr(i, attr::dup, b.getUnitAttr());
    }
    main->removeAttr(attr::inputs);
    main->setAttr(attr::request, b.getStringAttr("reverse"));
  }

  /// The engine gives it a shadow, which a place in the workspace could not have.
  static Value takeFromTape(func::FuncOp main, nest::BufferOp buffer) {
    Builder b(&main.front().front());
    AllocOp memory = b.allocate(b.integer(bytesOf(buffer.getType())));
    memory.setTape(true);
    return memory;
  }

  Value globalOf(Builder &b, nest::ConstantOp constant) {
    const auto elements = cast<DenseElementsAttr>(constant.getValue());
    LLVM::GlobalOp &global = globals[elements];
    if (!global) {
      const int64_t size = sizeOf(elements.getElementType());
      std::string bytes;
      const auto append = [&](const APInt &bits) {
        for (const int64_t i : llvm::seq(size))
          bytes.push_back(static_cast<char>(bits.getZExtValue() >> (8 * i)));
      };
      if (isa<FloatType>(elements.getElementType()))
        for (const APFloat &value : elements.getValues<APFloat>())
          append(value.bitcastToAPInt());
      else
        llvm::for_each(elements.getValues<APInt>(), append);
      Builder top(b.getLoc(), module.getBody());
      global = LLVM::GlobalOp::create(top, LLVM::LLVMArrayType::get(b.getI8Type(), bytes.size()),
                                      /*isConstant=*/true, LLVM::Linkage::Private,
                                      ("constant" + Twine(globals.size())).str(),
                                      b.getStringAttr(bytes), /*alignment=*/64);
    }
    return LLVM::AddressOfOp::create(b, global);
  }

  ModuleOp module;
  DenseMap<Value, int64_t> objects;
  DenseMap<Attribute, LLVM::GlobalOp> globals;
};

} // namespace

LogicalResult legaliseForCPU(ModuleOp module) {
  auto main = module.lookupSymbol<func::FuncOp>("main");
  if (!main || !main->hasAttr(attr::inputs))
    return module.emitError("this pass needs a function 'main' that has been bufferised");
  Legaliser(module).run();
  return success();
}

} // namespace cotan
