#pragma once

// The loops that call the user's likelihood, and in which it is inlined.

#include <cmath>
#include <memory>
#include <span>

#include <infolith/detail/problem/simulator_channel.hpp>
#include <infolith/model/censored_likelihood.hpp>

namespace infolith::detail {

/// Presents a likelihood without predictions as a family whose prediction is the latent itself.
template <class L, class Action>
struct LatentFamily {
  const L& likelihood;
  const Action& action;

  template <class Latent>
  [[nodiscard]] auto sample(const Latent& x, Rng& rng) const {
    return likelihood.sample(x, action, rng);
  }

  template <class Outcome, class Latent>
  [[nodiscard]] double log_density(const Outcome& y, const Latent& x) const {
    return likelihood.log_density(y, x, action);
  }
};

/// The two steps of a likelihood at one action. It refers to both.
template <class L, class X, class Action>
struct TwoSteps {
  using Prediction = X;
  using Family = LatentFamily<L, Action>;

  TwoSteps(const L& likelihood, const Action& action) : family{likelihood, action} {}

  Family family;
};

template <class L, class X, class Action>
requires PredictiveLikelihood<L, X, Action>
struct TwoSteps<L, X, Action> {
  using Prediction = std::remove_cvref_t<decltype(std::declval<const L&>().predict(
      std::declval<const X&>(), std::declval<const Action&>()))>;
  using Family = std::remove_cvref_t<decltype(std::declval<const L&>().family())>;

  TwoSteps(const L& model, const Action& taken)
      : likelihood(model), action(taken), family(model.family()) {}

  /// `visit(prediction)` for each latent of the run, from one batch if the model takes one.
  template <class Visit>
  void predict(const Store& latents, Chunk run, const Visit& visit) const {
    const std::vector<X>& all = items_of<X>(latents);
    if constexpr (requires(std::span<const X> batch) { likelihood.predict_batch(batch, action); }) {
      if (run.size > 0) {
        const std::span<const X> batch(&at(all, run.begin), to_size(run.size));
        for (auto&& prediction : likelihood.predict_batch(batch, action)) {
          visit(std::move(prediction));
        }
      }
    } else {
      for (Index k = run.begin; k < run.begin + run.size; ++k) {
        visit(likelihood.predict(at(all, k), action));
      }
    }
  }

  const L& likelihood;
  const Action& action;
  decltype(likelihood.family()) family;
};

/// Any likelihood. `Given` is the type of the outcomes that `log_densities` reads: an observation
/// keeps the caller's type, so that a count of 0.5 is impossible rather than 0.
template <class L, class X, class Action, class Given>
class TypedChannel final : public Channel {
  using Prediction = typename TwoSteps<L, X, Action>::Prediction;
  using Family = typename TwoSteps<L, X, Action>::Family;
  using Outcome = OutcomeOf<L, X, Action>;

  static constexpr bool predictive = PredictiveLikelihood<L, X, Action>;
  static constexpr OutcomeKind kind = is_additive<Family> ? OutcomeKind::additive
                                      : is_censored_normal<Family> && Arithmetic<Outcome>
                                          ? OutcomeKind::censored
                                      : std::same_as<Family, BernoulliFamily> ? OutcomeKind::binary
                                      : CountFamily<Family, Prediction>       ? OutcomeKind::counted
                                      : EnumerableLikelihood<L, X, Action>    ? OutcomeKind::listed
                                                                           : OutcomeKind::general;

 public:
  TypedChannel(const Checks& check, const L& likelihood, const Action& action)
      : Channel({check, kind, predictive, Arithmetic<Prediction>, HasCoordinates<Outcome>}),
        likelihood_(likelihood),
        action_(action),
        steps_(likelihood, action) {}

  [[nodiscard]] Stored predict(const Stored& latents, Chunk run) const override {
    if constexpr (predictive) {
      std::vector<Prediction> predictions;
      predictions.reserve(to_size(run.size));
      steps_.predict(*latents, run, [&](Prediction one) { predictions.push_back(std::move(one)); });
      return detail::store(std::move(predictions));
    } else {
      return Channel::predict(latents, run);
    }
  }

  [[nodiscard]] Outcomes simulate(const Store& predictions, IndexSpan sources,
                                  std::uint64_t key) const override {
    Eigen::ArrayXd own(std::ssize(sources));
    Stored values = store_each<Outcome>(own.size(), [&](Index k) {
      const Prediction& prediction = at(items_of<Prediction>(predictions), at(sources, k));
      Rng rng = Rng::stream(key, k);
      Outcome y = steps_.family.sample(prediction, rng);
      own[k] = steps_.family.log_density(std::as_const(y), prediction);
      return y;
    });
    return {std::move(values), std::move(own)};
  }

  void log_densities(const Store& outcomes, Index which, const Store& predictions, Chunk run,
                     double* __restrict logs) const override {
    const Given& y = at(items_of<Given>(outcomes), which);
    const auto first = items_of<Prediction>(predictions).begin() + run.begin;
    if constexpr (kind == OutcomeKind::binary && Arithmetic<Given>) {
      const double if_one = static_cast<double>(y) == 1 ? 1 : 0;
      const double if_zero = static_cast<double>(y) == 0 ? 1 : 0;
      for (Index k = 0; k < run.size; ++k) {
        logs[k] = if_zero + (if_one - if_zero) * first[k];
      }
      take_logs({logs, to_size(run.size)});
    } else {
      for (Index k = 0; k < run.size; ++k) {
        logs[k] = steps_.family.log_density(y, first[k]);
      }
    }
  }

