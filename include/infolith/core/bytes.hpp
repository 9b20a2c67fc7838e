#pragma once

#include <concepts>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include <infolith/core/types.hpp>

namespace infolith {

/// A user's type that can travel between processes. Numbers and Eigen types need no such members.
template <class T>
concept Packable = requires(const T& value, std::span<const std::byte> bytes) {
  { value.pack() } -> std::same_as<std::vector<std::byte>>;
  { T::unpack(bytes) } -> std::same_as<T>;
};

namespace detail {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

/// How values of T are appended to bytes (`write`) and taken off their front (`read`).
template <class T>
struct Wire;

template <class T>
concept Travels = requires(ByteView& bytes) {
  Wire<T>::read(bytes);
};

inline void write_raw(Bytes& bytes, const void* source, std::size_t size) {
  if (size > 0) {
    const std::size_t end = bytes.size();
    bytes.resize(end + size);
    std::memcpy(&bytes[end], source, size);
  }
}

inline void read_raw(ByteView& bytes, void* target, std::size_t size) {
  if (size > 0) {
    std::memcpy(target, bytes.data(), size);
    bytes = bytes.subspan(size);
  }
}

template <class T>
requires Arithmetic<T> || std::is_enum_v<T>
struct Wire<T> {
  static void write(Bytes& bytes, T value) { write_raw(bytes, &value, sizeof value); }
  static T read(ByteView& bytes) {
    T value{};
    read_raw(bytes, &value, sizeof value);
    return value;
  }
};

template <class T>
concept BareEigen = EigenPlain<T> && !Packable<T>;

template <BareEigen T>
struct Wire<T> {
  static void write(Bytes& bytes, const T& value) {
    Wire<Index>::write(bytes, value.rows());
    Wire<Index>::write(bytes, value.cols());
    write_raw(bytes, value.data(), to_size(value.size()) * sizeof(typename T::Scalar));
  }
  static T read(ByteView& bytes) {
    const Index rows = Wire<Index>::read(bytes);
    T value;
    value.resize(rows, Wire<Index>::read(bytes));
    read_raw(bytes, value.data(), to_size(value.size()) * sizeof(typename T::Scalar));
    return value;
  }
};

template <Travels T>
struct Wire<std::vector<T>> {
  static void write(Bytes& bytes, const std::vector<T>& values) {
    Wire<std::size_t>::write(bytes, values.size());
    for (const auto& value : values) {
      Wire<T>::write(bytes, value);
    }
  }
  static std::vector<T> read(ByteView& bytes) {
    const std::size_t size = Wire<std::size_t>::read(bytes);
    std::vector<T> values;
    values.reserve(size);
    while (values.size() < size) {
      values.push_back(Wire<T>::read(bytes));
    }
    return values;
  }
};

template <Travels T>
struct Wire<std::optional<T>> {
  static void write(Bytes& bytes, const std::optional<T>& value) {
    Wire<bool>::write(bytes, value.has_value());
    if (value) {
      Wire<T>::write(bytes, *value);
    }
  }
  static std::optional<T> read(ByteView& bytes) {
    return Wire<bool>::read(bytes) ? std::optional<T>(Wire<T>::read(bytes)) : std::nullopt;
  }
};

template <Packable T>
struct Wire<T> {
  static void write(Bytes& bytes, const T& value) { Wire<Bytes>::write(bytes, value.pack()); }
  static T read(ByteView& bytes) { return T::unpack(Wire<Bytes>::read(bytes)); }
};

template <class Tie>
struct TiedMembers {
  static constexpr bool travel = false;
};

template <class... Members>
struct TiedMembers<std::tuple<const Members&...>> {
  static constexpr bool travel = (Travels<Members> && ...);

  template <class Aggregate>
  static Aggregate read(ByteView& bytes) {
    return Aggregate{Wire<Members>::read(bytes)...};  // braces evaluate from left to right
  }
};

/// The library's own aggregates travel by listing all members in order:
/// `auto tied() const { return std::tie(a, b); }`.
template <class T>
concept Tied = TiedMembers<decltype(std::declval<const T&>().tied())>::travel && !Packable<T>;

template <Tied T>
struct Wire<T> {
  static void write(Bytes& bytes, const T& value) {
    std::apply([&]<class... M>(const M&... members) { (Wire<M>::write(bytes, members), ...); },
               value.tied());
  }
  static T read(ByteView& bytes) {
    return TiedMembers<decltype(std::declval<const T&>().tied())>::template read<T>(bytes);
  }
};

template <Travels T>
[[nodiscard]] Bytes to_bytes(const T& value) {
  Bytes bytes;
  Wire<T>::write(bytes, value);
  return bytes;
}

template <Travels T>
[[nodiscard]] T from_bytes(ByteView bytes) {
  return Wire<T>::read(bytes);
}

}  // namespace detail
}  // namespace infolith
