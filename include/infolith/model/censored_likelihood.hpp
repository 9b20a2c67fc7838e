#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include <infolith/detail/model/log_functions.hpp>
#include <infolith/detail/model/normal_families.hpp>
#include <infolith/model/additive_likelihood.hpp>

namespace infolith {
namespace detail {

/// Independent outputs of the family `Uncensored`, each of which stops at two limits.
template <class Uncensored>
struct CensoredFamily {
  static constexpr std::string_view name = "censored_likelihood";

  const Uncensored& uncensored;
  double lower;
  double upper;

  template <class Prediction>
  [[nodiscard]] auto sample(const Prediction& prediction, Rng& rng) const {
    return each_output(uncensored.sample(prediction, rng),
                       [&](double y) { return std::clamp(y, lower, upper); });
  }

  /// At or beyond a limit, it is the log probability of that whole tail.
  template <class Outcome, class Prediction>
  [[nodiscard]] double log_density(const Outcome& y, const Prediction& prediction) const {
    const auto outcome = outcome_column(name, y, as_column(mean_in(prediction)).size());
    double sum = 0;
    if constexpr (GaussianFamily<Uncensored>) {
      const auto means = as_column(normal_means<Uncensored>(prediction));
      const auto deviations = normal_deviations(uncensored, prediction);
      for (Index k = 0; k < means.size(); ++k) {
        sum += normal_term(outcome[k], means[k], deviations[k]);
      }
    } else {
      for (Index k = 0; k < outcome.size(); ++k) {
        sum += additive_term(outcome[k], as_column(prediction)[k]);
      }
    }
    return sum;
  }

 private:
  [[nodiscard]] double normal_term(double y, double mean, double deviation) const {
    const double place = normal_limit<Uncensored>(std::clamp(y, lower, upper));
    const double z = (place - mean) / deviation;
    if (y <= lower || y >= upper) {
      return log_normal_cdf(y <= lower ? z : -z);
    }
    const double log_slope = is_lognormal<Uncensored> && y > 0 ? -place : 0;
    return log_slope - 0.5 * (z * z + log_two_pi) - std::log(deviation);
  }

  [[nodiscard]] double additive_term(double y, double mean) const {
    if (y > lower && y < upper) {
      return uncensored.log_density(y, mean);
    }
    const double z = (std::clamp(y, lower, upper) - mean) / uncensored.scale();
    const double below = uncensored.unscaled().cumulative(z);
    return y <= lower ? std::log(below) : std::log1p(-below);
  }
};

template <class Family>
inline constexpr bool is_censored_normal = false;

template <GaussianFamily Uncensored>
inline constexpr bool is_censored_normal<CensoredFamily<Uncensored>> = true;

/// It keeps the predictions and the state of `Base`.
template <class Base>
class Censored : private Base {
  using Uncensored = std::remove_cvref_t<decltype(std::declval<const Base&>().family())>;

 public:
  Censored(Base likelihood, double lower, double upper)
      : Base(std::move(likelihood)), lower_(lower), upper_(upper) {}

  using Base::predict;
  using Base::predict_batch;

  [[nodiscard]] CensoredFamily<Uncensored> family() const {
    return {Base::family(), lower_, upper_};
  }

  template <class Latent, class Action>
  [[nodiscard]] auto sample(const Latent& x, const Action& action, Rng& rng) const {
    return family().sample(Base::predict(x, action), rng);
  }

  template <class Outcome, class Latent, class Action>
  [[nodiscard]] double log_density(const Outcome& y, const Latent& x, const Action& action) const {
    return family().log_density(y, Base::predict(x, action));
  }

  template <class Action, class Outcome>
  void advance(const Action& action, const Outcome& y) requires(Advances<Base, Action, Outcome>) {
    Base::advance(action, y);
  }

  [[nodiscard]] decltype(auto) state() const
      requires(requires(const Base& base) { base.state(); }) {
    return Base::state();
  }

 private:
  double lower_;
  double upper_;
};

}  // namespace detail

/// A Gaussian, log-normal or additive likelihood whose instrument reads `lower` for any output
/// below that, and `upper` for any above. Either may be infinite. A reading at or beyond a limit
/// says only that the output was.
/// @throws std::invalid_argument unless lower < upper and the outputs are independent.
template <class L>
[[nodiscard]] auto censored_likelihood(L likelihood, double lower,
                                       double upper = detail::infinity) {
  static_assert(
      requires {
        requires detail::GaussianFamily<std::remove_cvref_t<decltype(likelihood.family())>> ||
            detail::is_additive<std::remove_cvref_t<decltype(likelihood.family())>>;
      },
      "infolith: censored_likelihood takes a Gaussian, log-normal or additive likelihood");
  using Family = std::remove_cvref_t<decltype(likelihood.family())>;
  const detail::Checks check{"censored_likelihood"};
  check.that(lower < upper, "lower must be below upper, but they are ", lower, " and ", upper);
  if constexpr (detail::GaussianFamily<Family>) {
    const detail::GaussianNoise* noise = detail::constant_noise(likelihood.family());
    check.that(noise == nullptr || noise->is_independent(),
               "the outputs must be independent, but the noise's covariance is not diagonal");
    check.that(!detail::is_lognormal<Family> || upper > 0,
               "upper must be positive for log-normal noise, but is ", upper);
  }
  return detail::Censored<L>(std::move(likelihood), lower, upper);
}

}  // namespace infolith
