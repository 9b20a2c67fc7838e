#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/detail/regression/search/greedy.hpp>

namespace infolith::detail::regression {

[[nodiscard]] inline bool has_bounds(const RegressionOptions& options) {
  return options.non_negative || options.lower_bounds.size() + options.upper_bounds.size() > 0;
}

/// As given, or by default.
[[nodiscard]] inline Search search_of(const RegressionOptions& options) {
  return options.search.value_or(options.support_size ? Search::swaps : Search::greedy);
}

inline void check_options(const Checks& check, const RegressionOptions& options, Index columns) {
  check.at_least("support_size", options.support_size.value_or(0), 0);
  check.at_least("max_support_size", options.max_support_size.value_or(0), 0);
  check.positive("noise_variance", options.noise_variance.value_or(1));
  check.finite("threshold", options.threshold);
  check.at_least("folds", options.folds.value_or(2), 2);
  check.at_least("node_budget", options.node_budget.value_or(0), 0);
  if (const SparseMatrix* shape = options.prior_precision.shape()) {
    check.that(shape->cols() == columns, "prior_precision must be ", columns, " x ", columns,
               ", but is ", shape->rows(), " x ", shape->cols());
  }
  if (!options.groups.empty()) {
    check.size("groups", std::ssize(options.groups), columns);
  }
  for (const Index column : options.forced) {
    check.index("a forced column", column, columns);
  }
  for (const Index column : options.forbidden) {
    check.index("a forbidden column", column, columns);
  }
}

/// One call, checked.
struct Task {
  Checks check;
  const Data& data;
  const Space& space;
  const RegressionOptions& options;
  const Problem& problem;              ///< On all rows.
  std::optional<Vector> precisions{};  ///< As in `Scoring`, if the noise is known.
  /// What a difference in held-out error is worth, unless the errors are sums of squares.
  std::optional<double> nats_per_error{};
  double least_noise = 0;  ///< The variance that an outcome has by its nature, as a count does.

  [[nodiscard]] Tick ticker(std::string_view stage, Index total) const {
    return [this, stage, total](Index done) {
      report(options.executor, options.progress, {stage, done, total});
    };
  }

  /// The results of `work` for `count` indices. Where X is split, every process runs each of them.
  template <class Work>
  [[nodiscard]] auto map(std::string_view stage, Index count, const Work& work) const {
    if (!data.collective) {
      return options.executor.map(count, work, options.progress, stage);
    }
    return mapped(indices_of({0, count}), [&](Index index) {
      auto result = work(index);
      ticker(stage, count)(index + 1);
      return result;
    });
  }
};

/// How one penalty did at each size from 0.
struct Curve : TuningCurve {
  Matrix errors;   ///< Held-out mean squares by size and standardised response; empty for evidence.
  Index best = 0;  ///< The size that it would choose.
};

/// The sizes that may be chosen.
struct SizeRange {
  Index least = 0;
  Index most = 0;
};

/// Scores this close count as equal, and the smaller size or penalty wins.
inline constexpr double score_rounding = 1e-11;

/// The first size from `least` whose score is within `margin` of the lowest.
[[nodiscard]] inline Index first_near_lowest(const Vector& scores, Index least, double margin) {
  const double lowest = scores.tail(scores.size() - least).minCoeff();
  const auto near = [&](double score) { return score <= lowest + margin; };
  return std::min(std::find_if(scores.begin() + least, scores.end(), near) - scores.begin(),
                  scores.size() - 1);
}

[[nodiscard]] inline Index best_curve(const std::vector<Curve>& curves) {
  Index best = 0;
  for (Index index = 1; index < std::ssize(curves); ++index) {
    const Curve& curve = at(curves, index);
    const Curve& rival = at(curves, best);
    const double lead = rival.scores(rival.best) - curve.scores(curve.best);
    if (lead > score_rounding || (lead >= -score_rounding && curve.best < rival.best)) {
      best = index;
    }
  }
  return best;
}

/// How many columns the first `size` units of a path have, for each size up to `most`. A path that
/// ended early keeps its last model.
[[nodiscard]] inline Indices column_counts(const Space& space, const SupportFactor& path,
                                           Index most) {
  Indices counts{0};
  for (const Chunk place : space.places(path.units)) {
    counts.push_back(place.begin + place.size);
  }
  counts.resize(to_size(most + 1), path.factor.size());
  return counts;
}

/// The unit of each standardised response; 1 for a constant one.
[[nodiscard]] inline double response_unit(const Data& data, Index response) {
  return data.responses.spread(response) > 0 ? data.responses.spread(response) : 1.0;
}

/// An automatic size stops here unless `max_support_size` says otherwise.
inline constexpr Index default_size_limit = 512;

[[nodiscard]] inline SizeRange size_limits(const Task& task) {
  const Index forced = std::ssize(task.space.forced);
  if (task.data.responses.spread.maxCoeff() == 0) {
    return {forced, forced};
  }
  if (const std::optional<Index>& size = task.options.support_size) {
    return {std::min(*size, task.space.size()), std::min(*size, task.space.size())};
  }
  return {forced, std::min(task.options.max_support_size.value_or(forced + default_size_limit),
                           task.space.size())};
}

/// 1 / noise variance of each standardised response, for a variance in y².
[[nodiscard]] inline Vector precisions_for(const Task& task, double noise_variance) {
  Vector precisions(task.data.responses.spread.size());
  for (Index response = 0; response < precisions.size(); ++response) {
    const double unit = response_unit(task.data, response);
    precisions(response) = unit / noise_variance * unit;
    task.check.that(precisions(response) > 1e-200 && precisions(response) < 1e200,
                    "noise_variance, ", noise_variance, ", must be within a factor of 1e200 of ",
                    "the variance of y");
  }
  return precisions;
}

/// The penalty that equals the data's own precision for a typical column.
[[nodiscard]] inline double penalty_unit(const Problem& problem) {
  const Vector diagonal = entries_at(problem.gram.diagonal, problem.space.members);
  const auto count = static_cast<double>(std::max<Index>(diagonal.size(), 1));
  return std::exp(log_of_product(diagonal.data(), diagonal.size()) / count -
                  problem.log_typical_shape);
}

/// This share of it is no penalty to speak of.
inline constexpr double least_share = 1e-9;

/// Below about this share, a penalty is lost in rounding.
inline constexpr double finest_share = 3 * least_pivot;

/// From none to speak of up to far more than that.
[[nodiscard]] inline std::vector<double> penalty_grid(const Task& task) {
  const double unit = penalty_unit(task.problem);
  const std::vector<double> shares{least_share, 1e-5, 3e-4, 2e-3, 0.01, 0.03,
                                   0.1,         0.2,  0.4,  0.8,  1.6,  5};
  return mapped(shares, [&](double share) { return share * unit; });
}

}  // namespace infolith::detail::regression
