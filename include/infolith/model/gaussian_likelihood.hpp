#pragma once

#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include <infolith/model/covariance.hpp>
#include <infolith/model/model_likelihood.hpp>

namespace infolith {
namespace detail {

/// Gaussian noise that does not depend on the prediction.
class GaussianNoise : public RealPredictions {
 public:
  static constexpr std::string_view name = "gaussian_likelihood";

  /// One standard deviation for any number of outputs.
  explicit GaussianNoise(double deviation) : GaussianNoise(Eigen::VectorXd{{deviation}}) {
    repeats_ = true;
  }

  explicit GaussianNoise(Eigen::VectorXd deviations)
      : deviations_(std::move(deviations)), precisions_(block()) {
    const Checks check{name};
    check.at_least("the number of standard deviations", deviations_.size(), 1);
    for (Index k = 0; k < block(); ++k) {
      const double deviation = deviations_[k];
      precisions_[k] = 1 / deviation;
      check.positive("the noise's standard deviation", deviation);
      log_scale_ += (std::log(deviation) + 0.5 * log_two_pi) / static_cast<double>(block());
    }
  }

  [[nodiscard]] static GaussianNoise correlated(const Covariance& covariance) {
    Columns factor = covariance_factor(Checks{name}, covariance.matrix);
    Eigen::VectorXd diagonal(factor.rows());
    for (Index k = 0; k < diagonal.size(); ++k) {
      diagonal[k] = factor(k, k);
    }
    GaussianNoise noise(std::move(diagonal));
    if (!is_diagonal(factor)) {
      noise.factor_ = std::move(factor);
    }
    return noise;
  }

  /// The noise of several independent measurements, stacked in one vector.
  [[nodiscard]] GaussianNoise repeated() const {
    GaussianNoise noise = *this;
    noise.repeats_ = true;
    return noise;
  }

  [[nodiscard]] double sample(double mean, Rng& rng) const {
    add_noise(&mean, 1, rng);
    return mean;
  }

  template <EigenPlain Vector>
  [[nodiscard]] Vector sample(Vector mean, Rng& rng) const {
    add_noise(mean.data(), mean.size(), rng);
    return mean;
  }

  void add_noise(double* outputs, Index length, Rng& rng) const {
    check_length(length);
    for (double* part = outputs; part < outputs + length; part += block()) {
      for (Index k = 0; k < block(); ++k) {
        const double draw = rng.normal();
        part[k] += deviations_[k] * draw;
        for (Index below = k + 1; below < factor_.rows(); ++below) {
          part[below] += factor_(below, k) * draw;
        }
      }
    }
  }

  template <class Outcome, class Prediction>
  [[nodiscard]] double log_density(const Outcome& y, const Prediction& prediction) const {
    const auto& mean = as_column(prediction);
    const auto outcome = outcome_column(name, y, mean.size());
    auto residual = mean;
    for (Index k = 0; k < mean.size(); ++k) {
      residual[k] -= outcome[k];
    }
    whiten(residual.data(), mean.size());
    const double* whitened = residual.data();
    return log_normaliser(mean.size()) -
           0.5 * std::inner_product(whitened, whitened + mean.size(), whitened, 0.0);
  }

  /// Rescales `count` differences of predictions, each of `length` outputs, in place, to units in
  /// which the noise is standard.
  void whiten(double* differences, Index length, Index count = 1) const {
    check_length(length);
    if (const double precision = common_precision(); precision > 0) {
      std::for_each(differences, differences + length * count,
                    [=](double& value) { value *= precision; });
      return;
    }
    for (double* part = differences; part < differences + length * count; part += block()) {
      if (factor_.size() > 0) {
        solve_lower(factor_, part);
      } else {
        std::transform(part, part + block(), precisions_.data(), part, std::multiplies{});
      }
    }
  }

  [[nodiscard]] bool is_independent() const { return factor_.size() == 0; }

  /// For independent outputs: one standard deviation for each, as a column.
  template <class Prediction>
  [[nodiscard]] auto deviations(const Prediction& prediction) const {
    auto result = as_column(prediction);
    check_length(result.size());
    for (Index k = 0; k < result.size(); ++k) {
      result[k] = deviations_[block() == 1 ? 0 : k % block()];
    }
    return result;
  }

  /// 1 / sd if all outputs are independent with one standard deviation, and otherwise 0.
  [[nodiscard]] double common_precision() const { return block() == 1 ? precisions_[0] : 0; }

  /// The log density of an outcome that equals its prediction.
  [[nodiscard]] double log_normaliser(Index length) const {
    check_length(length);
    return -log_scale_ * static_cast<double>(length);
  }

 private:
  [[nodiscard]] Index block() const { return deviations_.size(); }

  void check_length(Index length) const {
    Checks{name}.that(length == block() || (repeats_ && (block() == 1 || length % block() == 0)),
                      "the noise has ", block(), " outputs, but the prediction has ", length);
  }

  Eigen::VectorXd deviations_;
  Eigen::VectorXd precisions_;
  Columns factor_;        // the Cholesky factor; empty for independent outputs
  double log_scale_ = 0;  // the mean over outputs of log(sd sqrt(2 pi))
  bool repeats_ = false;
};

/// A prediction together with a column of standard deviations that does not follow from it.
template <class Mean>
struct NoisyPrediction {
  Mean mean;
  std::remove_cvref_t<decltype(as_column(std::declval<Mean>()))> deviations;

