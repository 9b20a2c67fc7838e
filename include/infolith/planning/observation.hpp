#pragma once

#include <cmath>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <infolith/detail/problem/channel.hpp>
#include <infolith/model/count_likelihoods.hpp>
#include <infolith/model/gaussian_likelihood.hpp>

namespace infolith {

/// A likelihood for latents that carry sufficient statistics. `log_density` is then given the
/// statistics so far, and `absorb(y, x, action)` returns the latent with one more outcome in them.
template <class L, class Latent, class Action>
concept AbsorbingLikelihood = Likelihood<L, Latent, Action> &&
    requires(const L& likelihood, const OutcomeOf<L, Latent, Action>& y, const Latent& x,
             const Action& action) {
  { likelihood.absorb(y, x, action) } -> std::convertible_to<Latent>;
};

namespace detail {

template <class T>
inline constexpr bool is_span = false;

template <class T, std::size_t extent>
inline constexpr bool is_span<std::span<T, extent>> = true;

/// A copy that outlives an Eigen expression, a span or a reference into a `std::vector<bool>`.
template <class T>
[[nodiscard]] auto owned_copy(const T& value) {
  if constexpr (EigenDense<T>) {
    return typename T::PlainObject(value);
  } else if constexpr (is_span<T>) {
    return std::vector<typename T::value_type>(value.begin(), value.end());
  } else if constexpr (std::is_same_v<T, std::vector<bool>::reference>) {
    return static_cast<bool>(value);
  } else {
    return value;
  }
}

template <class T>
using OwnedCopy = decltype(owned_copy(std::declval<const T&>()));

template <class Outcome>
void check_outcome(const Checks& check, const Outcome& y) {
  if constexpr (std::is_floating_point_v<Outcome>) {
    check.that(!std::isnan(y), "the outcome is NaN");
  } else if constexpr (Values<Outcome>) {
    for (Index k = 0; k < static_cast<Index>(y.size()); ++k) {
      check.that(!std::isnan(static_cast<double>(y.data()[k])), "the outcome is NaN in row ", k);
    }
  }
}

/// Chunks of particles: enough for many ranks, and long enough for vector instructions.
[[nodiscard]] inline Chunks particle_chunks(Index count) {
  return {count, 16 * std::clamp<Index>(count / 512, 1, 64)};
}

/// The arrays that `work(chunk)` gives for the chunks of `count` particles, end to end.
template <class Work>
[[nodiscard]] Eigen::ArrayXXd map_particles(const Executor& executor, Index count, const Work& work,
                                            const ProgressCallback& progress = {},
                                            std::string_view stage = {}) {
  const Chunks chunks = particle_chunks(count);
  const auto parts = executor.map(
      chunks.count(), [&](Index chunk) { return work(chunks[chunk]); }, progress, stage);
  Eigen::ArrayXXd all(count, parts.front().cols());
  for (Index chunk = 0; chunk < chunks.count(); ++chunk) {
    all.middleRows(chunks[chunk].begin, chunks[chunk].size) = at(parts, chunk);
  }
  return all;
}

template <class Family, class Outcome, class Prediction>
inline constexpr bool has_vector_densities =
    Arithmetic<Outcome>&& std::is_same_v<Prediction, double> &&
    (std::is_same_v<Family, BernoulliFamily> || std::is_same_v<Family, GaussianNoise>);

[[nodiscard]] inline Eigen::ArrayXd vector_densities(const BernoulliFamily& /*family*/, double y,
                                                     Eigen::ArrayXd p) {
  if (y != 0 && y != 1) {
    return p.setConstant(-infinity);
  }
  p = ((1 - y) + (2 * y - 1) * p).log();
  return p;
}

[[nodiscard]] inline Eigen::ArrayXd vector_densities(const GaussianNoise& noise, double y,
                                                     Eigen::ArrayXd means) {
  auto unit = as_column(1.0);
  noise.whiten_columns(unit);
  means = noise.log_normaliser(1) - 0.5 * ((means - y) * unit[0]).square();
  return means;
}

/// The log density of one outcome under a run of predictions. The outcome keeps the caller's type,
/// so that a count of 0.5 is impossible rather than 0.
/// @throws std::domain_error if one is NaN or +infinity.
template <class Channel, class Outcome, class Prediction>
[[nodiscard]] Eigen::ArrayXd log_densities(const Channel& channel, const Outcome& y,
                                           const std::vector<Prediction>& predictions, Chunk run) {
  Eigen::ArrayXd values;
  const auto& family = channel.family();
  if constexpr (has_vector_densities<typename Channel::Family, Outcome, Prediction>) {
    values = vector_densities(family, static_cast<double>(y),
                              Eigen::ArrayXd::Map(&at(predictions, run.begin), run.size));
  } else {
    values.resize(run.size);
    for (Index k = 0; k < run.size; ++k) {
      values[k] = family.log_density(y, at(predictions, run.begin + k));
    }
  }
  if (!(values.sum() < infinity)) [[unlikely]] {
    for (Index k = 0; k < run.size; ++k) {
      if (!(values[k] < infinity)) {
        throw_model_fault(channel.function(), "the likelihood's log_density is ", values[k],
                          spelled(" for outcome ", y),
                          spelled(Channel::predictive ? " at prediction " : " at latent ",
                                  Prediction(at(predictions, run.begin + k))));
      }
    }
  }
  return values;
}

/// A likelihood, an action and an outcome, whatever their types.
template <class Latent>
class Observation {
 public:
  virtual ~Observation() = default;
  [[nodiscard]] virtual Eigen::ArrayXd log_likelihoods(const std::vector<Latent>& points,
                                                       Chunk run) const = 0;
  [[nodiscard]] virtual double log_likelihood(const Latent& x) const = 0;

