#include "Devices.h"

#include <cotan/kernel/device.hpp>

#include <cstdio>

void cotan::listDevices() {
  std::string chosen;
  try {
    chosen = Device().name();
  } catch (const device_error &error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  for (const Device device : Device::all())
    std::printf("%-10s%s%s\n", device.name().c_str(), device.description().c_str(),
                device.name() == chosen ? " (default)" : "");
}
