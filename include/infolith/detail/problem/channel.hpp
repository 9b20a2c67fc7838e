#pragma once

// What the engine knows of a likelihood. typed_channel.hpp implements it for the user's types.

#include <functional>
#include <memory>
#include <span>
#include <string>

#include <infolith/detail/problem/store.hpp>
#include <infolith/model/count_likelihoods.hpp>
#include <infolith/model/gaussian_likelihood.hpp>

namespace infolith::detail {

/// Simulated outcomes, each with its log density under the prediction that produced it.
struct Outcomes {
  Stored values;
  Eigen::ArrayXd own;
};

/// The kinds of outcome that have a faster way than simulating and summing densities one by one.
enum class OutcomeKind {
  general,
  simulated,  ///< It has no density at all.
  gaussian,   ///< The channel is a GaussianChannel. Log-normal outcomes are their logarithms.
  additive,   ///< Real numbers: the prediction plus other noise.
  censored,   ///< One normal number, on some monotone scale, that stops at a limit or two.
  binary,     ///< 0 or 1; the prediction is the probability of 1.
  counted,    ///< Its probabilities come from a formula.
  listed,     ///< Its probabilities take a call to the user's log_density each.
};

/// Normal numbers that read `lower` when they fall below it, and `upper` when above.
struct CensoredNormals {
  Columns moments{};  ///< For each prediction, the mean above the standard deviation.
  double lower = -infinity;
  double upper = infinity;
};

/// A likelihood at one action, in two steps: latent to prediction, and prediction to outcome. The
/// costly first step thus runs once for each latent. All members may be called concurrently.
class Channel {
 public:
  struct Traits {
    Checks check;  ///< Of the public function.
    OutcomeKind kind = OutcomeKind::general;
    bool predictive = false;  ///< Otherwise the predictions are the latents themselves.
    bool scalar = false;      ///< A prediction is one number.
    bool numeric = false;     ///< An outcome has coordinates.
    bool classes = false;     ///< Their order means nothing.
  };

  explicit Channel(const Traits& given) : traits(given) {}
  virtual ~Channel() = default;

  [[nodiscard]] bool is_gaussian() const { return traits.kind == OutcomeKind::gaussian; }
  [[nodiscard]] bool is_countable() const { return traits.kind >= OutcomeKind::binary; }

  /// By default the latents themselves.
  [[nodiscard]] virtual Stored predict(const Stored& latents, Chunk run) const {
    return run.size == latents->size() ? latents : latents->pick(indices_of(run));
  }

  /// An outcome for each of `sources`, which index the predictions. Outcome k takes stream k of
  /// `key`, so two actions with one key see the same noise.
  [[nodiscard]] virtual Outcomes simulate(const Store& predictions, IndexSpan sources,
                                          std::uint64_t key) const = 0;

  /// Writes the log density of one outcome under a run of predictions, unchecked.
  virtual void log_densities(const Store& outcomes, Index which, const Store& predictions,
                             Chunk run, double* logs) const = 0;

  /// For a countable outcome: a limit on the outcomes of one prediction, and their probabilities.
  /// The limit of a listed outcome is the length of the list, whatever the predictions.
  [[nodiscard]] virtual Index outcome_limit(const Store& /*predictions*/, Index /*which*/) const {
    return 0;
  }
  virtual void masses(const Store& /*predictions*/, Index /*which*/,
                      OutcomeMasses& /*masses*/) const {}

  /// For a censored outcome.
  [[nodiscard]] virtual CensoredNormals censored(const Store& /*predictions*/) const { return {}; }

  Traits traits;
};

using SharedChannel = std::shared_ptr<const Channel>;

/// One likelihood at each of a list of actions.
struct ActionChannels {
  Index count = 0;
  std::function<SharedChannel(Index)> at;
  std::function<std::string(Index)>
      name{};  ///< For a message. Empty if the list is not the user's.
};

/// `work()`, but a model's fault names the action at which it happened.
template <class Work>
auto blaming(const ActionChannels& actions, Index action, const Work& work) {
  try {
    return work();
  } catch (const ModelFault& fault) {
    if (!actions.name) {
      throw;
    }
    throw std::domain_error(fault.what() + actions.name(action));
  }
}

/// Gaussian noise. Its predictions and outcomes are columns of numbers, so only `moments` depends
/// on the user's types.
class GaussianChannel : public Channel {
 public:
  GaussianChannel(const Checks& check, bool scalar)
      : Channel({check, OutcomeKind::gaussian, true, scalar, true}) {}

  /// A column for each latent: the means, and below them the standard deviations if those vary.
  [[nodiscard]] virtual Columns moments(const Store& latents, Chunk run) const = 0;

  [[nodiscard]] INFOLITH_ENGINE Stored predict(const Stored& latents, Chunk run) const final;
  [[nodiscard]] INFOLITH_ENGINE Outcomes simulate(const Store& predictions, IndexSpan sources,
                                                  std::uint64_t key) const final;
  INFOLITH_ENGINE void log_densities(const Store& outcomes, Index which, const Store& predictions,
                                     Chunk run, double* logs) const final;

  /// The number of outputs, given predictions.
  [[nodiscard]] Index outputs(const Columns& moments) const {
    return moments.rows() / (noise != nullptr ? 1 : 2);
  }

  /// The constant in a log density. Varying noise leaves out its standard deviations.
  [[nodiscard]] double log_normaliser(Index count) const {
    return noise != nullptr ? noise->log_normaliser(count)
                            : -0.5 * log_two_pi * static_cast<double>(count);
  }

  const GaussianNoise* noise = nullptr;  ///< Null if the noise varies with the prediction.
  /// Added to every log density. For an observation that the channel sees by its logarithms, it
  /// turns their density into the observation's.
  double log_slope = 0;
};

/// A store of the kind that a GaussianChannel reads.
[[nodiscard]] INFOLITH_ENGINE Stored store_numbers(Columns numbers);

/// Replaces each value by its logarithm, in SIMD.
INFOLITH_ENGINE void take_logs(std::span<double> values);

}  // namespace infolith::detail

#ifndef INFOLITH_SEPARATE_COMPILATION
#include <infolith/detail/problem/problem.ipp>
#endif