  /// Whether the outcome is far less likely under `x` than the outcomes that `x` itself gives.
  [[nodiscard]] virtual bool contradicts(const Latent& x, Rng& rng) const = 0;
};

template <class Latent>
using Observations = std::vector<std::shared_ptr<const Observation<Latent>>>;

template <class Latent, class L, class Action, class Outcome>
class TypedObservation final : public Observation<Latent> {
  using Path = Channel<L, Latent, Action>;

 public:
  static constexpr bool absorbing = AbsorbingLikelihood<L, Latent, Action>;

  TypedObservation(const Checks& check, L likelihood, Action action, Outcome outcome)
      : function_(check.function()),
        likelihood_(std::move(likelihood)),
        action_(std::move(action)),
        outcome_(std::move(outcome)) {
    check_outcome(check, outcome_);
  }

  [[nodiscard]] Eigen::ArrayXd log_likelihoods(const std::vector<Latent>& points,
                                               Chunk run) const override {
    if constexpr (Path::predictive) {
      const auto point = [&](Index k) -> decltype(auto) { return at(points, run.begin + k); };
      return log_densities(channel(), outcome_, channel().predict_each(run.size, point),
                           {0, run.size});
    } else {
      return log_densities(channel(), outcome_, points, run);
    }
  }

  [[nodiscard]] double log_likelihood(const Latent& x) const override {
    const double value = likelihood_.log_density(outcome_, x, action_);
    if (!(value < infinity)) [[unlikely]] {
      throw_model_fault(function_, "the likelihood's log_density is ", value,
                        spelled(" for outcome ", outcome_), spelled(" at latent ", x));
    }
    return value;
  }

  [[nodiscard]] bool contradicts(const Latent& x, Rng& rng) const override {
    const Path path = channel();
    const auto prediction = path.predict(x);
    Eigen::Array<double, 16, 1> own;
    for (double& value : own) {
      value = path.family().log_density(path.sample(prediction, rng), prediction);
    }
    const double spread = std::sqrt((own - own.mean()).square().mean());
    return path.family().log_density(outcome_, prediction) < own.mean() - 3 * spread - 8;
  }

  [[nodiscard]] Latent absorbed_by(const Latent& x) const {
    return likelihood_.absorb(outcome_, x, action_);
  }

  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

 private:
  [[nodiscard]] Path channel() const { return {function_, likelihood_, action_}; }

  std::string_view function_;
  L likelihood_;
  Action action_;
  Outcome outcome_;
};

template <class Latent, class L, class Action, class Outcome>
[[nodiscard]] auto make_observation(const Checks& check, const L& likelihood, const Action& action,
                                    const Outcome& outcome) {
  static_assert(std::copy_constructible<L>, "infolith: update keeps a copy of the likelihood");
  using Typed = TypedObservation<Latent, L, OwnedCopy<Action>, OwnedCopy<Outcome>>;
  return std::make_shared<const Typed>(check, likelihood, owned_copy(action), owned_copy(outcome));
}

}  // namespace detail
}  // namespace infolith
