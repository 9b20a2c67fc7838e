#pragma once

// The posterior over supports by listing them all, to test the chains against.

#include "regression/oracle.hpp"

namespace infolith::test {

/// A column that a chain seldom tries can show a standard error of 0 at a probability this small.
inline constexpr double least_error = 0.002;

inline std::vector<Columns> subsets_of(Index count) {
  std::vector<Columns> subsets(1);
  for (Index item = 0; item < count; ++item) {
    for (Columns subset : std::vector(subsets)) {
      subset.push_back(item);
      subsets.push_back(subset);
    }
  }
  return subsets;
}

/// Beta-binomial, as the reference states it.
inline double log_prior_of(const Columns& units, Index free) {
  const auto size = static_cast<double>(units.size());
  return std::lgamma(1 + size) +
         std::lgamma(static_cast<double>(free + std::min(free, 8 + free / 4)) - size);
}

class Enumeration {
 public:
  explicit Enumeration(Index columns) : included_(VectorXd::Zero(columns)), means_(included_) {}

  void add(const Columns& support, double log_density, const VectorXd& coefficients = {}) {
    first_ = total_ == 0 ? log_density : first_;
    const double weight = std::exp(log_density - first_);
    total_ += weight;
    for (Index slot = 0; slot < std::ssize(support); ++slot) {
      included_(detail::at(support, slot)) += weight;
      means_(detail::at(support, slot)) +=
          coefficients.size() > 0 ? weight * coefficients(slot) : 0;
    }
  }

  [[nodiscard]] VectorXd means() const { return means_ / total_; }

  void check_probabilities(const SupportPosterior& found) const {
    CHECK(found.converged);
    for (Index column = 0; column < included_.size(); ++column) {
      CAPTURE(column);
      CHECK_THAT(
          found.inclusion_probabilities(column),
          WithinAbs(included_(column) / total_, 4 * found.standard_errors(column) + least_error));
    }
  }

 private:
  VectorXd included_;
  VectorXd means_;
  double first_ = 0;
  double total_ = 0;
};

}  // namespace infolith::test
