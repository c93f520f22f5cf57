#pragma once

namespace cotan {

/// Prints each device that can be opened, and marks the one that programs get by default.
void listDevices();

} // namespace cotan
