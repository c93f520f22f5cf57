#include "Frontend/LLVM/Callees.h"

#include "Frontend/LLVM/Request.h"

namespace cotan {

static bool startsWithAny(StringRef name, ArrayRef<StringLiteral> prefixes) {
  return llvm::any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

static SmallVector<int32_t, 2> sizeArgumentsOf(StringRef name) {
  // The other forms of operator new are placement, which allocates nothing.
  for (const StringRef suffix :
       {"", "RKSt9nothrow_t", "St11align_val_t", "St11align_val_tRKSt9nothrow_t"})
    if (name == ("_Znwm" + suffix).str() || name == ("_Znam" + suffix).str())
      return {0};
  return llvm::StringSwitch<SmallVector<int32_t, 2>>(name)
      .Cases({"malloc", "valloc"}, {0})
      .Case("calloc", {0, 1})
      .Cases({"aligned_alloc", "memalign"}, {1})
      .Default({});
}

static bool isDeallocator(StringRef name) {
  if (!name.consume_front("_ZdlPv") && !name.consume_front("_ZdaPv"))
    return name == "free";
  return llvm::is_contained({"", "m", "St11align_val_t", "mSt11align_val_t"}, name);
}

static bool isInert(StringRef name) {
  static constexpr StringLiteral names[] = {"printf",
                                            "fprintf",
                                            "__printf_chk",
                                            "__fprintf_chk",
                                            "puts",
                                            "fputs",
                                            "putchar",
                                            "putc",
                                            "fputc",
                                            "fflush",
                                            "perror",
                                            "rand",
                                            "srand",
                                            "random",
                                            "drand48",
                                            "srand48",
                                            "clock",
                                            "time",
                                            "getenv",
                                            "omp_get_wtime",
                                            "omp_get_max_threads",
                                            "omp_get_num_procs",
                                            "omp_set_num_threads",
                                            "__kmpc_global_thread_num",
                                            "__kmpc_push_num_threads",
                                            "__kmpc_push_proc_bind",
                                            "__cxa_guard_acquire",
                                            "__cxa_guard_release",
                                            "__cxa_guard_abort"};
  // Members of std::ostream, operator<< on one, std::endl, std::flush, and the clocks.
  static constexpr StringLiteral prefixes[] = {"_ZNSolsE",
                                               "_ZNSo9_M_insert",
                                               "_ZNSo3put",
                                               "_ZNSo5flush",
                                               "_ZStlsISt11char_traitsIcEERSt13basic_ostream",
                                               "_ZSt16__ostream_insert",
                                               "_ZSt4endl",
                                               "_ZSt5flush",
                                               "_ZNSt6chrono3_V2",
                                               "__ubsan_"};
  return llvm::is_contained(names, name) || startsWithAny(name, prefixes);
}

static bool isThreadBound(StringRef name) {
  return startsWithAny(name, {"omp_get_thread_num", "omp_get_num_threads", "omp_in_parallel",
                              "omp_set_lock", "omp_unset_lock", "omp_test_lock",
                              "omp_set_nest_lock", "omp_unset_nest_lock", "__kmpc_critical",
                              "__kmpc_end_critical", "pthread_mutex_lock", "pthread_mutex_unlock"});
}

static const LibmFunction *asLibm(const llvm::Function &function) {
  const LibmFunction *entry = findLibmSymbol(function.getName());
  llvm::FunctionType *type = function.getFunctionType();
  if (!entry || !function.isDeclarationForLinker() ||
      type->getNumContainedTypes() != entry->signature.size())
    return nullptr;
  // The result comes first among a function's subtypes, as it does in the signature.
  for (const auto [letter, subtype] : llvm::zip_equal(entry->signature, type->subtypes()))
    if (letter == 'f' ? !subtype->isFloatingPointTy()
                      : !subtype->isIntegerTy(letter == 'i' ? 32 : 64))
      return nullptr;
  return entry;
}

static std::string obstacleOf(const llvm::Function &function) {
  if (isEntryPoint(function))
    return "!a derivative cannot be differentiated again; move the inner request out of the "
           "function";
  if (function.getName() == "__kmpc_fork_call")
    return "this OpenMP region shares work by more than worksharing loops; write it with 'omp "
           "parallel for'";
  if (function.getName().starts_with("__kmpc_"))
    return "!this OpenMP construct is not supported here; use 'omp parallel for', with the loop in "
           "the same "
           "function as the region";
  return {};
}

Callee describeCallee(const llvm::Function &function) {
  const StringRef name = function.getName();
  Callee callee;
  callee.sizeArguments = sizeArgumentsOf(name);
  callee.isDeallocator = isDeallocator(name);
  callee.libm = asLibm(function);
  if (!callee.sizeArguments.empty())
    callee.library = Library::Allocate;
  else if (function.doesNotReturn())
    callee.library = Library::Abort;
  else if (isInert(name) && (function.isDeclarationForLinker() || name.starts_with("_Z")))
    callee.library = Library::Inert;
  else if (isThreadBound(name))
    callee.library = Library::ThreadBound;
  else if (function.isDeclaration() && function.onlyReadsMemory())
    callee.library = Library::ReadOnly;
  else
    callee.obstacle = obstacleOf(function);
  return callee;
}

} // namespace cotan