  [[nodiscard]] auto tied() const { return std::tie(mean, deviations); }
};

template <class Prediction>
[[nodiscard]] const Prediction& mean_in(const Prediction& prediction) {
  return prediction;
}

template <class Mean>
[[nodiscard]] const Mean& mean_in(const NoisyPrediction<Mean>& prediction) {
  return prediction.mean;
}

/// Independent Gaussian noise whose standard deviations are a function of the prediction, or of the
/// latent and the action.
template <class Deviation>
class VaryingGaussianNoise : public RealPredictions {
 public:
  static constexpr std::string_view name = GaussianNoise::name;

  explicit VaryingGaussianNoise(Deviation deviation) : deviation_(std::move(deviation)) {}

  template <class Mean, class Latent, class Action>
  requires std::invocable<const Deviation&, const Latent&, const Action&>
  [[nodiscard]] NoisyPrediction<Mean> with_noise_at(Mean mean, const Latent& x,
                                                    const Action& action) const {
    auto column = checked(for_outputs(deviation_(x, action), mean), mean);
    return {std::move(mean), std::move(column)};
  }

  /// One standard deviation for each output, as a column.
  template <class Prediction>
  [[nodiscard]] auto deviations(const Prediction& prediction) const {
    if constexpr (std::invocable<const Deviation&, const Prediction&>) {
      return checked(for_outputs(deviation_(prediction), prediction), prediction);
    } else {
      static_assert(std::invocable<const Deviation&, double>,
                    "infolith: the noise must be a standard deviation, a vector of them, a "
                    "Covariance, or a const callable that takes the prediction, or the latent and "
                    "the action");
      return checked(each_output(as_column(prediction), deviation_), prediction);
    }
  }

  template <class Mean>
  [[nodiscard]] const auto& deviations(const NoisyPrediction<Mean>& prediction) const {
    return prediction.deviations;
  }

  template <class Prediction>
  [[nodiscard]] auto sample(const Prediction& prediction, Rng& rng) const {
    const auto& scales = deviations(prediction);
    Index k = 0;
    return each_output(mean_in(prediction),
                       [&](double mean) { return mean + scales[k++] * rng.normal(); });
  }

  template <class Outcome, class Prediction>
  [[nodiscard]] double log_density(const Outcome& y, const Prediction& prediction) const {
    const auto& mean = as_column(mean_in(prediction));
    const auto& scales = deviations(prediction);
    const auto outcome = outcome_column(name, y, mean.size());
    return -0.5 * (outcome - mean).cwiseQuotient(scales).squaredNorm() -
           (scales.array().log() + 0.5 * log_two_pi).sum();
  }

 private:
  /// Noise in proportion to a prediction of 0 vanishes, and the outcome is then certain. A peak
  /// this narrow stands for that.
  static constexpr double least_deviation = 1e-300;

  /// What the user's function returned, as a column with an entry for each output.
  template <class Raw, class Mean>
  [[nodiscard]] static auto for_outputs(Raw raw, const Mean& mean) {
    auto column = as_column(mean);
    const auto given = as_prediction(name, std::move(raw));
    if constexpr (Arithmetic<decltype(given)>) {
      column.setConstant(given);
    } else {
      Checks{name}.size("the noise's standard deviation", given.size(), column.size());
      column = given;
    }
    return column;
  }

  template <class Column, class Mean>
  [[nodiscard]] static Column checked(Column scales, const Mean& mean) {
    for (Index k = 0; k < scales.size(); ++k) {
      if (!(scales[k] >= least_deviation && scales[k] < infinity)) [[unlikely]] {
        if (!(scales[k] >= 0 && scales[k] < infinity) ||
            (scales[k] == 0 && std::abs(as_column(mean)[k]) > least_deviation)) {
          throw_model_fault(name, "the noise's standard deviation must be positive and finite",
                            spelled(", but is ", scales), spelled(" at prediction ", mean));
        }
        scales[k] = least_deviation;
      }
    }
    return scales;
  }

  Deviation deviation_;
};

template <class Noise>
[[nodiscard]] auto gaussian_family(Noise noise) {
  if constexpr (Arithmetic<Noise>) {
    return GaussianNoise(static_cast<double>(noise));
  } else if constexpr (Values<Noise>) {
    const Checks check{GaussianNoise::name};
    return GaussianNoise(Eigen::VectorXd(
        as_vector(check, "the noise (a matrix belongs in infolith::Covariance)", noise)));
  } else if constexpr (std::same_as<Noise, Covariance>) {
    return GaussianNoise::correlated(noise);
  } else {
    return VaryingGaussianNoise<Noise>(std::move(noise));
  }
}

}  // namespace detail

/// The outcome is `model(x, action)`, a number or a vector, plus Gaussian noise. `noise` is a
/// standard deviation, a vector of one for each output, a `Covariance`, or a function that gives
/// standard deviations from the prediction, from each of its entries, or from `(x, action)`.
/// @throws std::invalid_argument unless the noise is positive (definite) and finite.
template <class Model, class Noise>
[[nodiscard]] auto gaussian_likelihood(Model model, Noise noise) {
  return detail::ModelLikelihood(std::move(model), detail::gaussian_family(std::move(noise)));
}

}  // namespace infolith
