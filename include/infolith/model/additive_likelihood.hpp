#pragma once

#include <cmath>
#include <utility>

#include <infolith/model/model_likelihood.hpp>

namespace infolith {
namespace detail {

/// `scale` times a continuous Boost.Math variate, added to each output independently.
template <class Distribution>
class AdditiveNoise : public RealPredictions {
 public:
  static constexpr std::string_view name = "additive_likelihood";

  AdditiveNoise(const Distribution& noise, double scale)
      : unscaled_(noise), scale_(scale), log_scale_(std::log(scale)) {
    Checks{name}.positive("scale", scale);
  }

  [[nodiscard]] double sample(double mean, Rng& rng) const {
    return mean + scale_ * unscaled_.sample(rng);
  }

  template <EigenPlain Vector>
  [[nodiscard]] Vector sample(Vector mean, Rng& rng) const {
    for (double& entry : mean) {
      entry = sample(entry, rng);
    }
    return mean;
  }

  template <class Outcome, class Prediction>
  [[nodiscard]] double log_density(const Outcome& y, const Prediction& prediction) const {
    const auto& mean = as_column(prediction);
    const auto outcome = outcome_column(name, y, mean.size());
    double sum = 0;
    for (Index k = 0; k < mean.size(); ++k) {
      sum += unscaled_.log_density((outcome[k] - mean[k]) / scale_) - log_scale_;
    }
    return sum;
  }

  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] const AdditiveNoise& repeated() const { return *this; }
  [[nodiscard]] const BoostPrior<Distribution>& unscaled() const { return unscaled_; }

 private:
  BoostPrior<Distribution> unscaled_;
  double scale_;
  double log_scale_;
};

template <class Family>
inline constexpr bool is_additive = false;

template <class Distribution>
inline constexpr bool is_additive<AdditiveNoise<Distribution>> = true;

}  // namespace detail

/// The outcome is `model(x, action)`, a number or a vector, plus `scale` times an independent draw
/// of `noise` for each output. The scale serves distributions that have none, such as Student's t.
/// @throws std::invalid_argument unless the scale is positive and finite.
template <class Model, detail::BoostDistribution Distribution>
[[nodiscard]] auto additive_likelihood(Model model, const Distribution& noise, double scale = 1) {
  static_assert(!detail::DiscreteFamily<Distribution>,
                "infolith: additive noise must be continuous; see poisson_likelihood and "
                "binomial_likelihood for counts");
  return detail::ModelLikelihood(std::move(model), detail::AdditiveNoise(noise, scale));
}

}  // namespace infolith
