#pragma once

#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/numeric/values.hpp>
#include <infolith/detail/samples/samples.hpp>

namespace infolith {

struct SampleInformationOptions {
  double confidence = 0.95;   ///< Two-sided, so `lower` is too high in at most 2.5% of samples.
  Eigen::VectorXd weights{};  ///< One for each row, on any scale. By default all are equal.
  /// The columns of each matrix whose values name classes in no order. Columns with 12 values or
  /// fewer need not be listed.
  std::vector<Index> x_classes{};
  std::vector<Index> y_classes{};
  std::vector<Index> given_classes{};
  Executor executor{};
  ProgressCallback progress{};
};

namespace detail {

/// A matrix, or a list of numbers as one column.
template <class T>
concept SampleMatrix = EigenDense<T> || Values<T>;

/// The values as doubles, with a row for each draw.
template <SampleMatrix T>
[[nodiscard]] Columns sample_columns(const Checks& check, const char* name, const T& values) {
  Columns columns;
  if constexpr (EigenDense<T>) {
    columns = values.matrix().template cast<double>();
  } else {
    columns = as_vector(check, name, values);
  }
  check.that(columns.cols() > 0, name, " must have at least one column");
  check.all_finite(name, columns);
  return columns;
}

inline void add_checked(SampleTable& table, const char* name, const Columns& values, Side side,
                        const std::vector<Index>& classes) {
  table.check.that(values.rows() == table.rows, "row i of every matrix is one draw, but x has ",
                   table.rows, " rows and ", name, " has ", values.rows());
  const Index first = std::ssize(table.columns);
  table.add(values, side);
  for (const Index column : classes) {
    table.check.that(column >= 0 && column < values.cols(), name, "_classes holds ", column,
                     ", but ", name, " has ", values.cols(), " columns");
    at(table.columns, first + column).is_class = true;
  }
}

/// `given` has no columns if there is none.
[[nodiscard]] inline SampleInformation information_between(
    const Checks& check, const Columns& x, const Columns& y, const Columns& given,
    std::uint64_t key, const SampleInformationOptions& options) {
  check.open_unit("confidence", options.confidence);
  check.at_least("the number of rows", x.rows(), least_sample_rows);
  SampleTable table{check, x.rows()};
  add_checked(table, "x", x, Side::first, options.x_classes);
  add_checked(table, "y", y, Side::second, options.y_classes);
  add_checked(table, "given", given, Side::given, options.given_classes);
  if (options.weights.size() > 0) {
    check.size("weights", options.weights.size(), table.rows);
    check.weights("weights", options.weights);
    table.weights = options.weights / options.weights.maxCoeff();
  }
  // The number of fits is not known beforehand.
  constexpr Index usual_fits = 32;
  Index done = 0;
  const auto tell = [&](Index total) {
    report(options.executor, options.progress, {"fitting mixtures", done, total});
  };
  const SampleInformation result = bounded_from_samples(
      table, options.confidence, {.key = key, .executor = options.executor, .after_step = [&] {
                                    tell(std::max(++done + 1, usual_fits));
                                  }});
  tell(done);
  return result;
}

}  // namespace detail

/// The information, in nats, between two sets of variables, from independent draws alone. Row i of
/// `x` and of `y` is one draw; a column may hold real numbers, counts or classes.
/// @throws std::invalid_argument for a value that is not finite, unequal numbers of rows, fewer
/// than 40 rows or more than 1000 columns.
template <detail::SampleMatrix X, detail::SampleMatrix Y>
[[nodiscard]] INFOLITH_FRONT SampleInformation
sample_information(const X& x, const Y& y, Rng& rng, const SampleInformationOptions& options = {}) {
  const detail::Checks check{"sample_information"};
  const detail::Columns first = detail::sample_columns(check, "x", x);
  return detail::information_between(check, first, detail::sample_columns(check, "y", y),
                                     detail::Columns(first.rows(), 0), rng(),
                                     detail::for_this_file(options));
}

/// The information that is left between them once the variables in `given` are known.
template <detail::SampleMatrix X, detail::SampleMatrix Y, detail::SampleMatrix Given>
[[nodiscard]] INFOLITH_FRONT SampleInformation
sample_information(const X& x, const Y& y, const Given& given, Rng& rng,
                   const SampleInformationOptions& options = {}) {
  const detail::Checks check{"sample_information"};
  const detail::Columns first = detail::sample_columns(check, "x", x);
  const detail::Columns second = detail::sample_columns(check, "y", y);
  return detail::information_between(check, first, second,
                                     detail::sample_columns(check, "given", given), rng(),
                                     detail::for_this_file(options));
}

}  // namespace infolith
