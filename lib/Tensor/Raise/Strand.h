// The part of a loop that computes some of its results.
#pragma once

#include "Analysis/Slice.h"

namespace cotan {

class Strand : public Slice {
public:
  Strand(scf::ForOp loop, ValueRange results);
  /// The results that are used, but for those given, and all that has effects.
  static Strand without(scf::ForOp loop, ValueRange results);

  /// Whether it needs no carried value but these.
  bool carriesOnly(ValueRange results) const;
  /// Whether it would read the same from memory if it ran before the loop. With `areIndependent`,
  /// no iteration touches what another writes.
  bool canRunAhead(bool areIndependent) const;

  /// A loop that carries only what the strand needs, in the same order.
  scf::ForOp clone(Builder &b) const;
  /// Puts such a loop in place of the whole one. Null if the strand is empty.
  scf::ForOp replaceLoop() const;

private:
  void addBodiesOfNests();

  scf::ForOp loop;
};

} // namespace cotan
