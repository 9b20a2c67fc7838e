#pragma once

// Simulated outcomes, and their log likelihoods as the textbooks write them.

#include "regression/oracle.hpp"

namespace infolith::test {

struct Outcomes : Simulated {
  Family family = Family::logistic;
  VectorXd event{};
  Columns strata{};

  /// Efron's rule for Cox's, by a direct sum over each risk set.
  [[nodiscard]] double log_likelihood(const VectorXd& predictors) const {
    double sum = 0;
    for (Index row = 0; row < y.size(); ++row) {
      const double own = predictors(row);
      if (family == Family::logistic) {
        sum += y(row) * own - std::log1p(std::exp(own));
      } else if (family == Family::poisson) {
        sum += y(row) * own - std::exp(own) - std::lgamma(y(row) + 1);
      } else if (event(row) == 1) {
        sum += own - std::log(at_risk(predictors, row));
      }
    }
    return sum;
  }

  [[nodiscard]] OutcomeFit fit(const auto& table, RegressionOptions options) const {
    options.strata = strata;
    if (family == Family::cox) {
      return cox_regression(table, y, event, options);
    }
    return family == Family::logistic ? OutcomeFit(logistic_regression(table, y, options))
                                      : OutcomeFit(poisson_regression(table, y, options));
  }

 private:
  [[nodiscard]] double at_risk(const VectorXd& predictors, Index row) const {
    double all = 0;
    double tied = 0;
    double ties = 0;
    double earlier = 0;
    for (Index other = 0; other < y.size(); ++other) {
      if (y(other) >= y(row) && detail::at(strata, other) == detail::at(strata, row)) {
        const double is_tied = y(other) == y(row) ? event(other) : 0;
        all += std::exp(predictors(other));
        tied += is_tied * std::exp(predictors(other));
        ties += is_tied;
        earlier += other < row ? is_tied : 0;
      }
    }
    return all - earlier / ties * tied;
  }
};

inline double poisson_count(double mean, Rng& rng) {
  double count = 0;
  while ((mean += std::log(rng.uniform())) > 0) {
    ++count;
  }
  return count;
}

/// The effects of `simulate` times `scale`. Survival times are rounded, so that many are tied.
inline Outcomes simulate(Family family, std::uint64_t seed, Index rows, Index columns, Index size,
                         double scale) {
  Outcomes data{simulate(seed, rows, columns, size, 0.3, 0), family};
  Rng rng{seed + 1000};
  data.event.resize(family == Family::cox ? rows : 0);
  for (Index row = 0; row < rows; ++row) {
    const double rate = std::exp(scale * data.y(row));
    if (family == Family::cox) {
      data.y(row) = std::ceil(-10 * std::log(rng.uniform()) / rate);
      data.event(row) = rng.uniform() < 0.75 ? 1 : 0;
      data.strata.push_back(7 * (row % 2));
    } else {
      data.y(row) = family == Family::poisson           ? poisson_count(2 * rate, rng)
                    : rng.uniform() < rate / (1 + rate) ? 1
                                                        : 0;
    }
  }
  return data;
}

}  // namespace infolith::test
