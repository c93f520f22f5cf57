#include "program.h"

#include "abi.h"
#include "block_pool.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace {

/// Rounds to nearest and keeps subnormals, whatever the caller has set. OpenMP's threads inherit
/// it.
class DefaultArithmetic {
public:
#ifdef __x86_64__
  DefaultArithmetic() : callers(_mm_getcsr()) {
    if (!isDefault())
      _mm_setcsr(standard);
  }
  ~DefaultArithmetic() {
    if (!isDefault())
      _mm_setcsr(callers);
  }

private:
  static constexpr unsigned standard = _MM_MASK_MASK;
  bool isDefault() const { return (callers & ~_MM_EXCEPT_MASK) == standard; }
  unsigned callers;
#else
  DefaultArithmetic() {
    std::fegetenv(&callers);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&callers); }

private:
  std::fenv_t callers;
#endif
};

} // namespace

cotan_status cotan_program_call(cotan_entry entry, int64_t workspace_bytes,
                                const void *const *inputs, void *const *outputs) {
  using namespace cotan::runtime;
  const PooledBlock workspace = takeBlock(workspace_bytes);
  if (!workspace.address)
    return COTAN_OUT_OF_MEMORY;
  const DefaultArithmetic arithmetic;
  cotan_request_begin(cotan_abi_version, nullptr, 0);
  entry(inputs, outputs, workspace.address);
  cotan_request_end();
  giveBlock(workspace);
  return COTAN_OK;
}

cotan_status cotan_program_call_leaf(cotan_entry entry, const void *const *inputs,
                                     void *const *outputs) {
  const DefaultArithmetic arithmetic;
  entry(inputs, outputs, nullptr);
  return COTAN_OK;
}
