#pragma once

// What the rest of the engine knows of information from samples alone.

#include <functional>
#include <span>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/information/intervals.hpp>

namespace infolith::detail {

/// The information is between `first` and `second`, once `given` is known.
enum class Side { first, second, given };

inline constexpr Index least_sample_rows = 40;
inline constexpr Index most_sample_columns = 1000;
inline constexpr Index most_sample_classes = 256;

struct SampleColumn {
  std::span<const double> values;  ///< Finite.
  Side side = Side::first;
  bool is_class = false;  ///< Declared so. A column with few values may be found to be one.
};

/// Independent joint draws. It refers to the values.
struct SampleTable {
  Checks check;
  Index rows = 0;
  std::vector<SampleColumn> columns{};
  Eigen::ArrayXd weights{};  ///< One for each row, or none.

  /// Adds the first `rows` entries of each column.
  void add(const Columns& values, Side side, bool are_classes = false) {
    for (Index k = 0; k < values.cols(); ++k) {
      columns.push_back({{&values(0, k), to_size(rows)}, side, are_classes});
    }
  }

  [[nodiscard]] double weight(Index row) const { return weights.size() > 0 ? weights[row] : 1; }
};

/// A quick fit ranks candidates in a fifth of the time, and understates fine structure.
enum class Effort { quick, full };

struct SampleEstimate {
  double value = 0;  ///< It may be a little below 0.
  /// What each row adds to the error. Tables with the same rows and key can be compared by these.
  Eigen::ArrayXd errors{};
  double doubt = 0;  ///< The likely size of the fit's bias.
  bool poor_fit = false;

  [[nodiscard]] double standard_error() const { return std::sqrt(errors.square().sum()); }
};

/// How a fit runs. It uses only the executor's own threads, so it may be an item of a map.
struct FitPlan {
  Effort effort = Effort::full;
  std::uint64_t key = 0;
  Executor executor{};
  std::function<void()> after_step = [] {};  ///< It may throw.
};

[[nodiscard]] INFOLITH_ENGINE SampleEstimate estimate_from_samples(const SampleTable& table,
                                                                   const FitPlan& plan);

/// An estimate with a lower bound that holds with this confidence whatever the distribution.
[[nodiscard]] INFOLITH_ENGINE SampleInformation bounded_from_samples(const SampleTable& table,
                                                                     double confidence,
                                                                     const FitPlan& plan);

/// The density of one observed value of the second side, as a function of the first.
struct ConditionalFit {
  /// For values of the first side with a row each. It is called concurrently.
  std::function<Eigen::ArrayXd(const Columns&)> log_densities;
  bool poor_fit = false;
  bool outside = false;  ///< No row comes near the observed value.
};

/// The table's columns of the first side come first, and it has no given ones.
[[nodiscard]] INFOLITH_ENGINE ConditionalFit fit_conditional(const SampleTable& table,
                                                             std::span<const double> observed,
                                                             const FitPlan& plan);

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/samples/samples.ipp>
#endif
