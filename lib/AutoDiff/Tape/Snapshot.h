#pragma once

#include "Analysis/Access.h"
#include "AutoDiff/Tape/Pairs.h"

namespace cotan {

/// Where a loop nest reads the same memory many times over and something overwrites it afterwards,
/// copies that memory to the tape before the nest and reads the copy, which is intact. This keeps
/// the tape of an all-pairs step linear. Expects intact loads to be marked and saves bypassed.
void takeSnapshots(ModuleOp module, const Pairs &pairs);

/// Whether `load` gives what the memory held when `nest` began. `all` are the nest's accesses.
bool seesInitialMemory(const Access &load, scf::ForOp nest, ArrayRef<Access> all);
/// Copies `bytes` of the array of `loads`, from `start` bytes after its base.
void copyToTape(Builder &b, AllocOp memory, ArrayRef<Access> loads, Value start, Value bytes,
                ArrayAttr places);

} // namespace cotan
