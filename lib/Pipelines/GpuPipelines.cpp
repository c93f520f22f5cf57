#include "Pipelines/GpuPipelines.h"

#include "AutoDiff/Passes.h"
#include "Pipelines/Step.h"
#include "Target/GPU/Emit.h"
#include "Transforms/Simplify.h"

namespace cotan {

static constexpr Step tidy{"cotan-simplify", "Fold, hoist, merge and remove dead code",
                           plain<simplify>};

static constexpr Step steps[] = {
    {"cotan-expand-pseudo-functions", "Write out the functions that only differentiation needs",
     plain<expandPseudoFunctions>},
    {"cotan-report-faults", "Turn aborts into reports to the host", plain<reportFaults>},
    tidy,
    {"cotan-check-for-gpu", "Report what a GPU cannot do", plain<checkForGpu>},
};

void addGpuStage(OpPassManager &passes) { addSteps(passes, steps); }

} // namespace cotan
