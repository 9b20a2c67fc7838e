#pragma once

#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include <infolith/core/executor.hpp>
#include <infolith/model/model_likelihood.hpp>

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

/// A likelihood at one action, always in two steps: latent to prediction, prediction to outcome.
/// It refers to its arguments, so it lives within one call.
template <class L, class X, class Action>
class Channel {
 public:
  static constexpr bool predictive = PredictiveLikelihood<L, X, Action>;
  static constexpr bool batched =
      predictive && requires(const L& l, std::span<const X> x, const Action& a) {
    l.predict_batch(x, a);
  };

  Channel(std::string_view function, const L& likelihood, const Action& action)
      : function_(function), likelihood_(likelihood), action_(action) {}

  [[nodiscard]] static decltype(auto) family_of(const L& likelihood, const Action& action) {
    if constexpr (predictive) {
      return likelihood.family();
    } else {
      return LatentFamily<L, Action>{likelihood, action};
    }
  }

  [[nodiscard]] static auto prediction_of(const L& likelihood, const X& x, const Action& action) {
    if constexpr (predictive) {
      return likelihood.predict(x, action);
    } else {
      return x;
    }
  }

  using Latent = X;
  using Outcome = OutcomeOf<L, X, Action>;
  using Family = std::remove_cvref_t<decltype(family_of(std::declval<const L&>(),
                                                        std::declval<const Action&>()))>;
  using Prediction = decltype(prediction_of(std::declval<const L&>(), std::declval<const X&>(),
                                            std::declval<const Action&>()));

  [[nodiscard]] std::string_view function() const { return function_; }
  [[nodiscard]] const L& likelihood() const { return likelihood_; }
  [[nodiscard]] const Action& action() const { return action_; }
  [[nodiscard]] decltype(auto) family() const { return family_of(likelihood_, action_); }
  [[nodiscard]] Prediction predict(const X& x) const {
    return prediction_of(likelihood_, x, action_);
  }

  /// The predictions at `latent(0)`, ..., `latent(count - 1)`, in one batch if the model takes one.
  template <class Latents>
  [[nodiscard]] std::vector<Prediction> predict_each(Index count, Latents&& latent) const {
    std::vector<std::conditional_t<batched, X, Prediction>> items;
    items.reserve(to_size(count));
    for (Index k = 0; k < count; ++k) {
      if constexpr (batched || !predictive) {
        items.push_back(latent(k));
      } else {
        items.push_back(predict(latent(k)));
      }
    }
    if constexpr (batched) {
      return likelihood_.predict_batch(std::span<const X>(items), action_);
    } else {
      return items;
    }
  }

  [[nodiscard]] Outcome sample(const Prediction& prediction, Rng& rng) const {
    return family().sample(prediction, rng);
  }

  /// @throws std::domain_error if the likelihood gives NaN or +infinity.
  [[nodiscard]] double log_density(const Outcome& y, const Prediction& prediction) const {
    const double value = family().log_density(y, prediction);
    if (!(value < infinity)) [[unlikely]] {
      throw_model_fault(function_, "the likelihood's log_density is ", value,
                        spelled(" for outcome ", y),
                        spelled(predictive ? " at prediction " : " at latent ", prediction));
    }
    return value;
  }

  /// The log density of an outcome under the very prediction that it was drawn from.
  [[nodiscard]] double own_log_density(const Outcome& y, const Prediction& prediction) const {
    const double value = log_density(y, prediction);
    if (value == -infinity) [[unlikely]] {
      throw_model_fault(function_, "the likelihood's log_density is -inf for an outcome that its ",
                        "own sample drew", spelled(": ", y));
    }
    return value;
  }

 private:
  std::string_view function_;
  const L& likelihood_;
  const Action& action_;
};

/// Joins the vectors that the chunks of a loop returned.
template <class T>
[[nodiscard]] std::vector<T> flatten(std::vector<std::vector<T>> parts) {
  std::vector<T> all;
  all.reserve(parts.empty() ? 0 : parts.size() * parts.front().size());
  for (std::vector<T>& part : parts) {
    std::move(part.begin(), part.end(), std::back_inserter(all));
    part = std::vector<T>{};
  }
  return all;
}

/// Chunks of model runs: many enough to balance a slow simulator, long enough for a fast one.
[[nodiscard]] inline Chunks model_chunks(Index count) {
  return {count, std::clamp<Index>(count / 256, 16, 4096)};
}

/// The predictions at all points of a random-access range, spread over the executor.
template <class Channel, class Points>
[[nodiscard]] auto predict_points(const Channel& channel, const Points& points,
                                  const Executor& executor, const ProgressCallback& progress = {}) {
  const Chunks chunks = model_chunks(std::ssize(points));
  const auto predict_chunk = [&](Index chunk) {
    const auto first = std::begin(points) + chunks[chunk].begin;
    return channel.predict_each(chunks[chunk].size,
                                [&](Index k) -> decltype(auto) { return first[k]; });
  };
  return flatten(executor.map(chunks.count(), predict_chunk, progress, "running the model"));
}

}  // namespace infolith::detail
