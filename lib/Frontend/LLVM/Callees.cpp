#include "Frontend/LLVM/Callees.h"

#include "Frontend/LLVM/Launches.h"
#include "Frontend/LLVM/Mpi.h"

#include "llvm/Analysis/TargetLibraryInfo.h"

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
      .Cases({"malloc", "valloc", "cotan_array_allocate"}, {0})
      .Case("calloc", {0, 1})
      .Cases({"aligned_alloc", "memalign"}, {1})
      .Default({});
}

static bool isDeallocator(StringRef name) {
  if (!name.consume_front("_ZdlPv") && !name.consume_front("_ZdaPv"))
    return name == "free" || name == "cotan_array_release";
  return llvm::is_contained({"", "m", "St11align_val_t", "mSt11align_val_t"}, name);
}

/// Whether `name` is among the words of `list`, which starts and ends with a space.
static bool isAmong(StringRef name, StringRef list) {
  return list.contains((" " + name + " ").str());
}

static bool isInert(StringRef name) {
  static constexpr StringLiteral names =
      " printf fprintf __printf_chk __fprintf_chk sprintf snprintf __snprintf_chk puts fputs "
      "putchar"
      " putc fputc fopen fclose fflush perror rand srand random drand48 srand48 clock time getenv"
      " omp_get_wtime omp_get_max_threads omp_get_num_procs omp_set_num_threads"
      " __kmpc_global_thread_num __kmpc_push_num_threads __kmpc_push_proc_bind __cxa_guard_acquire"
      " __cxa_guard_release __cxa_guard_abort __cxa_atexit __cxa_thread_atexit"
      " omp_set_max_active_levels omp_set_dynamic omp_set_nested omp_set_schedule omp_get_wtick"
      " sched_yield nanosleep usleep cotan_kernel_out_of_bounds ";
  static constexpr StringLiteral prefixes[] = {
      // Members of std::ostream, operator<< on one, std::endl and std::flush.
      "_ZNSolsE", "_ZNSo9_M_insert", "_ZNSo3put", "_ZNSo5write", "_ZNSo5flush",
      "_ZSt16__ostream_insert", "_ZStlsISt11char_traitsIcEERSt13basic_ostream",
      "_ZStlsIcSt11char_traitsIcE", "_ZSt4endl", "_ZSt5flush",
      // Streams that write to strings and files, and std::to_string of a float.
      "_ZNSt7__cxx1119basic_ostringstream", "_ZNKSt7__cxx1119basic_ostringstream",
      "_ZNSt7__cxx1118basic_stringstream", "_ZNKSt7__cxx1118basic_stringstream",
      "_ZNSt14basic_ofstream", "_ZN9__gnu_cxx12__to_xstring",
      // Clocks, the growth of hash tables, sanitizers, and the markers of Cleanups.h.
      "_ZNSt6chrono3_V2", "_ZNKSt8__detail20_Prime_rehash_policy", "__ubsan_", "cotan.arm.",
      "cotan.disarm"};
  return isAmong(name, names) || startsWithAny(name, prefixes);
}

/// What is done to a lock, other than to wait for it. The program never reads what that writes.
static bool keepsLock(StringRef name) {
  return startsWithAny(
      name, {"omp_init_", "omp_destroy_", "pthread_mutex_init", "pthread_mutex_destroy",
             "pthread_cond_init", "pthread_cond_destroy", "pthread_cond_signal",
             "pthread_cond_broadcast", "_ZNSt18condition_variableC", "_ZNSt18condition_variableD",
             "_ZNSt18condition_variable10notify", "_ZNSt6thread20hardware_concurrency"});
}

static bool onlyReads(const llvm::Function &function) {
  return function.isDeclaration() &&
         (function.onlyReadsMemory() ||
          startsWithAny(function.getName(),
                        {"_ZSt11_Hash_bytes", "__dynamic_cast", "__asan_load_cxx_array_cookie"}));
}

static bool isSystemFunction(const llvm::Function &function) {
  llvm::LibFunc known{};
  static const llvm::TargetLibraryInfoImpl library(function.getParent()->getTargetTriple());
  return function.isIntrinsic() || library.getLibFunc(function.getName(), known) ||
         startsWithAny(function.getName(), {"_ZSt", "_ZNS", "_ZNKS", "_ZN9__gnu_cxx", "__", "omp_",
                                            "pthread_", "cotan"});
}

static bool isThreadBound(StringRef name) {
  static constexpr StringLiteral names =
      " omp_get_thread_num omp_get_num_threads omp_get_level omp_get_active_level omp_in_parallel"
      " omp_in_final omp_get_ancestor_thread_num omp_get_team_size pthread_self __kmpc_single"
      " __kmpc_end_single __kmpc_master __kmpc_end_master __kmpc_masked __kmpc_end_masked"
      " __kmpc_doacross_init __kmpc_doacross_fini cotan_region_enter cotan_taskloop_chunk ";
  return isAmong(name, names) || synchronises(name) ||
         startsWithAny(name, {"__kmpc_for_static_", "__kmpc_dispatch_"});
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
  StringRef name = function.getName();
  if (name == "_ZNSt6thread6detachEv")
    return "!a detached thread cannot be reversed; join it before the function returns";
  if (name == "pthread_create")
    return "its thread is hidden from the derivative; use std::thread or OpenMP";
  if (!name.consume_front("__kmpc_") && !name.starts_with("__tgt_"))
    return {};
  const StringRef construct = llvm::StringSwitch<StringRef>(name)
                                  .StartsWith("cancel", "cancellation")
                                  .StartsWith("taskred_modifier", "the task modifier")
                                  .StartsWith("task_allow_completion", "the detach clause")
                                  .EndsWith("teams", "the teams construct")
                                  .StartsWith("__tgt_", "the target construct")
                                  .Default("this construct");
  return ("!" + construct +
          " of OpenMP has no derivative; use the constructs that docs/parallelism.md lists")
      .str();
}

Callee describeCallee(const llvm::Function &function) {
  if (const std::optional<Callee> mpi = describeMpi(function))
    return *mpi;
  const StringRef name = function.getName();
  Callee callee;
  callee.sizeArguments = sizeArgumentsOf(name);
  callee.isDeallocator = isDeallocator(name);
  callee.libm = asLibm(function);

  callee.isSystem = function.isDeclaration() && isSystemFunction(function);
  callee.failsToAllocate = startsWithAny(
      name, {"_ZSt17__throw_bad_alloc", "_ZSt20__throw_length_error",
             "_ZSt28__throw_bad_array_new_length", "_ZN5Eigen8internal19throw_std_bad_alloc"});
  if (!callee.sizeArguments.empty())
    callee.library = Library::Allocate;
  else if (function.doesNotReturn() || name == "cotan_fail")
    callee.library = Library::Abort;
  else if (isInert(name) && (function.isDeclarationForLinker() || name.starts_with("_Z")))
    callee.library = Library::Inert;
  else if (name == eventFunction)
    callee.library = Library::Sync;
  else if (isThreadBound(name) || keepsLock(name))
    callee.library = Library::ThreadBound;
  else if (onlyReads(function))
    callee.library = Library::ReadOnly;
  else
    callee.obstacle = obstacleOf(function);
  // These compare, search, hash and cast.
  callee.isInactive = callee.isSystem && callee.library == Library::ReadOnly &&
                      function.getReturnType()->isIntOrPtrTy();
  return callee;
}

} // namespace cotan
