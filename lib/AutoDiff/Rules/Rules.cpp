#include "AutoDiff/Rules/Rules.h"

namespace cotan {

void registerRules(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, CotanDialect *) {
    attachArithmeticRules(*context);
    attachMemoryRules(*context);
    attachAllocationRules(*context);
    attachControlFlowRules(*context);
    attachCallRules(*context);
  });
}

} // namespace cotan