  [[nodiscard]] Index outcome_limit([[maybe_unused]] const Store& predictions,
                                    [[maybe_unused]] Index which) const override {
    Index limit = 0;
    if constexpr (CountFamily<Family, Prediction>) {
      limit = steps_.family.outcome_limit(at(items_of<Prediction>(predictions), which));
    } else if constexpr (kind == OutcomeKind::listed) {
      for ([[maybe_unused]] const auto& y : likelihood_.outcomes(action_)) {
        ++limit;
      }
    }
    return limit;
  }

  void masses(const Store& predictions, Index which,
              [[maybe_unused]] OutcomeMasses& masses) const override {
    [[maybe_unused]] const Prediction& prediction = at(items_of<Prediction>(predictions), which);
    if constexpr (CountFamily<Family, Prediction>) {
      steps_.family.masses(prediction, masses);
    } else if constexpr (kind == OutcomeKind::listed) {
      masses.values.clear();
      for (const Outcome y : likelihood_.outcomes(action_)) {
        masses.values.push_back(std::exp(steps_.family.log_density(y, prediction)));
      }
    }
  }

  [[nodiscard]] CensoredNormals censored([[maybe_unused]] const Store& predictions) const override {
    CensoredNormals normals;
    if constexpr (kind == OutcomeKind::censored) {
      const auto& [uncensored, lower, upper] = steps_.family;
      using Normal = std::remove_cvref_t<decltype(uncensored)>;
      normals = {Columns(2, predictions.size()), normal_limit<Normal>(lower),
                 normal_limit<Normal>(upper)};
      Index k = 0;
      for (const Prediction& prediction : items_of<Prediction>(predictions)) {
        normals.moments(0, k) = normal_means<Normal>(prediction);
        normals.moments(1, k++) = normal_deviations(uncensored, prediction)[0];
      }
    }
    return normals;
  }

 private:
  const L& likelihood_;
  const Action& action_;
  TwoSteps<L, X, Action> steps_;
};

/// Writes one prediction of Gaussian noise as column `k` of `count`, in the form of `moments`.
template <class Family, class Prediction>
void write_moments(const Family& family, const Prediction& prediction, Index k, Index count,
                   Columns& moments) {
  constexpr Index parts = is_varying_gaussian<Family> ? 2 : 1;
  const auto& outputs_of_one = normal_means<Family>(prediction);
  const auto means = coordinates_of(outputs_of_one);
  const Index outputs = std::ssize(means);
  if (k == 0) {
    Checks{Family::name}.at_least("the length of a prediction", outputs, 1);
    moments.resize(parts * outputs, count);
  }
  if constexpr (!Arithmetic<std::remove_cvref_t<decltype(outputs_of_one)>>) {
    Checks{Family::name}.size("every prediction", outputs, moments.rows() / parts);
  }
  double* column = moments.data() + k * parts * outputs;
  std::copy(means.begin(), means.end(), column);
  if constexpr (is_varying_gaussian<Family>) {
    std::copy_n(family.deviations(prediction).data(), outputs, column + outputs);
  }
}

template <class L, class X, class Action>
class TypedGaussianChannel final : public GaussianChannel {
  using Steps = TwoSteps<L, X, Action>;

 public:
  TypedGaussianChannel(const Checks& check, const L& likelihood, const Action& action)
      : GaussianChannel(check, Arithmetic<OutcomeOf<L, X, Action>>), steps_(likelihood, action) {
    noise = constant_noise(steps_.family);
  }
  TypedGaussianChannel(const TypedGaussianChannel&) = delete;  // `noise` may point into it

  [[nodiscard]] Columns moments(const Store& latents, Chunk run) const override {
    Columns columns;
    Index k = 0;
    steps_.predict(latents, run, [&](const auto& prediction) {
      write_moments(steps_.family, prediction, k++, run.size, columns);
    });
    return columns;
  }

 private:
  Steps steps_;
};

template <class L, class X, class Action>
concept GaussianLikelihood = GaussianFamily<typename TwoSteps<L, X, Action>::Family>;

template <class L, class X, class Action>
inline constexpr bool has_lognormal_noise = is_lognormal<typename TwoSteps<L, X, Action>::Family>;

/// The channel of a likelihood. It refers to the likelihood and to the action.
template <class L, class X, class Action, class Given = OutcomeOf<L, X, Action>>
using ChannelOf = std::conditional_t<
    is_simulator<L>, TypedSimulatorChannel<L, X, Action>,
    std::conditional_t<GaussianLikelihood<L, X, Action>, TypedGaussianChannel<L, X, Action>,
                       TypedChannel<L, X, Action, Given>>>;

/// The channels at the actions of a random-access list. They refer to the likelihood and the list.
template <class X, class L, class List>
[[nodiscard]] ActionChannels channels_of(const Checks& check, const L& likelihood,
                                         const List& actions) {
  return {std::ssize(actions),
          [check, &likelihood, &actions](Index k) -> SharedChannel {
            return std::make_shared<ChannelOf<L, X, typename List::value_type>>(check, likelihood,
                                                                                at(actions, k));
          },
          [&actions](Index k) {
            return spelled("; this is the action at index ", k) +
                   spelled(", action ", at(actions, k));
          }};
}

}  // namespace infolith::detail
