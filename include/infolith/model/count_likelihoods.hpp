#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

#include <infolith/model/model_likelihood.hpp>

namespace infolith {
namespace detail {

/// The probabilities of the outcomes `first`, `first` + 1, ...; the others are negligible.
struct OutcomeMasses {
  Index first = 0;
  std::vector<double> values;

  [[nodiscard]] auto tied() const { return std::tie(first, values); }

  /// Fills in a unimodal distribution on 0, ..., `last` from its mode outwards, given the
  /// `ratio(k)` of P(k + 1) to P(k).
  template <class Ratio>
  void fill_from_mode(Index mode, Index last, const Ratio& ratio) {
    constexpr double negligible = 1e-17;
    values.assign(1, 1.0);
    for (first = mode; first > 0 && values.back() > negligible; --first) {
      values.push_back(values.back() / ratio(static_cast<double>(first - 1)));
    }
    std::reverse(values.begin(), values.end());
    for (Index k = mode; k < last && values.back() > negligible; ++k) {
      values.push_back(values.back() * ratio(static_cast<double>(k)));
    }
    const double scale = 1 / std::reduce(values.begin(), values.end());
    for (double& value : values) {
      value *= scale;
    }
  }
};

/// A family over 0, 1, 2, ... that can list its probabilities. All of them lie below
/// `outcome_limit(prediction)`.
template <class Family, class Prediction>
concept CountFamily = requires(const Family& family, const Prediction& p, OutcomeMasses& masses) {
  family.masses(p, masses);
  family.outcome_limit(p);
};

/// `log_mass(y)` if y is one of 0, ..., `last`; NaN for a NaN; otherwise -infinity.
template <Arithmetic Outcome, class LogMass>
[[nodiscard]] double log_mass_of_count(Outcome outcome, double last, const LogMass& log_mass) {
  const auto y = static_cast<double>(outcome);
  if (y >= 0 && y <= last && y == std::floor(y)) {
    return log_mass(y);
  }
  return std::isnan(y) ? y : -infinity;
}

struct ProbabilityPredictions {
  static constexpr std::string_view requirement = "a probability in [0, 1]";
  [[nodiscard]] static bool admits(double p) { return p >= 0 && p <= 1; }
};

struct BernoulliFamily : ProbabilityPredictions {
  static constexpr std::string_view name = "bernoulli_likelihood";

  [[nodiscard]] static Index sample(double p, Rng& rng) { return rng.uniform() < p ? 1 : 0; }

  [[nodiscard]] static double log_density(Arithmetic auto y, double p) {
    return log_mass_of_count(y, 1, [p](double k) { return k == 1 ? std::log(p) : std::log1p(-p); });
  }

  [[nodiscard]] static Index outcome_limit(double /*p*/) { return 2; }

  static void masses(double p, OutcomeMasses& masses) {
    masses.first = 0;
    masses.values = {1 - p, p};
  }
};

struct BinomialFamily : ProbabilityPredictions {
  static constexpr std::string_view name = "binomial_likelihood";
  Index trials = 1;

  [[nodiscard]] Index sample(double p, Rng& rng) const {
    return boost::random::binomial_distribution<Index>{trials, p}(rng);
  }

  [[nodiscard]] double log_density(Arithmetic auto y, double p) const {
    const auto n = static_cast<double>(trials);
    return log_mass_of_count(y, n, [&](double k) {
      return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1) + times_log(k, p) +
             times_log_complement(n - k, p);
    });
  }

  [[nodiscard]] Index outcome_limit(double /*p*/) const { return trials + 1; }

  void masses(double p, OutcomeMasses& masses) const {
    const auto n = static_cast<double>(trials);
    const double odds = p / (1 - p);
    masses.fill_from_mode(std::min(trials, static_cast<Index>((n + 1) * p)), trials,
                          [&](double k) { return odds * (n - k) / (k + 1); });
  }
};

struct PoissonFamily {
  static constexpr std::string_view name = "poisson_likelihood";
  static constexpr std::string_view requirement = "a rate in [0, 1e11]";

  // Beyond this, k log(rate) and log(k!) cancel with too few digits left.
  [[nodiscard]] static bool admits(double rate) { return rate >= 0 && rate <= 1e11; }

  [[nodiscard]] static Index sample(double rate, Rng& rng) {
    return rate == 0 ? 0 : boost::random::poisson_distribution<Index>{rate}(rng);
  }

  [[nodiscard]] static double log_density(Arithmetic auto y, double rate) {
    return log_mass_of_count(
        y, 0x1p62, [rate](double k) { return times_log(k, rate) - rate - log_gamma(k + 1); });
  }

  [[nodiscard]] static Index outcome_limit(double rate) {
    return static_cast<Index>(rate + 10 * std::sqrt(rate) + 30);
  }

  static void masses(double rate, OutcomeMasses& masses) {
    masses.fill_from_mode(static_cast<Index>(rate), outcome_limit(rate) - 1,
                          [rate](double k) { return rate / (k + 1); });
  }
};

struct CategoricalFamily {
  static constexpr std::string_view name = "categorical_likelihood";
  static constexpr std::string_view requirement = "a vector of probabilities that sum to 1";

  [[nodiscard]] static bool admits(const EigenPlain auto& p) {
    return (p.array() >= 0).all() && std::abs(p.sum() - 1) < 1e-6;
  }

  [[nodiscard]] static Index sample(const EigenPlain auto& p, Rng& rng) {
    const double level = rng.uniform() * p.sum();
    Index chosen = 0;
    double below = 0;
    for (Index k = 0; k < p.size() && below < level; below += p[k++]) {
      chosen = p[k] > 0 ? k : chosen;
    }
    return chosen;
  }

  [[nodiscard]] static double log_density(Arithmetic auto y, const EigenPlain auto& p) {
    return log_mass_of_count(y, static_cast<double>(p.size() - 1), [&](double k) {
      return std::log(p[static_cast<Index>(k)] / p.sum());
    });
  }

  [[nodiscard]] static Index outcome_limit(const EigenPlain auto& p) { return p.size(); }

  static void masses(const EigenPlain auto& p, OutcomeMasses& masses) {
    masses.first = 0;
    masses.values.resize(to_size(p.size()));
    Eigen::VectorXd::Map(masses.values.data(), p.size()) = p / p.sum();
  }
};

}  // namespace detail

/// The outcome is 1 with probability `model(x, action)`, and otherwise 0.
template <class Model>
[[nodiscard]] auto bernoulli_likelihood(Model model) {
  return detail::ModelLikelihood(std::move(model), detail::BernoulliFamily{});
}

/// The outcome counts the successes in `trials` trials, each of probability `model(x, action)`.
/// @throws std::invalid_argument unless 1 <= trials <= 1e11.
template <class Model>
[[nodiscard]] auto binomial_likelihood(Model model, Index trials) {
  const detail::Checks check{detail::BinomialFamily::name};
  check.at_least("trials", trials, 1);
  check.at_most("trials", trials, 100'000'000'000);
  return detail::ModelLikelihood(std::move(model), detail::BinomialFamily{{}, trials});
}

/// The outcome is a Poisson count with mean `model(x, action)`, which is at most 1e11.
template <class Model>
[[nodiscard]] auto poisson_likelihood(Model model) {
  return detail::ModelLikelihood(std::move(model), detail::PoissonFamily{});
}

/// The outcome is an index into the vector of probabilities `model(x, action)`.
template <class Model>
[[nodiscard]] auto categorical_likelihood(Model model) {
  return detail::ModelLikelihood(std::move(model), detail::CategoricalFamily{});
}

}  // namespace infolith
