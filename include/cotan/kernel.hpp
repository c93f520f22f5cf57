// Kernels that are written once, in plain C++, for CPUs and GPUs. See docs/kernels.md.
//
//   void twice(cotan::Item<1> it, cotan::View<float> x) { x(it.global(0)) *= 2; }
//
//   cotan::Device device;
//   cotan::Array<float> x(device, std::vector<float>{1, 2, 3});
//   cotan::launch(device, cotan::Range(3), twice, x);
//   std::vector<float> result = x.to_host();
#pragma once

#include <cotan/kernel/array.hpp>
#include <cotan/kernel/atomic.hpp>
#include <cotan/kernel/device.hpp>
#include <cotan/kernel/item.hpp>
#include <cotan/kernel/launch.hpp>
#include <cotan/kernel/range.hpp>
#include <cotan/kernel/view.hpp>
