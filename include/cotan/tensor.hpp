// Tensors, traced and compiled at run time. Link with -lcotan-tensor. See docs/cpp-tensors.md.
//
//   auto loss = [](cotan::Tensor w, cotan::Tensor x) { return sum(tanh(matmul(x, w))); };
//   auto gradient = cotan::jit(cotan::grad(loss));
//   std::cout << gradient(w, x);
#pragma once

#include <cotan/tensor/control.hpp>
#include <cotan/tensor/core.hpp>
#include <cotan/tensor/ops.hpp>
#include <cotan/tensor/transforms.hpp>
