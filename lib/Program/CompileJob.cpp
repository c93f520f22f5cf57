#include "Program/CompileJob.h"

#include "Arrays/Failure.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"

#include <pthread.h>

#include <csetjmp>
#include <cstring>
#include <mutex>
#include <new>
#include <optional>

namespace cotan {
namespace {

/// Passes recurse along chains of ops. Only the pages that they reach take memory.
constexpr size_t stackBytes = size_t{512} << 20;

struct Job {
  llvm::StringRef fileName;
  llvm::function_ref<llvm::Expected<Artifact>()> work;
  /// Stays empty if memory runs out.
  std::optional<llvm::Expected<Artifact>> result;
  std::jmp_buf escape;
};

thread_local Job *threadJob = nullptr;

void abandonJob(void *, const char *reason, bool) {
  if (!threadJob) {
    llvm::errs() << "cotan: error: " << reason << "\n";
    return;
  }
  threadJob->result.emplace(errorAt(threadJob->fileName, reason, ourFault));
  std::longjmp(threadJob->escape, 1);
}

void throwBadAlloc(void *, const char *, bool) { throw std::bad_alloc(); }

void *runJob(void *job) {
  threadJob = static_cast<Job *>(job);
  try {
    if (setjmp(threadJob->escape) == 0)
      threadJob->result.emplace(threadJob->work());
  } catch (const std::bad_alloc &) {
    threadJob->result.reset();
  }
  return nullptr;
}

} // namespace

llvm::Expected<Artifact> runCompileJob(llvm::StringRef fileName,
                                       llvm::function_ref<llvm::Expected<Artifact>()> work) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_fatal_error_handler(abandonJob);
    llvm::install_bad_alloc_error_handler(throwBadAlloc);
  });
  Job job{fileName, work, std::nullopt, {}};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stackBytes);
  pthread_t thread;
  const int status = pthread_create(&thread, &attributes, runJob, &job);
  pthread_attr_destroy(&attributes);
  if (status != 0)
    return errorOf("cannot start a thread to compile on: " + llvm::Twine(std::strerror(status)),
                   "raise the limits on threads and on virtual memory (ulimit -u and -v)");
  pthread_join(thread, nullptr);
  if (!job.result)
    return errorAt(fileName, "there is not enough memory to compile",
                   "pass large arrays as arguments, and not as constants");
  return std::move(*job.result);
}

} // namespace cotan
