#include "Analysis/Slice.h"

#include "Analysis/Access.h"

namespace cotan {

static bool isStructured(Operation *op) { return isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op); }

void Slice::add(Value value) {
  need(value);
  drain();
}

void Slice::add(Operation *op) {
  need(op);
  drain();
}

void Slice::addDefinition(Value value) {
  if (values.insert(value).second)
    pending.push_back(value);
  drain();
}

bool Slice::inScope(Block *block) const {
  return block == scope || scope->findAncestorOpInBlock(*block->getParentOp());
}

void Slice::need(Value value) {
  const bool isOwnArgument = isa<BlockArgument>(value) && value.getParentBlock() == scope;
  if (isOwnArgument || !inScope(value.getParentBlock()) || (isGiven && isGiven(value)))
    given.insert(value);
  else if (values.insert(value).second)
    pending.push_back(value);
}

void Slice::need(Operation *op) {
  if (ops.insert(op))
    pending.push_back(op);
}

void Slice::drain() {
  while (!pending.empty()) {
    const auto next = pending.pop_back_val();
    if (auto value = dyn_cast<Value>(next))
      visit(value);
    else
      visit(cast<Operation *>(next));
  }
}

void Slice::visit(Value value) {
  Operation *op =
      isa<OpResult>(value) ? value.getDefiningOp() : value.getParentBlock()->getParentOp();
  need(op);
  if (const Loop loop{op}) {
    const auto result = dyn_cast<OpResult>(value);
    const size_t index = result ? result.getResultNumber()
                                : llvm::find(loop.arguments(), value) - loop.arguments().begin();
    if (index == loop.carriedCount())
      return;
    values.insert(op->getResult(index));
    need(loop.inits()[index]);
    need(loop.yields()[index]);
  } else if (isa<scf::IfOp>(op)) {
    for (Region &region : op->getRegions())
      need(yieldsOf(region.front())[cast<OpResult>(value).getResultNumber()]);
  }
}

void Slice::visit(Operation *op) {
  if (op->getBlock() != scope)
    need(op->getParentOp());
  const Loop loop(op);
  for (const Value operand : op->getOperands().drop_back(loop ? loop.carriedCount() : 0))
    need(operand);
  if (loop && loop.condition())
    need(loop.condition());
  if (auto team = dyn_cast<TeamOp>(op))
    need(team.getBody()->getTerminator());
  if (auto alloc = dyn_cast<AllocOp>(op))
    for (Operation *writer : writersOf(alloc))
      if (inScope(writer->getBlock()))
        need(writer);
}

void Slice::cloneBlock(Block &block, Builder &b, IRMapping &mapping) const {
  for (Operation &op : block) {
    if (!contains(&op))
      continue;
    if (isStructured(&op)) {
      cloneStructured(&op, b, mapping);
      continue;
    }
    Operation *copy = b.cloneWithoutRegions(op, mapping);
    for (auto [from, to] : llvm::zip(op.getRegions(), copy->getRegions())) {
      Block &body = to.emplaceBlock();
      for (const BlockArgument argument : from.getArguments())
        mapping.map(argument, body.addArgument(argument.getType(), argument.getLoc()));
      Builder inner(op.getLoc(), &body);
      cloneBlock(from.front(), inner, mapping);
    }
  }
}

void Slice::cloneStructured(Operation *op, Builder &outer, IRMapping &mapping) const {
  const auto kept = [&](ValueRange all) {
    Values result;
    for (const auto [value, owner] : llvm::zip(all, op->getResults()))
      if (contains(owner))
        result.push_back(value);
    return result;
  };
  const auto mapped = [&](ValueRange all) {
    return llvm::map_to_vector<6>(all, [&](Value value) { return mapping.lookupOrDefault(value); });
  };
  Builder b = outer;
  b.setLoc(op->getLoc());
  const auto body = [&](Block *block) {
    if (!block)
      return Values();
    cloneBlock(*block, b, mapping);
    return mapped(kept(yieldsOf(*block)));
  };
  const Values results = kept(op->getResults());
  const Loop loop(op);
  Operation *copy = nullptr;
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    copy = b.branch(
        mapping.lookupOrDefault(branch.getCondition()), ValueRange(results).getTypes(),
        [&] { return body(branch.thenBlock()); }, [&] { return body(branch.elseBlock()); });
  } else if (auto counted = dyn_cast<scf::ForOp>(op)) {
    const Values bounds = mapped(op->getOperands().take_front(3));
    auto clone = b.loop(bounds[0], bounds[1], mapped(kept(loop.inits())),
                        [&](Value counter, ValueRange carried) {
                          mapping.map(counted.getInductionVar(), counter);
                          mapping.map(kept(loop.arguments()), carried);
                          return body(&loop.body());
                        });
    clone.setStep(bounds[2]);
    copy = clone;
  } else {
    copy = b.repeat(mapped(kept(loop.inits())), [&](ValueRange carried) {
      mapping.map(kept(loop.arguments()), carried);
      Values next = body(&loop.body());
      next.insert(next.begin(), mapping.lookupOrDefault(loop.condition()));
      return next;
    });
  }
  copy->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  mapping.map(results, copy->getResults());
  mapping.map(op, copy);
}

} // namespace cotan
