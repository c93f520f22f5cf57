// CUDA, through its driver API. All goes to the default stream of the primary context, in order.
#include "backend.h"

#include <cstring>
#include <map>

namespace cotan::gpu {
namespace {

using Status = int;
using Handle = void *;
constexpr Status outOfMemory = 2, noDevice = 100;
constexpr int computeCapabilityMajor = 75, oldestMajor = 7;

/// Declared here, so that building Cotan needs no toolkit.
struct Api {
  Status (*init)(unsigned);
  Status (*errorName)(Status, const char **);
  Status (*deviceCount)(int *);
  Status (*device)(int *, int);
  Status (*deviceName)(char *, int, int);
  Status (*attribute)(int *, int, int);
  Status (*retainContext)(Handle *, int);
  Status (*pushContext)(Handle);
  Status (*popContext)(Handle *);
  Status (*wait)();
  Status (*allocate)(Buffer *, size_t);
  Status (*free)(Buffer);
  Status (*fill)(Buffer, unsigned char, size_t);
  Status (*upload)(Buffer, const void *, size_t);
  Status (*download)(void *, Buffer, size_t);
  Status (*copy)(Buffer, Buffer, size_t);
  Status (*loadModule)(Handle *, const void *);
  Status (*function)(Handle *, Handle, const char *);
  Status (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   Handle, void **, void **);

  Api() {
    const Library library("libcuda.so.1", "NVIDIA's driver");
    library.find(init, "cuInit");
    library.find(errorName, "cuGetErrorName");
    library.find(deviceCount, "cuDeviceGetCount");
    library.find(device, "cuDeviceGet");
    library.find(deviceName, "cuDeviceGetName");
    library.find(attribute, "cuDeviceGetAttribute");
    library.find(retainContext, "cuDevicePrimaryCtxRetain");
    library.find(pushContext, "cuCtxPushCurrent_v2");
    library.find(popContext, "cuCtxPopCurrent_v2");
    library.find(wait, "cuCtxSynchronize");
    library.find(allocate, "cuMemAlloc_v2");
    library.find(free, "cuMemFree_v2");
    library.find(fill, "cuMemsetD8_v2");
    library.find(upload, "cuMemcpyHtoD_v2");
    library.find(download, "cuMemcpyDtoH_v2");
    library.find(copy, "cuMemcpyDtoD_v2");
    library.find(loadModule, "cuModuleLoadData");
    library.find(function, "cuModuleGetFunction");
    library.find(launch, "cuLaunchKernel");
  }
};

const Api &api() {
  static const Api only;
  return only;
}

void check(Status status, const char *action) {
  const char *name = nullptr;
  if (status != 0)
    fail(std::string("CUDA could not ") + action + ": " +
             (api().errorName(status, &name) == 0 ? name : std::to_string(status)),
         "check the driver with nvidia-smi, and the kernels with -DCOTAN_CHECK_BOUNDS");
}

int deviceAt(size_t index) {
  int device = 0;
  check(api().device(&device, static_cast<int>(index)), "find a device");
  return device;
}

/// Leaves the caller's own context as it was.
class Current {
public:
  explicit Current(Handle context) { check(api().pushContext(context), "use its context"); }
  Current(const Current &) = delete;
  ~Current() {
    Handle own = nullptr;
    api().popContext(&own);
  }
};

class Cuda final : public Backend {
public:
  explicit Cuda(int device) {
    int major = 0;
    check(api().attribute(&major, computeCapabilityMajor, device), "describe a device");
    if (major < oldestMajor)
      fail("this GPU has the compute capability " + std::to_string(major) + ", and kernels need 7",
           "use it through Vulkan");
    check(api().retainContext(&context, device), "make a context");
    limits = {INT64_MAX / 2, 48 << 10, 1024, INT32_MAX, cotan_most_arrays, true, false};
  }

  Buffer allocate(int64_t bytes) override {
    const Current current(context);
    Buffer buffer = 0;
    const Status status = api().allocate(&buffer, bytes);
    if (status == outOfMemory)
      return 0;
    check(status, "allocate");
    return buffer;
  }

  void release(Buffer buffer) override {
    const Current current(context);
    check(api().wait(), "finish its work");
    check(api().free(buffer), "free memory");
  }

  void zero(Buffer buffer, int64_t bytes) override {
    const Current current(context);
    check(api().fill(buffer, 0, bytes), "clear memory");
  }

  void upload(Buffer to, const void *from, int64_t bytes) override {
    const Current current(context);
    check(api().upload(to, from, bytes), "copy to the device");
  }

  void download(void *to, Buffer from, int64_t bytes) override {
    const Current current(context);
    check(api().download(to, from, bytes), "finish its work and copy from the device");
  }

  void copy(Buffer to, int64_t offset, Buffer from, int64_t start, int64_t bytes) override {
    const Current current(context);
    check(api().copy(to + offset, from + start, bytes), "copy");
  }

  const cotan_code &codeOf(const cotan_kernel &kernel) const override { return kernel.ptx; }

  void run(const Launch &launch) override {
    const Current current(context);
    Buffer control = launch.buffers[0];
    void *parameters[] = {const_cast<char *>(launch.arguments.data()), &control};
    check(api().launch(functionFor(launch), launch.groups, 1, 1, launch.groupItems, 1, 1, 0,
                       nullptr, parameters, nullptr),
          "launch a kernel");
  }

private:
  /// The size of a group decides how many registers each item may have.
  Handle functionFor(const Launch &launch) {
    Handle &function = functions[{launch.kernel.digest, launch.groupItems}];
    if (function)
      return function;
    std::string text(launch.kernel.ptx.data, launch.kernel.ptx.bytes);
    text.replace(text.find(ptxGroupSize), std::strlen(ptxGroupSize),
                 ".maxntid " + std::to_string(launch.groupItems));
    Handle module = nullptr;
    check(api().loadModule(&module, text.c_str()), "compile a kernel");
    check(api().function(&function, module, ptxEntryName), "find a kernel");
    return function;
  }

  Handle context = nullptr;
  std::map<std::pair<uint64_t, int64_t>, Handle> functions;
};

std::vector<Offer> offers() {
  const Status status = api().init(0);
  if (status == noDevice)
    return {};
  check(status, "start");
  int count = 0;
  check(api().deviceCount(&count), "count its devices");
  std::vector<Offer> found;
  for (int i = 0; i < count; ++i) {
    char name[256] = {};
    check(api().deviceName(name, sizeof(name) - 1, deviceAt(i)), "name a device");
    found.push_back({name, 1});
  }
  return found;
}

} // namespace

const Driver cuda{"cuda", offers, [](size_t index) -> std::unique_ptr<Backend> {
                    return std::make_unique<Cuda>(deviceAt(index));
                  }};

} // namespace cotan::gpu
