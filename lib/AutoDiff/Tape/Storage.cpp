// A counted loop gets an array per value, indexed by iteration, so that threads and lanes need no
// order, or one array of records if it cannot use lanes. An uncounted loop links a record per
// iteration, a function returns one record, and a branch just yields its values.
#include "AutoDiff/Tape/Storage.h"

#include "Analysis/Dependence.h"
#include "Dialect/Items.h"

namespace cotan {
namespace {

constexpr int64_t recordAlignment = 16;

unsigned alignmentOf(Type type) { return llvm::MinAlign(tapeSizeOf(type), recordAlignment); }

Value allocate(Builder &b, Value bytes, int64_t alignment) {
  AllocOp alloc = b.allocate(bytes, alignment);
  alloc.setTape(true);
  alloc->setAttr(attr::direct, b.getUnitAttr());
  return alloc;
}

/// Booleans are kept as bytes, since a vector of them would be packed into bits.
void writeValue(Builder &b, Value value, Value address, ArrayAttr places) {
  if (value.getType().isInteger(1))
    value = arith::ExtUIOp::create(b, b.getI8Type(), value);
  b.store(value, address, places, alignmentOf(value.getType()));
}

Value readValue(Builder &b, Type type, Value address, ArrayAttr places) {
  if (type.isInteger(1))
    return b.differ(readValue(b, b.getI8Type(), address, places), b.zero(b.getI8Type()));
  return b.load(type, address, places, alignmentOf(type));
}

/// Arrays suit lanes. A loop with calls will not run in them, and may well be short. Nor will one
/// whose iterations depend on each other, and it would need a register and a stream for each array.
/// A GPU can give a launch only a few arrays.
bool prefersRecords(scf::ForOp forward, size_t fields) {
  constexpr size_t mostStreams = 8, mostBindings = 4;
  return holds(forward, llvm::IsaPred<func::CallOp>) ||
         (fields > mostBindings && forward->hasAttr(items::launchLoop)) ||
         (fields > mostStreams && !forward->hasAttr(attr::orderFree) &&
          findDependences(forward, accessesOf(forward)).obstacle);
}

class Tape {
public:
  Tape(Operation *forward, HeldBytes &held) : places(tapePlaces(forward)), held(held) {}

  Record recordOf(ValueRange values) const { return {values.getTypes(), places}; }

  void countedLoop(scf::ForOp forward, scf::ForOp reverse, Transfer &transfer) const {
    Builder before(forward), writer(forward.getBody()->getTerminator()), reader(transfer.start);
    Value counter = reverse.getInductionVar();
    if (!reverse->hasAttr(attr::orderFree)) {
      const Value last = reader.sub(reverse.getUpperBound(), reader.integer(1));
      counter = reader.sub(reader.add(reverse.getLowerBound(), last), counter);
    }
    transfer.restored.map(forward.getInductionVar(), counter);
    const auto addArray = [&](ArrayRef<Value> fields, int64_t alignment) {
      int64_t bytes = 0;
      for (const Value value : fields)
        bytes += tapeSizeOf(value.getType());
      const Value size = before.integer(
          static_cast<int64_t>(llvm::alignTo(bytes, alignmentOf(fields.front().getType()))));
      const Value array = allocate(before, before.mul(tripCount(before, forward), size), alignment);
      int64_t offset = 0;
      const auto element = [&](Builder &b, Value index) {
        return b.offset(b.offset(array, b.mul(b.sub(index, forward.getLowerBound()), size)),
                        offset);
      };
      for (const Value value : fields) {
        writeValue(writer, value, element(writer, forward.getInductionVar()), places);
        transfer.restored.map(value,
                              readValue(reader, value.getType(), element(reader, counter), places));
        const double more = bytesToSave(value, held) * estimatedTrips(Loop(forward));
        held[array] += more;
        offset += tapeSizeOf(value.getType());
      }
    };
    Values fields(transfer.saved.getArrayRef());
    if (fields.empty() || !prefersRecords(forward, fields.size())) {
      for (const Value value : fields)
        addArray(value, 64);
      return;
    }
    llvm::sort(fields,
               [](Value a, Value b) { return tapeSizeOf(a.getType()) > tapeSizeOf(b.getType()); });
    addArray(fields, alignmentOf(fields.front().getType()));
  }

