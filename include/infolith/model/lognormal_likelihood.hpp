#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <infolith/model/gaussian_likelihood.hpp>

namespace infolith {
namespace detail {

/// Gaussian noise on the logarithm of each output.
class LogNormalNoise {
 public:
  static constexpr std::string_view name = "lognormal_likelihood";
  static constexpr std::string_view requirement = "positive and finite";

  explicit LogNormalNoise(GaussianNoise of_logarithms) : noise_(std::move(of_logarithms)) {}

  template <class Prediction>
  [[nodiscard]] static bool admits(const Prediction& prediction) {
    const auto& column = as_column(prediction);
    return std::all_of(column.begin(), column.end(),
                       [](double f) { return f > 0 && f < infinity; });
  }

  template <class Prediction>
  [[nodiscard]] Prediction sample(const Prediction& median, Rng& rng) const {
    using Limits = std::numeric_limits<double>;
    return each_output(noise_.sample(logarithms(median), rng), [](double z) {
      return std::clamp(std::exp(z), Limits::denorm_min(), Limits::max());
    });
  }

  template <class Outcome, class Prediction>
  [[nodiscard]] double log_density(const Outcome& y, const Prediction& median) const {
    const auto outcome = outcome_column(name, y, as_column(median).size());
    if (!admits(outcome.eval())) {
      return -infinity;
    }
    const auto logs = logarithms(outcome.eval());
    return noise_.log_density(logs, logarithms(median)) - logs.sum();
  }

  template <class Outputs>
  [[nodiscard]] static Outputs logarithms(const Outputs& outputs) {
    return each_output(outputs, [](double value) { return std::log(value); });
  }

  [[nodiscard]] const GaussianNoise& of_logarithms() const { return noise_; }
  [[nodiscard]] LogNormalNoise repeated() const { return LogNormalNoise(noise_.repeated()); }

 private:
  GaussianNoise noise_;
};

}  // namespace detail

/// The outcome is `model(x, action)`, a positive number or vector, times the exponential of
/// Gaussian noise. `noise` is a standard deviation, a vector of one for each output, or a
/// `Covariance`, all of the logarithms: 0.1 is an error of about 10%.
/// @throws std::invalid_argument unless the noise is positive (definite) and finite.
template <class Model, class Noise>
[[nodiscard]] auto lognormal_likelihood(Model model, Noise noise) {
  auto family = detail::gaussian_family(std::move(noise));
  static_assert(std::same_as<decltype(family), detail::GaussianNoise>,
                "infolith: log-normal noise is a standard deviation, a vector of them or a "
                "Covariance");
  return detail::ModelLikelihood(std::move(model), detail::LogNormalNoise(std::move(family)));
}

}  // namespace infolith
