// Takes the tensors out of nested containers and puts others in their places, so that the library
// deals only in lists of tensors.
#pragma once

#include <cotan/tensor/core.hpp>

#include <array>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

namespace cotan {
inline namespace tensor_v1 {
namespace tensor_detail {

using tensors = std::vector<Tensor>;

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Ts>
constexpr bool is_a<Template<Ts...>, Template> = true;

template <class T>
constexpr bool is_tuple = is_a<T, std::tuple> || is_a<T, std::pair>;

template <class T>
constexpr bool is_list = is_a<T, std::vector>;
template <class T, std::size_t Size>
constexpr bool is_list<std::array<T, Size>> = true;

template <class T>
constexpr bool is_setting =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, std::string>;

template <class T, class = void>
constexpr bool has_members = false;
template <class T>
constexpr bool has_members<T, std::void_t<decltype(std::declval<T &>().members())>> = true;

template <class T>
constexpr bool has_references = false;
template <template <class...> class Template, class... Ts>
constexpr bool has_references<Template<Ts...>> = (std::is_reference_v<Ts> || ...);

template <class T>
constexpr bool only_refers = false;
template <class... Ts>
constexpr bool only_refers<std::tuple<Ts &...>> = true;

template <class T, class Visitor>
void walk(T &tree, Visitor &visitor);

template <class Tuple, class Visitor>
void walk_members(Tuple &&tuple, Visitor &visitor) {
  visitor.mark('(');
  std::apply([&](auto &...members) { (walk(members, visitor), ...); }, tuple);
  visitor.mark(')');
}

template <class T, class Visitor>
void walk(T &tree, Visitor &visitor) {
  if constexpr (std::is_same_v<T, Tensor>) {
    visitor.tensor(tree);
  } else if constexpr (is_setting<std::remove_const_t<T>>) {
    visitor.setting(tree);
  } else if constexpr (has_members<T>) {
    static_assert(only_refers<decltype(tree.members())>,
                  "cotan: members() must return std::tie of the members");
    walk_members(tree.members(), visitor);
  } else if constexpr (is_tuple<T>) {
    static_assert(!has_references<T>,
                  "cotan: a tuple of tensors must hold values: use std::tuple(a, b), not std::tie");
    walk_members(tree, visitor);
  } else if constexpr (is_list<T> || is_a<T, std::map>) {
    visitor.mark('[');
    for (auto &entry : tree)
      walk(entry, visitor);
    visitor.mark(']');
  } else if constexpr (is_a<T, std::optional>) {
    if (tree)
      walk(*tree, visitor);
    else
      visitor.mark('-');
  } else {
    static_assert(
        is_setting<T>,
        "cotan: expected tensors, numbers or strings, in vectors, arrays, tuples, maps or "
        "optionals. Give a struct `auto members() { return std::tie(...); }`");
  }
}

/// The tensors of a tree in order, and all else about it as text, such as "(T [T T] 3)".
struct flat {
  tensors leaves;
  std::string structure;
  bool has_floating_setting = false;

  void mark(char symbol) {
    if ((symbol == ')' || symbol == ']') && structure.back() == ' ')
      structure.pop_back();
    structure += symbol;
    if (symbol != '(' && symbol != '[')
      structure += ' ';
  }

  void tensor(const Tensor &leaf) {
    leaves.push_back(leaf);
    mark('T');
  }

  void setting(const std::string &text) {
    structure += '"';
    for (const char letter : text)
      structure.append(letter == '"' || letter == '\\' ? 1 : 0, '\\') += letter;
    mark('"');
  }

  template <class T>
  void setting(T number) {
    char text[48];
    if constexpr (std::is_floating_point_v<T>)
      std::snprintf(text, sizeof text, "%.21Lg ", static_cast<long double>(number));
    else
      std::snprintf(text, sizeof text, "%lld ", static_cast<long long>(number));
    structure += text;
    has_floating_setting |= std::is_floating_point_v<T>;
  }
};

template <class... Trees>
flat flatten(const Trees &...trees) {
  flat result;
  // Nothing is written, and so a struct needs only one members().
  (walk(const_cast<Trees &>(trees), result), ...);
  if (!result.structure.empty())
    result.structure.pop_back();
  return result;
}

struct filler {
  tensors::const_iterator next;

  void mark(char) {}
  void tensor(Tensor &leaf) { leaf = *next++; }
  template <class T>
  void setting(const T &) {}
};

/// A tree like `model`, with these tensors.
template <class Tree>
Tree rebuild(Tree model, const tensors &leaves) {
  filler visitor{leaves.begin()};
  walk(model, visitor);
  return model;
}

/// Whether any part of a T is a tensor.
template <class T>
constexpr bool holds_tensors = std::is_same_v<T, Tensor> || has_members<T>;
template <template <class...> class Template, class... Ts>
constexpr bool holds_tensors<Template<Ts...>> =
    has_members<Template<Ts...>> ||
    ((is_tuple<Template<Ts...>> || is_list<Template<Ts...>> || is_a<Template<Ts...>, std::map> ||
      is_a<Template<Ts...>, std::optional>) &&
     (holds_tensors<std::decay_t<Ts>> || ...));
template <class T, std::size_t Size>
constexpr bool holds_tensors<std::array<T, Size>> = holds_tensors<T>;

} // namespace tensor_detail
} // namespace tensor_v1
} // namespace cotan
