// Additions to a table commute, up to rounding, so iterations that meet only there are independent
// if each chunk adds to a copy of its own, or if the additions are accumulates.
#include "Tensor/Raise/Tables.h"

namespace cotan {

/// The load that `store` puts back with something added, or null.
static Operation *loadAddedTo(const Access &store, ArrayRef<Access> own) {
  Operation *add = store.op->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp, arith::SubFOp, arith::SubIOp>(add) ||
      !add->hasOneUse())
    return nullptr;
  // Nothing else may touch the table in between.
  const auto *at = llvm::find_if(own, [&](const Access &other) { return other.op == store.op; });
  if (at == own.begin())
    return nullptr;
  const Access &load = *std::prev(at);
  if (!isa<LLVM::LoadOp>(load.op) || load.op->getBlock() != store.op->getBlock() ||
      !load.op->hasOneUse() || *load.op->user_begin() != add ||
      Address::of(load.address).distanceTo(Address::of(store.address)) != 0)
    return nullptr;
  return isa<arith::AddFOp, arith::AddIOp>(add) || add->getOperand(0).getDefiningOp() == load.op
             ? load.op
             : nullptr;
}

std::optional<Table> Table::of(const Access &store, ArrayRef<Access> accesses, scf::ForOp loop) {
  if (!isa<LLVM::StoreOp>(store.op) || !store.places || isDefinedIn(baseOf(store.address), loop))
    return std::nullopt;
  Table table;
  table.base = baseOf(store.address);
  table.type = store.op->getOperand(0).getType();
  table.places = store.places;
  const auto own = llvm::filter_to_vector<4>(
      accesses, [&](const Access &access) { return table.isTouchedBy(access); });
  for (const Access &access : own) {
    if (isa<LLVM::LoadOp>(access.op))
      continue;
    Operation *load = isa<LLVM::StoreOp>(access.op) ? loadAddedTo(access, own) : nullptr;
    if (!load || baseOf(access.address) != table.base || load->getResult(0).getType() != table.type)
      return std::nullopt;
    table.additions.push_back({load, *load->user_begin(), access.op});
  }
  return 2 * table.additions.size() == own.size() ? std::optional(table) : std::nullopt;
}

bool Table::isRegular(scf::ForOp loop) const {
  return holdsFloats() && llvm::all_of(additions, [&](const Addition &addition) {
           return AffineAddress::of(accessOf(addition.store), loop).has_value();
         });
}

void Table::accumulate() const {
  for (const auto [load, add, store] : additions) {
    Builder b(store);
    Value term = add->getOperand(add->getOperand(0) == load->getResult(0));
    if (isa<arith::SubFOp>(add))
      term = arith::NegFOp::create(b, term);
    AccumulateOp::create(b, term, store->getOperand(1), sizeOf(type), /*sparse=*/false,
                         /*atomic=*/false)
        ->setAttr(attr::writes, places);
    for (Operation *op : {store, add, load})
      op->erase();
  }
}

int64_t Table::bytes() const {
  auto argument = dyn_cast<BlockArgument>(base);
  auto kernel = argument ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  auto size = kernel && kernel.isPrivate()
                  ? kernel.getArgAttrOfType<IntegerAttr>(
                        argument.getArgNumber(), LLVM::LLVMDialect::getDereferenceableAttrName())
                  : nullptr;
  return size ? size.getInt() : 0;
}

void Table::forEachElement(Builder &b, function_ref<void(Value)> body) const {
  b.loop(b.integer(0), b.integer(count()), {}, [&](Value element, ValueRange) {
     body(b.mul(element, b.integer(sizeOf(type))));
     return Values();
   })->setAttr(attr::independent, b.getUnitAttr());
}

void Table::redirect(Builder &b, Value copy) const {
  forEachElement(b, [&](Value offset) { b.store(b.zero(type), b.offset(copy, offset), places); });
  for (const auto [load, add, store] : additions) {
    Builder inside(load);
    const Value address = inside.offset(copy, Address::of(load->getOperand(0)).offset.emit(inside));
    load->setOperand(0, address);
    store->setOperand(1, address);
  }
}

void Table::merge(Builder &b, Value copy) const {
  forEachElement(b, [&](Value offset) {
    const Value address = b.offset(base, offset), old = b.load(type, address, places);
    b.store(b.sum(old, b.load(type, b.offset(copy, offset), places)), address, places);
  });
}

} // namespace cotan
