#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/detail/regression/outcomes/outcome.hpp>

namespace infolith::detail::regression {

/// A count, whose mean is exp(η + offset). Its variance may be any multiple of the mean from 1 up.
class Poisson final : public Outcome {
 public:
  Poisson(const Checks& check, Vector y, const Vector& weights, const Vector& offsets)
      : y_(std::move(y)), offsets_(checked_offsets(check, offsets, y_.size())) {
    for (Index row = 0; row < y_.size(); ++row) {
      check.that(y_(row) >= 0 && y_(row) < 1e100,
                 "a count must be finite and not negative, but is ", y_(row), " in row ", row);
      check.that(std::abs(offsets_(row)) < 200,
                 "an offset is the logarithm of an exposure, but is ", offsets_(row), " in row ",
                 row);
      are_whole_ = are_whole_ && y_(row) == std::floor(y_(row));
    }
    check.that(dot(y_, weights) > 0, "y must have a count above 0");
    logs_ =
        filled_vector(y_.size(), [&](Index row) { return y_(row) > 0 ? std::log(y_(row)) : 0; });
  }

  [[nodiscard]] Slope slope(const Vector& predictors, const Vector& weights) const override {
    const Eigen::ArrayXd logs = (predictors + offsets_).cwiseMin(-exp_floor / 2);
    const Eigen::ArrayXd means = exp_or_zero(logs);
    Slope slope{0, Vector(y_.size()), Vector(y_.size())};
    for (Index row = 0; row < y_.size(); ++row) {
      slope.gradient(row) = weights(row) * (y_(row) - means(row));
      slope.curvatures(row) = weights(row) * means(row);
      slope.log_likelihood +=
          weights(row) * y_(row) * (logs(row) - logs_(row)) + slope.gradient(row);
    }
    return slope;
  }

  [[nodiscard]] double best_log_likelihood(const Vector& weights) const override {
    return dot(weights, filled_vector(y_.size(), [&](Index row) {
                 return y_(row) * (logs_(row) - 1) - std::lgamma(y_(row) + 1);
               }));
  }

  [[nodiscard]] Vector fold_keys() const override {
    return filled_vector(y_.size(), [&](Index row) { return std::log1p(y_(row)) - offsets_(row); });
  }

  [[nodiscard]] double first_intercept(const Vector& weights) const override {
    return std::log((dot(y_, weights) + 0.5) / dot(exp_or_zero(offsets_.array()), weights));
  }

  /// Values that are not whole are rates. A weight is then the exposure behind a single count.
  [[nodiscard]] double copies(double weight) const override { return are_whole_ ? weight : 1; }

  /// The greater of Pearson's estimate, and of the one that weighs each row by its mean. The second
  /// is how much the score of a useless column varies, if the variance grows faster than the mean.
  [[nodiscard]] std::optional<double> dispersion(const Slope& slope, const Vector& weights,
                                                 double free_rows) const override {
    double pearson = 0;
    double squares = 0;
    double rows = 0;
    double observations = 0;
    for (Index row = 0; row < y_.size(); ++row) {
      if (weights(row) > 0) {
        const double count = copies(weights(row));
        const double square = slope.gradient(row) * slope.gradient(row) / count;
        // One count where hardly any was expected says little about the others.
        pearson += square * count / std::max(slope.curvatures(row), 0.05 * count);
        squares += square;
        observations += count;
        ++rows;
      }
    }
    const double ratio = std::max(pearson / observations, squares / slope.curvatures.sum());
    return std::max(ratio * rows / free_rows, 1.0);
  }

 private:
  Vector y_;
  Vector offsets_;
  Vector logs_;
  bool are_whole_ = true;
};

}  // namespace infolith::detail::regression
