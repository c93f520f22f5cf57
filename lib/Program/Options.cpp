#include "Program/Options.h"

#include "Arrays/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Process.h"

namespace cotan {

llvm::Expected<Debugging> parseDebugging(llvm::StringRef list) {
  const std::string all = list.str() + "," + llvm::sys::Process::GetEnv("COTAN_DEBUG").value_or("");
  Debugging debugging;
  for (llvm::StringRef word : llvm::split(all, ',')) {
    word = word.trim();
    bool *flag = llvm::StringSwitch<bool *>(word)
                     .Case("verify", &debugging.verify)
                     .Case("time", &debugging.time)
                     .Case("llvm", &debugging.llvm)
                     .Case("asm", &debugging.assembly)
                     .Case("perf", &debugging.perf)
                     .Case("no-raise", &debugging.noRaise)
                     .Default(nullptr);
    if (flag)
      *flag = true;
    else if (word.consume_front("print-after="))
      debugging.printAfter.push_back(word.str());
    else if (!word.empty())
      return errorOf("'" + word + "', in the option debug or in COTAN_DEBUG, means nothing",
                     "choose among verify, time, llvm, asm, perf, no-raise and print-after=PASS, "
                     "with commas between them");
  }
  return debugging;
}

} // namespace cotan
