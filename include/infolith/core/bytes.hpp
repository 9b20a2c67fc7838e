#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <infolith/core/types.hpp>

namespace infolith {

/// A user's type that can be saved, and travel between processes. Numbers, Eigen types, strings,
/// and vectors, arrays and tuples of those need no such members.
template <class T>
concept Packable = requires(const T& value, std::span<const std::byte> bytes) {
  { value.pack() } -> std::same_as<std::vector<std::byte>>;
  { T::unpack(bytes) } -> std::same_as<T>;
};

namespace detail {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

/// How values of T are appended to bytes (`write`) and taken off their front (`read`). Saved files
/// hold these bytes, so they must never change: docs/reference/format.md describes them.
template <class T>
struct Wire;

template <class T>
concept Travels = requires(ByteView& bytes) {
  Wire<T>::read(bytes);
};

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_malformed() {
  throw std::invalid_argument("infolith: the saved bytes are malformed");
}

/// Bytes may come from a file, so no reader trusts a size that they state.
inline void check_well_formed(bool holds) {
  if (!holds) [[unlikely]] {
    throw_malformed();
  }
}

inline void write_raw(Bytes& bytes, const void* source, std::size_t size) {
  if (size > 0) {
    const std::size_t end = bytes.size();
    bytes.resize(end + size);
    std::memcpy(&bytes[end], source, size);
  }
}

inline void read_raw(ByteView& bytes, void* target, std::size_t size) {
  check_well_formed(size <= bytes.size());
  if (size > 0) {
    std::memcpy(target, bytes.data(), size);
    bytes = bytes.subspan(size);
  }
}

/// Numbers are written with their least significant byte first.
inline constexpr bool is_little_endian = std::endian::native == std::endian::little;

template <class T>
requires Arithmetic<T> || std::is_enum_v<T>
struct Wire<T> {
  static void write(Bytes& bytes, T value) {
    write_raw(bytes, &value, sizeof value);
    if constexpr (!is_little_endian) {
      std::reverse(bytes.end() - sizeof value, bytes.end());
    }
  }
  static T read(ByteView& bytes) {
    std::array<std::byte, sizeof(T)> own{};
    read_raw(bytes, own.data(), own.size());
    if constexpr (!is_little_endian) {
      std::reverse(own.begin(), own.end());
    }
    return std::bit_cast<T>(own);
  }
};

template <>
struct Wire<bool> {
  static void write(Bytes& bytes, bool value) { Wire<std::uint8_t>::write(bytes, value ? 1 : 0); }
  static bool read(ByteView& bytes) { return Wire<std::uint8_t>::read(bytes) != 0; }
};

/// Its layout differs between machines, so it goes as a power of 2 and a fraction. Three doubles
/// sum to the fraction, which is enough for the 113 bits of the widest layout.
template <>
struct Wire<long double> {
  static void write(Bytes& bytes, long double value) {
    int exponent = 0;
    long double rest = std::isfinite(value) ? std::frexp(value, &exponent) : value;
    Wire<std::int32_t>::write(bytes, exponent);
    for (int k = 0; k < 3; ++k) {
      const auto part = static_cast<double>(rest);
      Wire<double>::write(bytes, part);
      rest = std::isfinite(part) ? rest - part : 0;
    }
  }
  static long double read(ByteView& bytes) {
    const int exponent = Wire<std::int32_t>::read(bytes);
    const long double first = Wire<double>::read(bytes);
    const long double second = Wire<double>::read(bytes);
    return std::ldexp(std::copysign(first + second + Wire<double>::read(bytes), first), exponent);
  }
};

/// Whether an array of T has the same bytes in memory as on the wire. A scalar with no Wire of its
/// own, such as a complex number, travels between processes as it lies in memory.
template <class T>
inline constexpr bool is_copied_whole =
    !Travels<T> || ((Arithmetic<T> || std::is_enum_v<T>)&&is_little_endian &&
                    !std::same_as<T, bool> && !std::same_as<T, long double>);

inline void write_size(Bytes& bytes, std::size_t size) { Wire<std::uint64_t>::write(bytes, size); }

/// The number of the items that follow. Each takes a byte at least.
[[nodiscard]] inline std::size_t read_size(ByteView& bytes) {
  const std::uint64_t size = Wire<std::uint64_t>::read(bytes);
  check_well_formed(size <= bytes.size());
  return static_cast<std::size_t>(size);
}

template <class T>
concept BareEigen = EigenPlain<T> && !Packable<T>;

/// Column by column, whatever the storage order.
template <BareEigen T>
struct Wire<T> {
  using Scalar = typename T::Scalar;
  static constexpr bool whole =
      is_copied_whole<Scalar> && (!T::IsRowMajor || T::IsVectorAtCompileTime || !Travels<Scalar>);

