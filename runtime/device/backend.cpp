#include "backend.h"

#include <cotan/kernel/device.hpp>

#include <spirv/unified1/spirv.hpp>

#include <dlfcn.h>

#include <cstring>

namespace cotan::gpu {

void fail(const std::string &cause, const std::string &remedy) {
  throw device_error("cotan: " + cause + "\n  remedy: " + remedy);
}

Library::Library(const char *file, const char *package)
    : file(file), handle(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
  if (!handle)
    fail(std::string("cannot load ") + file, std::string("install ") + package);
}

void *Library::address(const char *name) const {
  void *found = dlsym(handle, name);
  if (!found)
    fail(std::string(file) + " has no function " + name, "install a later version of it");
  return found;
}

/// The place of each instruction of one kind.
static std::vector<size_t> findInstructions(const std::vector<uint32_t> &words, spv::Op kind) {
  constexpr size_t headerWords = 5;
  std::vector<size_t> places;
  for (size_t i = headerWords; i < words.size(); i += words[i] >> spv::WordCountShift)
    if ((words[i] & spv::OpCodeMask) == kind)
      places.push_back(i);
  return places;
}

std::vector<uint32_t> shaderFor(const cotan_code &code, int64_t groupItems) {
  std::vector<uint32_t> words(code.bytes / 4);
  std::memcpy(words.data(), code.data, code.bytes);
  for (const size_t mode : findInstructions(words, spv::OpExecutionMode))
    if (words[mode + 2] == spv::ExecutionModeLocalSize)
      words[mode + 3] = groupItems;
  return words;
}

void checkCapabilities(const cotan_kernel &kernel, const std::vector<uint32_t> &shader,
                       const Limits &limits) {
  for (const size_t place : findInstructions(shader, spv::OpCapability))
    if (shader[place + 1] == spv::CapabilityFloat64 && !limits.hasDoubles)
      fail(std::string(kernel.name) + " computes with doubles, and the device has none",
           "use floats, also in constants such as 0.5f, or another device");
}

} // namespace cotan::gpu