  void uncountedLoop(Loop forward, Loop reverse, Transfer &transfer) const {
    if (transfer.saved.empty())
      return;
    Values fields(transfer.saved.getArrayRef());
    Builder before(forward.operation());
    const Value last =
        forward.carry(before.zero(before.pointerType()), [&](Builder &b, Value previous) {
          fields.push_back(previous);
          return recordOf(fields).create(b, fields);
        });
    reverse.carry(last, [&](Builder &, Value record) {
      Builder reader(transfer.start);
      const Values restored = recordOf(fields).read(reader, record);
      transfer.restored.map(transfer.saved, restored);
      return restored.back();
    });
    double bytes = 0;
    for (const Value field : fields)
      bytes += bytesToSave(field, held);
    held[last] = bytes * estimatedTrips(forward);
  }

  void branch(scf::IfOp forward, MutableArrayRef<Transfer> transfers) const {
    SmallVector<std::pair<Value, Value>> extra;
    for (const Transfer &transfer : transfers)
      for (const Value value : transfer.saved)
        extra.push_back(transfer.forward == forward.thenBlock() ? std::pair(value, Value())
                                                                : std::pair(Value(), value));
    forward = yieldMore(forward, extra);
    auto result = forward.getResults().take_back(extra.size()).begin();
    for (Transfer &transfer : transfers)
      for (const Value value : transfer.saved) {
        if (held.contains(value) || value.getDefiningOp<AllocOp>())
          held[*result] = bytesToSave(value, held);
        transfer.restored.map(value, *result++);
      }
  }

  void function(Transfer &transfer) const {
    if (transfer.saved.empty())
      return;
    Operation *end = transfer.forward->getTerminator();
    Builder writer(end), reader(transfer.start);
    const ArrayRef<Value> fields = transfer.saved.getArrayRef();
    end->getOpOperands().back().set(recordOf(fields).create(writer, fields));
    transfer.restored.map(fields, recordOf(fields).read(reader, transfer.reverse->getArgument(0)));
  }

private:
  ArrayAttr places;
  HeldBytes &held;
};

} // namespace

Record::Record(TypeRange types, ArrayAttr places) : places(places) {
  for (const Type type : types) {
    fields.emplace_back(type, static_cast<int64_t>(llvm::alignTo(bytes, alignmentOf(type))));
    bytes = fields.back().second + tapeSizeOf(type);
  }
}

Value Record::create(Builder &b, ValueRange values) const {
  const Value record = allocate(b, b.integer(bytes), recordAlignment);
  write(b, record, values);
  return record;
}

void Record::write(Builder &b, Value record, ValueRange values) const {
  for (const auto [value, field] : llvm::zip_equal(values, fields))
    writeValue(b, value, b.offset(record, field.second), places);
}

Values Record::read(Builder &b, Value record) const {
  Values values;
  for (const auto &[type, offset] : fields)
    values.push_back(readValue(b, type, b.offset(record, offset), places));
  return values;
}

ArrayAttr tapePlaces(Operation *forward) {
  return wholeObject(forward->getContext(),
                     -1 - forward->getAttrOfType<IntegerAttr>(attr::forward).getInt());
}

void emitStorage(Operation *forward, Operation *reverse, MutableArrayRef<Transfer> transfers,
                 HeldBytes &held) {
  const Tape tape(forward, held);
  if (auto branch = dyn_cast<scf::IfOp>(forward))
    return tape.branch(branch, transfers);
  if (isa<scf::WhileOp>(forward))
    return tape.uncountedLoop(Loop(forward), Loop(reverse), transfers.front());
  if (auto counted = dyn_cast<scf::ForOp>(forward))
    tape.countedLoop(counted, cast<scf::ForOp>(reverse), transfers.front());
  else
    tape.function(transfers.front());
}

} // namespace cotan