  static void write(Bytes& bytes, const T& value) {
    Wire<std::int64_t>::write(bytes, value.rows());
    Wire<std::int64_t>::write(bytes, value.cols());
    if constexpr (whole) {
      write_raw(bytes, value.data(), to_size(value.size()) * sizeof(Scalar));
    } else {
      for (Index k = 0; k < value.size(); ++k) {
        Wire<Scalar>::write(bytes, value(k % value.rows(), k / value.rows()));
      }
    }
  }
  static T read(ByteView& bytes) {
    const Index rows = read_extent(bytes, T::RowsAtCompileTime, T::MaxRowsAtCompileTime);
    const Index columns = read_extent(bytes, T::ColsAtCompileTime, T::MaxColsAtCompileTime);
    check_well_formed(rows == 0 || columns <= std::ssize(bytes) / rows);
    T value;
    value.resize(rows, columns);
    if constexpr (whole) {
      read_raw(bytes, value.data(), to_size(value.size()) * sizeof(Scalar));
    } else {
      for (Index k = 0; k < value.size(); ++k) {
        value(k % rows, k / rows) = Wire<Scalar>::read(bytes);
      }
    }
    return value;
  }

 private:
  static Index read_extent(ByteView& bytes, Index fixed, Index most) {
    const std::int64_t extent = Wire<std::int64_t>::read(bytes);
    check_well_formed(extent >= 0 && (fixed == Eigen::Dynamic || extent == fixed) &&
                      extent <=
                          (most == Eigen::Dynamic ? std::numeric_limits<Index>::max() : most));
    return static_cast<Index>(extent);
  }
};

template <Travels T>
struct Wire<std::vector<T>> {
  static void write(Bytes& bytes, const std::vector<T>& values) {
    write_size(bytes, values.size());
    if constexpr (is_copied_whole<T>) {
      write_raw(bytes, values.data(), values.size() * sizeof(T));
    } else {
      for (const auto& value : values) {
        Wire<T>::write(bytes, value);
      }
    }
  }
  static std::vector<T> read(ByteView& bytes) {
    const std::size_t size = read_size(bytes);
    std::vector<T> values;
    if constexpr (is_copied_whole<T>) {
      values.resize(size);
      read_raw(bytes, values.data(), size * sizeof(T));
    } else {
      values.reserve(std::min(size, bytes.size() / sizeof(T)));
      while (values.size() < size) {
        values.push_back(Wire<T>::read(bytes));
      }
    }
    return values;
  }
};

template <>
struct Wire<std::string> {
  static void write(Bytes& bytes, const std::string& text) {
    write_size(bytes, text.size());
    write_raw(bytes, text.data(), text.size());
  }
  static std::string read(ByteView& bytes) {
    std::string text(read_size(bytes), ' ');
    read_raw(bytes, text.data(), text.size());
    return text;
  }
};

/// What a tuple or an array may hold: no reference, and nothing const.
template <class T>
concept TravellingPart = std::same_as<T, std::remove_cvref_t<T>> && Travels<T>;

template <class Tuple, class... Parts>
struct TupleWire {
  static void write(Bytes& bytes, const Tuple& value) {
    std::apply([&](const Parts&... parts) { (Wire<Parts>::write(bytes, parts), ...); }, value);
  }
  static Tuple read(ByteView& bytes) {
    return Tuple{Wire<Parts>::read(bytes)...};  // braces evaluate from left to right
  }
};

template <TravellingPart First, TravellingPart... Rest>
struct Wire<std::tuple<First, Rest...>> : TupleWire<std::tuple<First, Rest...>, First, Rest...> {};

template <TravellingPart First, TravellingPart Second>
struct Wire<std::pair<First, Second>> : TupleWire<std::pair<First, Second>, First, Second> {};

template <TravellingPart T, std::size_t size>
requires(size > 0) struct Wire<std::array<T, size>> {
  static void write(Bytes& bytes, const std::array<T, size>& values) {
    for (const T& value : values) {
      Wire<T>::write(bytes, value);
    }
  }
  static std::array<T, size> read(ByteView& bytes) {
    if constexpr (std::semiregular<T>) {  // a loop compiles faster than a long list
      std::array<T, size> values{};
      for (T& value : values) {
        value = Wire<T>::read(bytes);
      }
      return values;
    } else {
      return read_each(bytes, std::make_index_sequence<size>{});
    }
  }

 private:
  template <std::size_t... k>
  static std::array<T, size> read_each(ByteView& bytes, std::index_sequence<k...> /*places*/) {
    return {(static_cast<void>(k), Wire<T>::read(bytes))...};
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

template <Travels... T>
void write_values(Bytes& bytes, const T&... values) {
  (Wire<T>::write(bytes, values), ...);
}

template <Travels... T>
void read_values(ByteView& bytes, T&... values) {
  ((values = Wire<T>::read(bytes)), ...);
}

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
