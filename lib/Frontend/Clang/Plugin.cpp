// One library is both a front-end plugin, which keeps line numbers, types and options for the
// engine, and a pass plugin, which runs the engine before any optimisation.
#include "Frontend/Clang/TypeFacts.h"
#include "Frontend/LLVM/Mpi.h"
#include "Frontend/Objects/Compile.h"
#include "Frontend/Objects/GuardedDivisions.h"

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/FileSystem.h"

namespace cotan {
namespace {

using Options = std::vector<std::string>;

struct MpiHeader {
  llvm::SmallString<128> path;
  bool hasPointerHandles = false;
};

/// Of the translation unit that is being compiled.
TypeFacts typeFacts;
Options frontEndOptions;
std::optional<MpiHeader> mpiHeader;

/// A header with no profiling interface is that of stubs, which are ordinary functions.
std::optional<MpiHeader> findMpiHeader(clang::ASTContext &context) {
  const auto find = [&](StringRef name) {
    return context.getTranslationUnitDecl()->lookup(&context.Idents.get(name));
  };
  const auto *handle = find("MPI_Comm").find_first<clang::TypedefNameDecl>();
  if (!handle || find("PMPI_Init").empty())
    return std::nullopt;
  MpiHeader header{{}, handle->getUnderlyingType()->isPointerType()};
  const StringRef path =
      context.getSourceManager().getPresumedLoc(handle->getLocation()).getFilename();
  if (llvm::sys::fs::real_path(path, header.path))
    header.path = path;
  return header;
}

/// The arguments that steer LLVM's passes and diagnostics, and that the IR does not record.
Options optionsOf(const clang::CompilerInstance &compiler) {
  using Kind = clang::SanitizerKind;
  const clang::LangOptions &language = compiler.getLangOpts();
  const clang::CodeGenOptions &code = compiler.getCodeGenOpts();
  const clang::DiagnosticOptions &diagnostics = compiler.getDiagnosticOpts();
  Options options;
  for (const auto [holds, option] :
       {std::pair{language.Sanitize.has(Kind::Address), "-fsanitize=address"},
        {language.Sanitize.has(Kind::HWAddress), "-fsanitize=hwaddress"},
        {language.Sanitize.has(Kind::Thread), "-fsanitize=thread"},
        {language.Sanitize.has(Kind::Memory), "-fsanitize=memory"},
        {code.SanitizeMemoryTrackOrigins != 0, "-fsanitize-memory-track-origins"},
        {language.getDefaultFPContractMode() == clang::LangOptions::FPM_Fast, "-ffp-contract=fast"},
        {language.getDefaultFPContractMode() == clang::LangOptions::FPM_Off, "-ffp-contract=off"},
        {code.getVecLib() == llvm::driver::VectorLibrary::LIBMVEC, "-fveclib=libmvec"},
        {!code.VectorizeLoop, "-fno-vectorize"},
        {!code.VectorizeSLP, "-fno-slp-vectorize"},
        {!code.UnrollLoops, "-fno-unroll-loops"},
        {code.EmulatedTLS, "-femulated-tls"},
        {code.OptimizationRemark.patternMatches("cotan"), "-Rpass=cotan"},
        {diagnostics.IgnoreWarnings, "-w"},
        {compiler.getDiagnostics().getWarningsAsErrors(), "-Werror"}})
    if (holds)
      options.emplace_back(option);
  if (code.CodeModel != "default")
    options.push_back("-mcmodel=" + code.CodeModel);
  return options;
}

/// Any file may hold a function that another one differentiates, so all of them need their facts.
class FactConsumer : public clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext &context) override {
    typeFacts = {};
    mpiHeader = findMpiHeader(context);
    if (!context.getDiagnostics().hasErrorOccurred())
      typeFacts.collect(context);
  }
};

class FactAction : public clang::PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const clang::CompilerInstance &compiler,
                 const std::vector<std::string> &) override {
    using namespace clang::frontend;
    return llvm::is_contained(
        {EmitAssembly, EmitBC, EmitLLVM, EmitLLVMOnly, EmitCodeGenOnly, EmitObj},
        compiler.getFrontendOpts().ProgramAction);
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                        llvm::StringRef) override {
    // Gives instructions their lines without putting debug information in the object file.
    if (compiler.getCodeGenOpts().getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
      compiler.getCodeGenOpts().setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    frontEndOptions = optionsOf(compiler);
    return std::make_unique<FactConsumer>();
  }
};

const clang::FrontendPluginRegistry::Add<FactAction>
    registration("cotan", "Keeps lines and types for Cotan");

struct CotanPass : llvm::PassInfoMixin<CotanPass> {
  llvm::OptimizationLevel level;

  explicit CotanPass(llvm::OptimizationLevel level) : level(level) {}
  static bool isRequired() { return true; }

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses) const {
    typeFacts.attach(module);
    if (mpiHeader)
      setMpiHeader(module, mpiHeader->path, mpiHeader->hasPointerHandles);
    Options options = optionsFor(module, level);
    llvm::append_range(options, frontEndOptions);
    compileModule(module,
                  analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager(),
                  level != llvm::OptimizationLevel::O0, options);
    return llvm::PreservedAnalyses::none();
  }
};

void registerPass(llvm::PassBuilder &builder) {
  keepGuardedDivisionsScalar(builder);
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager &passes, llvm::OptimizationLevel level) {
        passes.addPass(CotanPass(level));
      });
}

} // namespace
} // namespace cotan

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "cotan", COTAN_VERSION, cotan::registerPass};
}
