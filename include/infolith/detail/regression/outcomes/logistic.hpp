#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/detail/regression/outcomes/outcome.hpp>

namespace infolith::detail::regression {

/// Yes or no, or the share of a row's trials that said yes. η is the log odds.
class Logistic final : public Outcome {
 public:
  Logistic(const Checks& check, Vector y, const Vector& weights, const Vector& offsets)
      : y_(std::move(y)), offsets_(checked_offsets(check, offsets, y_.size())) {
    for (Index row = 0; row < y_.size(); ++row) {
      check.that(y_(row) >= 0 && y_(row) <= 1, "y must be 0 or 1, or a share between, but is ",
                 y_(row), " in row ", row, "; more classes need multinomial_regression");
    }
    const double share = dot(y_, weights) / weights.sum();
    check.that(share > 0 && dot(Vector(1 - y_.array()), weights) > 0,
               "y must hold both classes, but is always ", share);
    entropies_ = filled_vector(
        y_.size(), [&](Index row) { return entropy_term(y_(row)) + entropy_term(1 - y_(row)); });
  }

  [[nodiscard]] Slope slope(const Vector& predictors, const Vector& weights) const override {
    const Eigen::ArrayXd odds = predictors + offsets_;
    const Eigen::ArrayXd lesser = exp_or_zero(-odds.abs());
    const Eigen::ArrayXd logs = (1 + lesser).log();
    Slope slope{dot(entropies_, weights), Vector(y_.size()), Vector(y_.size())};
    for (Index row = 0; row < y_.size(); ++row) {
      const double likelier = 1 / (1 + lesser(row));
      const double other = lesser(row) * likelier;
      const double surprise = odds(row) > 0 ? y_(row) - 1 : y_(row);
      slope.log_likelihood += weights(row) * (surprise * odds(row) - logs(row));
      slope.gradient(row) = weights(row) * (surprise + (odds(row) > 0 ? other : -other));
      slope.curvatures(row) = weights(row) * likelier * other;
    }
    return slope;
  }

  [[nodiscard]] double best_log_likelihood(const Vector& weights) const override {
    return -dot(entropies_, weights);
  }

  [[nodiscard]] Vector fold_keys() const override { return y_; }

  [[nodiscard]] double first_intercept(const Vector& weights) const override {
    const double yes = dot(y_, weights);
    return std::log((yes + 0.5) / (weights.sum() - yes + 0.5)) -
           dot(offsets_, weights) / weights.sum();
  }

 private:
  Vector y_;
  Vector offsets_;
  Vector entropies_;
};

}  // namespace infolith::detail::regression
