#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>

#include <infolith/core/types.hpp>

namespace infolith {

/// Thrown by a long call whose progress callback returned false.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("infolith: cancelled by the progress callback") {}
};

namespace detail {

template <class Part>
void append_text(std::string& text, const Part& part) {
  if constexpr (std::is_same_v<Part, bool>) {
    text += part ? "true" : "false";
  } else if constexpr (Arithmetic<Part>) {
    std::array<char, 64> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), part).ptr;
    const std::string_view number(digits.data(), end);
    text += number.find("nan") != number.npos ? "NaN" : number;
  } else {
    text += part;
  }
}

/// A string or a number of a message. Hiding its type lets all checks share the code that spells
/// it.
class MessagePart {
 public:
  MessagePart(const char* text)
      : value_(text),
        append_([](std::string& all, const void* own) { all += static_cast<const char*>(own); }) {}
  template <class Part>
  MessagePart(const Part& part)
      : value_(&part), append_([](std::string& all, const void* own) {
          append_text(all, *static_cast<const Part*>(own));
        }) {}

  void append_to(std::string& text) const { append_(text, value_); }

 private:
  const void* value_;
  void (*append_)(std::string&, const void*);
};

/// Throws "infolith::function: ..." as an Error.
template <class Error>
[[noreturn, gnu::cold, gnu::noinline]] void throw_as(std::string_view function,
                                                     std::initializer_list<MessagePart> parts) {
  std::string text = "infolith::";
  text.append(function).append(": ");
  for (const MessagePart& part : parts) {
    part.append_to(text);
  }
  throw Error(text);
}

/// Reports a caller's mistake as std::invalid_argument.
template <class... Parts>
[[noreturn]] void throw_misuse(std::string_view function, const Parts&... parts) {
  throw_as<std::invalid_argument>(function, {parts...});
}

/// The library's own complaint about a model, as opposed to any exception that the model throws.
class ModelFault : public std::domain_error {
 public:
  using std::domain_error::domain_error;
};

/// Reports a value that the user's model should not have produced as std::domain_error.
template <class... Parts>
[[noreturn]] void throw_model_fault(std::string_view function, const Parts&... parts) {
  throw_as<ModelFault>(function, {parts...});
}

/// Argument checks that name the public function they guard.
class Checks {
 public:
  constexpr explicit Checks(std::string_view function) : function_(function) {}

  [[nodiscard]] constexpr std::string_view function() const { return function_; }

  template <class... Parts>
  void that(bool holds, const Parts&... parts) const {
    if (!holds) [[unlikely]] {
      throw_as<std::invalid_argument>(function_, {parts...});
    }
  }

  void finite(std::string_view name, double value) const {
    that(std::isfinite(value), name, " must be finite, but is ", value);
  }

  void positive(std::string_view name, double value) const {
    that(value > 0 && value < infinity, name, " must be positive and finite, but is ", value);
  }

  void non_negative(std::string_view name, double value) const {
    that(value >= 0 && value < infinity, name, " must be finite and at least 0, but is ", value);
  }

  void open_unit(std::string_view name, double value) const {
    that(value > 0 && value < 1, name, " must lie strictly between 0 and 1, but is ", value);
  }

  void at_least(std::string_view name, Index value, Index least) const {
    that(value >= least, name, " must be at least ", least, ", but is ", value);
  }

  void at_most(std::string_view name, Index value, Index most) const {
    that(value <= most, name, " must be at most ", most, ", but is ", value);
  }

  void size(std::string_view name, Index actual, Index expected) const {
    that(actual == expected, name, " must have ", expected, " entries, but has ", actual);
  }

  void index(std::string_view name, Index value, Index count) const {
    that(value >= 0 && value < count, name, " must lie in [0, ", count, "), but is ", value);
  }

  template <class Derived>
  void vector_shape(std::string_view name, const Eigen::EigenBase<Derived>& values) const {
    that(values.rows() <= 1 || values.cols() <= 1, name, " must be a vector, but is ",
         values.rows(), " x ", values.cols());
  }

  /// Names the first entry that is NaN or infinite.
  template <class Derived>
  void all_finite(std::string_view name, const Eigen::DenseBase<Derived>& values) const {
    if (std::isfinite(static_cast<double>(values.sum()))) {  // unlike allFinite(), it is vectorised
      return;
    }
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index column = 0; column < values.cols(); ++column) {
        const auto value = static_cast<double>(values(row, column));
        if constexpr (Derived::IsVectorAtCompileTime) {
          that(std::isfinite(value), name, " must be finite, but is ", value, " in row ",
               row + column);
        } else {
          that(std::isfinite(value), name, " must be finite, but is ", value, " in row ", row,
               ", column ", column);
        }
      }
    }
  }

  /// Weights are finite, at least 0, and not all 0.
  template <class Derived>
  void weights(std::string_view name, const Eigen::DenseBase<Derived>& values) const {
    all_finite(name, values);
    that(values.size() > 0, name, " must not be empty");
    for (Index row = 0; row < values.size(); ++row) {
      that(values(row) >= 0, name, " must be at least 0, but is ", values(row), " in row ", row);
    }
    that(values.maxCoeff() > 0, name, " must not all be 0");
  }

  /// A finite square matrix that is symmetric up to rounding.
  template <class Derived>
  void symmetric(std::string_view name, const Eigen::MatrixBase<Derived>& matrix) const {
    that(matrix.rows() == matrix.cols(), name, " must be square, but is ", matrix.rows(), " x ",
         matrix.cols());
    all_finite(name, matrix);
    const double rounding = std::sqrt(Eigen::NumTraits<typename Derived::Scalar>::epsilon());
    for (Index j = 0; j < matrix.cols(); ++j) {
      for (Index i = 0; i < j; ++i) {
        const double scale = std::sqrt(std::abs(matrix(i, i))) * std::sqrt(std::abs(matrix(j, j)));
        that(std::abs(matrix(i, j) - matrix(j, i)) <= rounding * scale, name,
             " must be symmetric, but has ", matrix(i, j), " at (", i, ", ", j, ") and ",
             matrix(j, i), " at (", j, ", ", i, ")");
      }
    }
  }

 private:
  std::string_view function_;
};

}  // namespace detail
}  // namespace infolith
