#pragma once

// The terms theta_i = log p(y_i | x_i) - log p^(y_i) of the nested estimator, for each source of
// inner samples. Zheng, Pacheco and Fisher (2018), section 3.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include <infolith/detail/routes/outer_draws.hpp>
#include <infolith/robust/catoni_root.hpp>
#include <infolith/robust/half_widths.hpp>

namespace infolith::detail {

/// What a chunk of outer samples contributes.
struct NestedTerms {
  Eigen::ArrayXd nested{};
  Eigen::ArrayXd contrastive{};
  Eigen::ArrayXd robust_nested{};  ///< With Catoni's inner mean; empty unless asked for.
  /// For each inner block (row), how much leaving it out raises the sum of the nested terms (for
  /// each half of the chunk) and of the contrastive ones. Empty unless the inner set is shared.
  Eigen::ArrayXXd jackknife{};

  [[nodiscard]] auto tied() const {
    return std::tie(nested, contrastive, robust_nested, jackknife);
  }
};

struct NestedJob {
  Index outer = 0;
  Index inner = 0;
  bool robust_inner = false;
  std::uint64_t key = 0;
  const Executor& executor;
  const ProgressCallback& progress;

  /// Long chunks, because the kernel can skip the more the closer a chunk's outcomes lie.
  [[nodiscard]] Chunks outer_chunks() const {
    return {outer, 48 * std::clamp<Index>(outer / (48 * 24), 1, 32)};
  }
};

/// Catoni's mean with the paper's alpha and the sample variance.
[[nodiscard]] inline double paper_catoni_mean(const Eigen::ArrayXd& terms) {
  const Sample sample{{terms.data(), to_size(terms.size())}};
  const double alpha = std::sqrt(2 / sample.effective_size()) / sample.deviation();
  return std::isfinite(alpha) && alpha > 0 ? solve_catoni(sample, alpha) : sample.mean();
}

/// The logarithm of Catoni's mean of the densities of `y`.
template <class Channel, class Outcome, class Predictions>
[[nodiscard]] double log_robust_density(const Channel& channel, const Outcome& y,
                                        const Predictions& predictions) {
  Eigen::ArrayXd logs(std::ssize(predictions));
  for (Index j = 0; j < logs.size(); ++j) {
    logs[j] = channel.log_density(y, at(predictions, j));
  }
  const double peak = logs.maxCoeff();
  return peak == -infinity ? peak : peak + std::log(paper_catoni_mean(exp_or_zero(logs - peak)));
}

[[nodiscard]] inline NestedTerms nested_terms(const Eigen::ArrayXd& own,
                                              const Eigen::ArrayXd& log_sum, Index inner) {
  return {own - log_sum + std::log(static_cast<double>(inner)),
          own - log_mean_with_own(log_sum, inner, own)};
}

/// `NestedTerms::jackknife`. Leaving out a block with a share s of a mean raises a term by
/// -log(1 - s), less what the smaller count takes back.
[[nodiscard]] inline Eigen::ArrayXXd jackknife_sums(const BlockSums& inner_sums,
                                                    const NestedTerms& terms, Index inner) {
  const auto& sums = inner_sums.sums;
  const auto m = static_cast<double>(inner);
  const Eigen::ArrayXd scale = sums.rowwise().sum().max(1e-30).inverse();
  const Eigen::ArrayXd others = 1 - terms.contrastive.max(-50.0).exp() / (m + 1);
  Eigen::ArrayXXd result = Eigen::ArrayXXd::Zero(sums.cols(), 4);
  Eigen::ArrayXf shares(sums.rows());
  Eigen::ArrayXf rises(sums.rows());
  for (Index block = 0; block < sums.cols(); ++block) {
    const auto size = static_cast<double>(block_of(inner, sums.cols(), block).size);
    for (const Index with_own : {0, 1}) {
      if (with_own == 0) {
        shares = (sums.col(block) * scale).cast<float>();
      } else {
        shares *= others.cast<float>();
      }
      rises = -(1 - shares).max(1e-6F).log();
      const double recount = std::log1p(-size / (m + static_cast<double>(with_own)));
      for (const Index half : {0, 1}) {
        const auto [first, count] = block_of(rises.size(), 2, half);
        result(block, 2 * with_own + half) =
            static_cast<double>(rises.segment(first, count).sum()) +
            static_cast<double>(count) * recount;
      }
    }
  }
  return result;
}

/// One inner set for all outer samples: the model runs outer + inner times.
template <class Channel, class Prior>
[[nodiscard]] std::vector<NestedTerms> shared_terms(const Channel& channel, const Prior& prior,
                                                    const NestedJob& job) {
  const Chunks inner_chunks = model_chunks(job.inner);
  const auto draw_inner = [&](Index chunk) {
    Rng rng = Rng::stream(job.key, -1 - chunk);
    return draw_predictions(channel, prior, inner_chunks[chunk].size, rng);
  };
  auto predictions =
      flatten(job.executor.map(inner_chunks.count(), draw_inner, job.progress, "inner samples"));
  const Index blocks = std::min<Index>(job.inner, 10);
  const Mixture<Channel> mixture(channel, predictions, {}, blocks);
  if (!job.robust_inner) {
    predictions = decltype(predictions){};
  }

  const Chunks chunks = job.outer_chunks();
  const auto work = [&](Index chunk) {
    Rng rng = Rng::stream(job.key, chunk);
    const OuterDraws draws(channel, draw_predictions(channel, prior, chunks[chunk].size, rng), rng);
    const BlockSums sums = mixture.sums(draws.outcomes);
    NestedTerms terms = nested_terms(draws.own, sums.log_totals(), job.inner);
    if (blocks > 1) {
      terms.jackknife = jackknife_sums(sums, terms, job.inner);
    }
    terms.robust_nested.resize(job.robust_inner ? draws.own.size() : 0);
    for (Index i = 0; i < terms.robust_nested.size(); ++i) {
      terms.robust_nested[i] =
          draws.own[i] - log_robust_density(channel, at(draws.outcomes, i), predictions);
    }
    return terms;
  };
  return job.executor.map(chunks.count(), work, job.progress, "outer samples");
}

/// A new inner set for each outer sample: the model runs outer * (inner + 1) times.
template <class Channel, class Prior>
[[nodiscard]] std::vector<NestedTerms> fresh_terms(const Channel& channel, const Prior& prior,
                                                   const NestedJob& job) {
  const Chunks chunks{job.outer, 16};
  const auto work = [&](Index chunk) {
    Rng rng = Rng::stream(job.key, chunk);
    const OuterDraws draws(channel, draw_predictions(channel, prior, chunks[chunk].size, rng), rng);
    Eigen::ArrayXd log_sum(draws.own.size());
    Eigen::ArrayXd robust(job.robust_inner ? log_sum.size() : 0);
    for (Index i = 0; i < log_sum.size(); ++i) {
      const auto& y = at(draws.outcomes, i);
      const auto predictions = draw_predictions(channel, prior, job.inner, rng);
      RunningExpSum running;
      const double sum = running.add(
          {0, job.inner}, [&](Index j) { return channel.log_density(y, at(predictions, j)); });
      log_sum[i] = running.peak() + std::log(sum);
      if (job.robust_inner) {
        robust[i] = draws.own[i] - log_robust_density(channel, y, predictions);
      }
    }
    NestedTerms terms = nested_terms(draws.own, log_sum, job.inner);
    terms.robust_nested = std::move(robust);
    return terms;
  };
  return job.executor.map(chunks.count(), work, job.progress, "outer samples");
}

/// The exact inner sum over a finite prior, with the outer latents stratified by weight.
template <class Channel>
[[nodiscard]] std::vector<NestedTerms> exact_terms(const Channel& channel,
                                                   const FiniteSupport<Channel>& support,
                                                   const NestedJob& job) {
  const Mixture<Channel> mixture(channel, support.predictions, support.log_weights());
  const WeightedIndex index(support.weights);
  const Chunks chunks = job.outer_chunks();
  const auto work = [&](Index chunk) {
    Rng rng = Rng::stream(job.key, chunk);
    const std::vector<Index> points = stratified_points(index, chunks[chunk], job.outer, rng);
    const auto prediction = [&](Index i) -> decltype(auto) {
      return at(support.predictions, at(points, i));
    };
    const OuterDraws<Channel> draws(channel, std::ssize(points), prediction, rng);
    const Eigen::ArrayXd terms = draws.own - mixture.sums(draws.outcomes).log_totals();
    return NestedTerms{terms, terms};
  };
  return job.executor.map(chunks.count(), work, job.progress, "outer samples");
}

}  // namespace infolith::detail
