#include "program.h"

#include "../tape.h"
#include "mirrors.h"

namespace cotan::gpu {

constinit thread_local Escape *Escape::current = nullptr;

namespace {

struct Call {
  cotan_entry entry;
  int64_t workspaceBytes;
  std::span<const HostArray> inputs, outputs;
  Mirrors mirrors;
  Escape escape;
};

thread_local Call *threadCall = nullptr;

/// Nothing here may have a destructor.
void runMirrored(const void *const *inputs, void *const *outputs, void *workspace) {
  Call &call = *threadCall;
  call.mirrors.add(workspace, call.workspaceBytes, /*isOnHost=*/false).count();
  const runtime::Tape *const own = runtime::currentTape();
  if (setjmp(call.escape.place) == 0) {
    call.entry(inputs, outputs, workspace);
    escapeOnError([&] {
      call.mirrors.device->synchronize();
      for (const HostArray &output : call.outputs)
        if (output.bytes > 0)
          call.mirrors.find(output.address)->bringToHost(/*willChange=*/false);
    });
  }
  while (runtime::currentTape() != own)
    cotan_request_end();
}

} // namespace

std::string openDevice(const std::string &name, int64_t &device) {
  try {
    device = cotan_device_open(name.c_str());
    return {};
  } catch (const device_error &error) {
    return error.what();
  }
}

std::string callProgram(int64_t device, cotan_entry entry, int64_t workspaceBytes,
                        std::span<const HostArray> inputs, std::span<const HostArray> outputs) {
  Call call{entry, workspaceBytes, inputs, outputs, {}, {}};
  call.mirrors.device = &queueOf(device);
  std::vector<void *> addresses;
  for (const bool isInput : {true, false})
    for (const HostArray &array : isInput ? inputs : outputs) {
      // An empty array may have any address, even one inside another.
      addresses.push_back(array.bytes > 0 ? const_cast<void *>(array.address) : nullptr);
      if (array.bytes > 0)
        call.mirrors.add(array.address, array.bytes, isInput);
    }
  threadCall = &call;
  Mirrors::ofProgram = &call.mirrors;
  Escape::current = &call.escape;
  const cotan_status status = cotan_program_call(runMirrored, workspaceBytes, addresses.data(),
                                                 addresses.data() + inputs.size());
  Escape::current = nullptr;
  Mirrors::ofProgram = nullptr;
  threadCall = nullptr;
  if (status != COTAN_OK)
    return "cotan: cpu has no memory left for " + std::to_string(workspaceBytes) +
           " bytes\n  remedy: use smaller arrays";
  return call.escape.error;
}

} // namespace cotan::gpu
