#pragma once

// The types that a file may hold, and their names in it. A name fixes the bytes of a value, and is
// the same under every compiler.

#include <climits>
#include <string>
#include <string_view>

#include <infolith/core/bytes.hpp>
#include <infolith/core/errors.hpp>

namespace infolith::detail {

template <class T>
struct StoredType {};

template <class T>
concept Storable = Travels<T> && requires {
  StoredType<T>::name();
};

/// As in "tuple<int32,float64>".
[[nodiscard]] inline std::string compound_name(std::string name,
                                               std::initializer_list<MessagePart> parts) {
  char before = '<';
  for (const MessagePart& part : parts) {
    part.append_to(name += std::exchange(before, ','));
  }
  return name += '>';
}

template <class T>
requires std::is_arithmetic_v<T>
struct StoredType<T> {
  [[nodiscard]] static std::string name() {
    if constexpr (std::same_as<T, bool>) {
      return "bool";
    } else if constexpr (std::same_as<T, char>) {  // it is signed on some machines only
      return "char";
    } else if constexpr (std::same_as<T, long double>) {
      return "longdouble";
    } else {
      std::string name = std::is_floating_point_v<T> ? "float"
                         : std::is_signed_v<T>       ? "int"
                                                     : "uint";
      append_text(name, CHAR_BIT * sizeof(T));
      return name;
    }
  }
};

/// Compilers disagree on whether a plain enumeration is signed, so only its width counts.
template <class T>
requires std::is_enum_v<T>
struct StoredType<T> {
  [[nodiscard]] static std::string name() { return compound_name("enum", {CHAR_BIT * sizeof(T)}); }
};

template <>
struct StoredType<std::string> {
  [[nodiscard]] static std::string name() { return "string"; }
};

template <Packable T>
struct StoredType<T> {
  [[nodiscard]] static std::string name() { return "packed"; }
};

template <BareEigen T>
requires Storable<typename T::Scalar>
struct StoredType<T> {
  [[nodiscard]] static std::string name() {
    return compound_name("matrix", {StoredType<typename T::Scalar>::name(),
                                    extent(T::RowsAtCompileTime), extent(T::ColsAtCompileTime)});
  }

 private:
  [[nodiscard]] static std::string extent(int fixed) {
    return fixed == Eigen::Dynamic ? "any" : std::to_string(fixed);
  }
};

template <Storable T>
struct StoredType<std::vector<T>> {
  [[nodiscard]] static std::string name() {
    return compound_name("vector", {StoredType<T>::name()});
  }
};

template <Storable T, std::size_t size>
struct StoredType<std::array<T, size>> {
  [[nodiscard]] static std::string name() {
    return compound_name("array", {StoredType<T>::name(), size});
  }
};

template <Storable... Parts>
struct StoredType<std::tuple<Parts...>> {
  [[nodiscard]] static std::string name() {
    return compound_name("tuple", {StoredType<Parts>::name()...});
  }
};

template <Storable First, Storable Second>
struct StoredType<std::pair<First, Second>> : StoredType<std::tuple<First, Second>> {};

/// Whether T can be saved; if not, a compile error says what can.
template <class T>
consteval bool checked_storable() {
  static_assert(Storable<T>,
                "infolith: a saved type must be a number, an enumeration, a string, an Eigen type, "
                "Packable, or a std::vector, array, pair or tuple of those");
  return Storable<T>;
}

/// A value of one of the user's types, in a form that the engine can keep.
struct StoredValue {
  std::string type{};
  Bytes bytes{};

  template <Storable T>
  [[nodiscard]] static StoredValue of(const T& value) {
    return {StoredType<T>::name(), detail::to_bytes(value)};
  }

  [[nodiscard]] auto tied() const { return std::tie(type, bytes); }

  template <Storable T>
  [[nodiscard]] bool is() const {
    return type == StoredType<T>::name();
  }

  /// `what` names the value in an error.
  template <Storable T>
  [[nodiscard]] T as(const Checks& check, std::string_view what) const {
    check.that(is<T>(), what, " was saved as ", type, ", but is read as ", StoredType<T>::name());
    ByteView rest = bytes;
    T value = Wire<T>::read(rest);
    check_well_formed(rest.empty());
    return value;
  }
};

}  // namespace infolith::detail
