// How the arguments of a launch reach its kernel. Nothing here is for users.
#pragma once

#include <cotan/kernel/array.hpp>
#include <cotan/kernel/item.hpp>

namespace cotan {
inline namespace kernel_v1 {
namespace kernel_detail {

template <class... Ts>
struct list {};
struct unknown {};

/// The parameters of a kernel after its item, unless it is generic.
template <class Result, class First, class... Rest>
list<std::decay_t<Rest>...> parameters_of(Result (*)(First, Rest...), int);
template <class Result, class Class, class First, class... Rest>
list<std::decay_t<Rest>...> parameters_of(Result (Class::*)(First, Rest...) const, int);
template <class F>
auto parameters_of(const F &, long) -> decltype(parameters_of(&F::operator(), 0));
unknown parameters_of(...);

/// What the kernel is given for an argument of type Arg.
template <class Arg>
struct seen {
  using type = std::decay_t<Arg>;
  static constexpr bool is_array = false;
};
template <class T, int Rank>
struct seen<Array<T, Rank>> {
  using type = View<T, Rank>;
  static constexpr bool is_array = true;
};
template <class T, int Rank>
struct seen<const Array<T, Rank>> : seen<Array<T, Rank>> {
  using type = View<const T, Rank>;
};

/// What a packet holds for it. Numbers are converted by the host, which has all their types.
template <std::size_t Index, class Arg, class Parameter, bool = seen<Arg>::is_array>
struct field {
  using type = std::conditional_t<std::is_arithmetic_v<Arg> && (std::is_arithmetic_v<Parameter> ||
                                                                std::is_same_v<Parameter, half>),
                                  Parameter, std::decay_t<Arg>>;
  static_assert(std::is_trivially_copyable_v<type> && !std::is_pointer_v<type>,
                "cotan: a kernel takes arrays, numbers and plain structs. Copy what a pointer or a "
                "container holds to a cotan::Array.");

  explicit field(const Arg &argument) : value(static_cast<type>(argument)) {}
  const type &get(void *const *) const { return value; }

  type value;
};

template <std::size_t Index, class Arg, class Parameter>
struct field<Index, Arg, Parameter, true> {
  using type = typename seen<Arg>::type;

  explicit field(const Arg &argument) : extents(argument.extents()) {}
  type get(void *const *word) const {
    return {static_cast<typename type::element_type *>(*word), extents};
  }

  typename type::extents_type extents;
};

template <int Rank, class F, class Indices, class Parameters, class... Args>
struct packet;

template <int Rank, class F, std::size_t... Indices, class... Parameters, class... Args>
struct packet<Rank, F, std::index_sequence<Indices...>, list<Parameters...>, Args...> {
  static constexpr std::int64_t arrays = (0 + ... + seen<Args>::is_array);
  /// The compiler is told which function a pointer is, so that does not travel.
  using closure = std::conditional_t<std::is_pointer_v<F>, unknown, F>;

  struct fields : field<Indices, Args, Parameters>... {
    explicit fields(const Args &...args) : field<Indices, Args, Parameters>(args)... {}
  };

  packet([[maybe_unused]] Device device, const closure &callable, const Args &...args)
      : values(args...), callable(callable) {
    (place<Indices>(device, args), ...);
  }

  static closure closure_of([[maybe_unused]] F kernel) {
    if constexpr (std::is_pointer_v<F>)
      return {};
    else
      return kernel;
  }

  static constexpr std::size_t word_of(std::size_t index) {
    return (std::size_t{0} + ... + (Indices < index && seen<Args>::is_array));
  }

  template <std::size_t Index, class Arg>
  void place([[maybe_unused]] Device device, [[maybe_unused]] const Arg &argument) {
    if constexpr (seen<Arg>::is_array) {
      if (argument.device() != device)
        cotan_kernel_misuse("argument %ld of the kernel is on another device than the launch\n"
                            "  remedy: make an array there, and use copy_from",
                            Index + 1, 0);
      words[std::integral_constant<std::size_t, word_of(Index)>()] = access::word_of(argument);
    }
  }

  using id = std::int64_t;
  static void item([[maybe_unused]] void *function, const void *address, id global0, id global1,
                   id global2, id group0, id group1, id group2, id local0, id local1, id local2,
                   id extent0, id extent1, id extent2, id size0, id size1, id size2) {
    const packet &self = *static_cast<const packet *>(address);
    const auto it =
        access::make<Item<Rank>>(triple{global0, global1, global2}, triple{group0, group1, group2},
                                 triple{local0, local1, local2}, triple{extent0, extent1, extent2},
                                 triple{size0, size1, size2});
    const auto run = [&](const F &kernel) {
      kernel(it, static_cast<const field<Indices, Args, Parameters> &>(self.values)
                     .get(self.words + std::integral_constant<std::size_t, word_of(Indices)>())...);
    };
    if constexpr (std::is_pointer_v<F>)
      run(reinterpret_cast<F>(function));
    else
      run(self.callable);
  }

  void *words[arrays > 0 ? arrays : 1];
  fields values;
  closure callable;
};

template <int Rank, class F, class... Args>
struct packet_for {
  using declared = decltype(parameters_of(std::declval<F>(), 0));
  using type = packet<
      Rank, F, std::index_sequence_for<Args...>,
      std::conditional_t<std::is_same_v<declared, unknown>, list<std::decay_t<Args>...>, declared>,
      Args...>;
};

} // namespace kernel_detail
} // namespace kernel_v1
} // namespace cotan
