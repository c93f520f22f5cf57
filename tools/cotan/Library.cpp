#include "Library.h"

#include "Arrays/Failure.h"
#include "Draft.h"
#include "Program/CodeGenerator.h"
#include "tools/driver/Commands.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace cotan {
namespace {

using llvm::formatv;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

/// Those that tell the kinds of x86-64 apart, as both LLVM and __builtin_cpu_supports name them.
constexpr llvm::StringLiteral testedFeatures[] = {
    "sse4.2",   "avx",      "avx2",       "fma",        "bmi2",       "avx512f", "avx512vl",
    "avx512bw", "avx512dq", "avx512vbmi", "avx512vnni", "avx512bf16", "fma4"};

/// Complex numbers are pairs of floats, and types that C lacks are their bits.
std::string cTypeOf(const Dtype &dtype) {
  if (dtype.name == "float32" || dtype.name == "complex64")
    return "float";
  if (dtype.name == "float64" || dtype.name == "complex128")
    return "double";
  return formatv("{0}int{1}_t", dtype.kind == Dtype::Signed && dtype.bits >= 8 ? "" : "u",
                 8 * dtype.bytes());
}

std::string prototype(const Signature &signature, StringRef prefix) {
  std::vector<std::string> parameters;
  for (const auto &[index, type] : llvm::enumerate(signature.inputs))
    parameters.push_back(
        formatv("const {0} *input{1} /* {2} */", cTypeOf(*type.dtype), index, type.str()));
  for (const auto &[index, type] : llvm::enumerate(signature.outputs))
    parameters.push_back(
        formatv("{0} *output{1} /* {2} */", cTypeOf(*type.dtype), index, type.str()));
  return formatv("cotan_status {0}_run({1})", prefix,
                 parameters.empty() ? "void" : "\n    " + llvm::join(parameters, ",\n    "));
}

std::string headerText(const Signature &signature, StringRef prefix, StringRef declarations) {
  return formatv(R"(/* Made by `cotan compile`. */
#pragma once

{0}
#ifdef __cplusplus
extern "C" {{
#endif

/** Arrays are dense and row-major, and no output may overlap another array. Complex numbers are
 * pairs, and a bool or a type of under 8 bits takes a byte. Threads may call this at once. */
{1};

extern const cotan_program {2}_program;

#ifdef __cplusplus
}
#endif
)",
                 declarations, prototype(signature, prefix), prefix);
}

/// Each list ends in an entry that is not counted, since C has no empty arrays.
std::string typeList(llvm::ArrayRef<ArrayType> types) {
  std::string list;
  for (const ArrayType &type : types)
    list += formatv("{{\"{0}\", {1}, (const int64_t[]){{{2}{3}0}, {4}}, ", type.dtype->name,
                    type.shape.size(), llvm::make_range(type.shape.begin(), type.shape.end()),
                    type.shape.empty() ? "" : ", ", type.bytes());
  return "(const cotan_array_type[]){" + list + "{0}}";
}

std::string nameList(StringRef stem, size_t count) {
  std::string list;
  for (size_t index = 0; index < count; ++index)
    list += formatv("{0}{1}, ", stem, index);
  return "{" + list + "0}";
}

std::string entryPoints(const Artifact &artifact, const CodeGenerator &generator,
                        StringRef prefix) {
  std::string checks;
  for (const StringRef feature : testedFeatures)
    if (generator.uses(feature))
      checks +=
          formatv("  if (!__builtin_cpu_supports(\"{0}\")) return COTAN_WRONG_CPU;\n", feature);
  if (artifact.needsLapack())
    checks += "  int64_t cotan_lapack_open(void);\n"
              "  if (!cotan_lapack_open()) return COTAN_NO_LAPACK;\n";
  const std::string call =
      artifact.workspaceBytes == 0 && !artifact.needsRuntime()
          ? formatv("cotan_program_call_leaf({0}", entryName).str()
          : formatv("cotan_program_call({0}, {1}", entryName, artifact.workspaceBytes).str();
  const auto &inputs = artifact.signature.inputs, &outputs = artifact.signature.outputs;
  return formatv(R"(#include "runtime/program.h"
void {0}(const void *const *, void *const *, void *);
static cotan_status run(const void *const *inputs, void *const *outputs) {{
{1}  return {2}, inputs, outputs);
}
{3} {{ return run((const void *[]){4}, (void *[]){5}); }
const cotan_program {6}_program = {{COTAN_PROGRAM_VERSION, {7}, {8}, {9}, {10}, run};
)",
                 entryName, checks, call, prototype(artifact.signature, prefix),
                 nameList("input", inputs.size()), nameList("output", outputs.size()), prefix,
                 inputs.size(), outputs.size(), typeList(inputs), typeList(outputs));
}

llvm::Error completeNames(LibraryNames &names) {
  const auto isWordly = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  const StringRef file = llvm::sys::path::filename(names.path);
  StringRef stem = file.split('.').first;
  if (stem.size() > 3 && file.contains(".so"))
    stem.consume_front("lib");
  if (names.header.empty())
    names.header = (StringRef(names.path).drop_back(file.size()) + stem + ".h").str();
  if (names.prefix.empty()) {
    names.prefix = stem;
    std::ranges::replace_if(names.prefix, std::not_fn(isWordly), '_');
  }
  if (names.prefix.empty() || llvm::isDigit(names.prefix[0]) ||
      !llvm::all_of(names.prefix, isWordly) || names.prefix == "cotan")
    return errorOf("'" + names.prefix + "' cannot start the names of the library's functions",
                   "give --name a C identifier other than 'cotan'");
  return llvm::Error::success();
}

llvm::Error link(const Artifact &artifact, const CodeGenerator &generator,
                 const LibraryNames &names, const Draft &library) {
  llvm::SmallString<128> folder;
  if (const std::error_code error = fs::createUniqueDirectory("cotan", folder))
    return errorOf("cannot make a temporary folder: " + error.message(),
                   "set TMPDIR to a folder that can be written");
  const llvm::scope_exit removal([&] { std::ignore = fs::remove_directories(folder); });
  const std::string start = (folder + "/program").str(), root = ownFolder() + "/..";
  const std::pair<StringRef, std::string> files[] = {
      {".o", artifact.object},
      {".c", entryPoints(artifact, generator, names.prefix)},
      {".map", formatv("{{ global: {0}_run; {0}_program; local: *; };", names.prefix)}};
  for (const auto &[extension, contents] : files)
    if (llvm::Error error = llvm::writeToOutput(start + extension.str(), [&](auto &out) {
          out << contents;
          return llvm::Error::success();
        }))
      return errorOf(toString(std::move(error)), "set TMPDIR to a folder that has room");
  // The library is never unmapped, since OpenMP's threads outlive a dlclose.
  const Outcome outcome = capture({COTAN_CLANG,
                                   "-shared",
                                   "-fPIC",
                                   "-O1",
                                   "-fuse-ld=lld",
                                   "--rtlib=compiler-rt",
                                   "-I" + root + "/include",
                                   "-I" + root + "/lib/cotan",
                                   start + ".c",
                                   start + ".o",
                                   root + "/lib/cotan/libcotan-runtime.a",
                                   "-Wl,--as-needed,--gc-sections,--no-undefined,-z,nodelete",
                                   "-fopenmp",
                                   "-lm",
                                   "-Xlinker",
                                   "--version-script=" + start + ".map",
                                   "-Xlinker",
                                   "--soname=" + llvm::sys::path::filename(names.path).str(),
                                   "-o",
                                   library.path()});
  if (outcome.status != 0)
    return errorOf("cannot link " + names.path + ":\n" + StringRef(outcome.err).rtrim(),
                   "check that Clang and lld are installed, and that the disk has room");
  return llvm::Error::success();
}

} // namespace

llvm::Error writeLibrary(const Artifact &artifact, const Options &options, LibraryNames names) {
  if (llvm::Error error = completeNames(names))
    return error;
  const std::string shared = ownFolder() + "/../include/cotan/cotan.h";
  const auto declarations = llvm::MemoryBuffer::getFile(shared);
  if (!declarations)
    return errorOf("cannot read " + shared + ": " + declarations.getError().message(),
                   "run the cotan that is in the build folder, or a link to it");
  llvm::Expected<CodeGenerator> generator = CodeGenerator::create(options.cpu);
  if (!generator)
    return generator.takeError();
  llvm::Expected<Draft> library = Draft::create(names.path);
  if (!library)
    return library.takeError();
  llvm::Expected<Draft> header = Draft::create(names.header);
  if (!header)
    return header.takeError();
  if (header->realName() == library->realName())
    return errorOf("the library and its header would both be " + names.path,
                   "give the library a name that ends in .so");
  if (llvm::Error error = link(artifact, *generator, names, *library))
    return error;
  if (llvm::Error error = header->write(
          {headerText(artifact.signature, names.prefix, (*declarations)->getBuffer())}))
    return error;
  if (llvm::Error error = library->commit())
    return error;
  return header->commit();
}

} // namespace cotan
