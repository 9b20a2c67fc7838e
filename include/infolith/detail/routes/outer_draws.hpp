#pragma once

#include <utility>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/mixture.hpp>
#include <infolith/model/ensemble.hpp>

namespace infolith::detail {

/// Outcomes drawn from the joint, each with its log density under the latent that produced it.
template <class Channel>
struct OuterDraws {
  std::vector<typename Channel::Outcome> outcomes;
  Eigen::ArrayXd own;

  /// One outcome from each of `prediction(0)`, ..., `prediction(count - 1)`.
  template <class Predictions>
  OuterDraws(const Channel& channel, Index count, const Predictions& prediction, Rng& rng)
      : own(count) {
    outcomes.reserve(to_size(count));
    for (Index i = 0; i < count; ++i) {
      const auto& source = prediction(i);
      outcomes.push_back(channel.sample(source, rng));
      own[i] = channel.own_log_density(std::as_const(outcomes).back(), source);
    }
  }

  OuterDraws(const Channel& channel, const std::vector<typename Channel::Prediction>& predictions,
             Rng& rng)
      : OuterDraws(
            channel, std::ssize(predictions),
            [&](Index i) -> decltype(auto) { return at(predictions, i); }, rng) {}
};

template <class Channel, class Prior>
[[nodiscard]] auto draw_predictions(const Channel& channel, const Prior& prior, Index count,
                                    Rng& rng) {
  return channel.predict_each(count, [&](Index) { return prior.sample(rng); });
}

/// The log of the mean of `count` densities whose sum is exp(`log_sum`) and one more, exp(`own`).
/// In expectation it is too high, where the mean without `own` is too low.
[[nodiscard]] inline Eigen::ArrayXd log_mean_with_own(const Eigen::ArrayXd& log_sum, Index count,
                                                      const Eigen::ArrayXd& own) {
  const Eigen::ArrayXd smaller = (-(log_sum - own).abs()).max(-50.0);
  return log_sum.max(own) + (1 + smaller.exp()).log() - std::log(static_cast<double>(count + 1));
}

/// The points of a finite prior that have positive weight, with their predictions.
template <class Channel>
struct FiniteSupport {
  std::vector<Index> members;  ///< Indices into the prior's points.
  Eigen::VectorXd weights;
  std::vector<typename Channel::Prediction> predictions;

  template <class Prior>
  FiniteSupport(const Channel& channel, const Prior& prior, const Executor& executor,
                const ProgressCallback& progress) {
    const auto& points = prior.points();
    const Eigen::VectorXd all = normalised_weights(
        Checks{channel.function()}, Eigen::VectorXd(prior.weights()), std::ssize(points));
    for (Index j = 0; j < all.size(); ++j) {
      if (all[j] >= std::numeric_limits<double>::min()) {
        members.push_back(j);
      }
    }
    weights = all(members);
    const Chunks chunks = model_chunks(weights.size());
    const auto predict_chunk = [&](Index chunk) {
      return channel.predict_each(chunks[chunk].size, [&](Index k) -> decltype(auto) {
        return std::begin(points)[at(members, chunks[chunk].begin + k)];
      });
    };
    predictions =
        flatten(executor.map(chunks.count(), predict_chunk, progress, "running the model"));
  }

  [[nodiscard]] Eigen::ArrayXd log_weights() const { return weights.array().log(); }
};

/// For each of `chunk`'s strata out of `total`, a point drawn by weight within that stratum.
[[nodiscard]] inline std::vector<Index> stratified_points(const WeightedIndex& index, Chunk chunk,
                                                          Index total, Rng& rng) {
  std::vector<Index> points(to_size(chunk.size));
  for (Index i = 0; i < chunk.size; ++i) {
    const double stratum = static_cast<double>(chunk.begin + i) + rng.uniform();
    at(points, i) = index(stratum / static_cast<double>(total));
  }
  return points;
}

}  // namespace infolith::detail
