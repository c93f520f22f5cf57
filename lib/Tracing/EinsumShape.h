// The shape of an einsum, from the parser that the compiler uses.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace cotan::tracing {

/// Or else what is wrong with the equation.
std::variant<std::vector<int64_t>, std::string>
einsumShape(const std::string &equation, const std::vector<std::vector<int64_t>> &shapes);

} // namespace cotan::tracing
