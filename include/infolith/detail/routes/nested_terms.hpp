#pragma once

// The terms theta_i = log p(y_i | x_i) - log p^(y_i) of the nested estimator, for each source of
// inner samples. Zheng, Pacheco and Fisher (2018), section 3.

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/routes/margins.hpp>
#include <infolith/detail/routes/prior_draws.hpp>
#include <infolith/detail/scoring/pool.hpp>
#include <infolith/model/ensemble.hpp>
#include <infolith/robust/catoni_root.hpp>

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
  const Source& prior;
  const Channel& channel;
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

  [[nodiscard]] Outcomes outer_draws(Index count, Rng& rng) const {
    return simulate_each(channel, *draw_predictions(prior, channel, count, rng), rng);
  }
};

/// The logarithm of Catoni's mean of the densities whose logarithms are given.
[[nodiscard]] inline double log_robust_mean(Eigen::ArrayXd logs) {
  const double peak = logs.maxCoeff();
  logs -= peak;
  return peak == -infinity ? peak : peak + std::log(paper_catoni_mean(exp_or_zero(logs)));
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
  const Eigen::ArrayXd others = 1 - exp_or_zero(terms.contrastive) / (m + 1);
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
[[nodiscard]] inline std::vector<NestedTerms> shared_terms(const NestedJob& job) {
  const auto draw_inner = [&](Chunk run) {
    Rng rng = Rng::stream(job.key, -1 - run.begin);
    return draw_predictions(job.prior, job.channel, run.size, rng);
  };
  Stored predictions =
      map_chunks(model_chunks(job.inner), draw_inner, job.executor, job.progress, "inner samples");
  const Stored kept = job.robust_inner ? predictions : nullptr;
  const Index blocks = std::min<Index>(job.inner, 10);
  const Mixture mixture = mixture_of(job.channel, std::move(predictions), {}, blocks,
                                     ExecutorAccess::device(job.executor));
  const Chunks chunks = job.outer_chunks();
  const auto work = [&](Index chunk) {
    Rng rng = Rng::stream(job.key, chunk);
    const Outcomes outcomes = job.outer_draws(chunks[chunk].size, rng);
    const BlockSums sums = mixture(*outcomes.values);
    NestedTerms terms = nested_terms(outcomes.own, sums.log_totals(), job.inner);
    if (blocks > 1) {
      terms.jackknife = jackknife_sums(sums, terms, job.inner);
    }
    terms.robust_nested.resize(job.robust_inner ? outcomes.own.size() : 0);
    for (Index i = 0; i < terms.robust_nested.size(); ++i) {
      terms.robust_nested[i] =
          outcomes.own[i] - log_robust_mean(log_densities(job.channel, *outcomes.values, i, *kept));
    }
    return terms;
  };
  return job.executor.map(chunks.count(), work, job.progress, "outer samples");
}

/// A new inner set for each outer sample: the model runs outer * (inner + 1) times.
[[nodiscard]] inline std::vector<NestedTerms> fresh_terms(const NestedJob& job) {
  const Chunks chunks{job.outer, 16};
  const auto work = [&](Index chunk) {
    Rng rng = Rng::stream(job.key, chunk);
    const Outcomes outcomes = job.outer_draws(chunks[chunk].size, rng);
    Eigen::ArrayXd log_sum(outcomes.own.size());
    Eigen::ArrayXd robust(job.robust_inner ? log_sum.size() : 0);
    for (Index i = 0; i < log_sum.size(); ++i) {
      const Stored predictions = draw_predictions(job.prior, job.channel, job.inner, rng);
      const Eigen::ArrayXd logs = log_densities(job.channel, *outcomes.values, i, *predictions);
      log_sum[i] = log_total(logs);
      if (job.robust_inner) {
        robust[i] = outcomes.own[i] - log_robust_mean(logs);
      }
    }
    NestedTerms terms = nested_terms(outcomes.own, log_sum, job.inner);
    terms.robust_nested = std::move(robust);
    return terms;
  };
  return job.executor.map(chunks.count(), work, job.progress, "outer samples");
}

/// The exact inner sum over a finite prior, with one outer latent from each stratum of its weight.
[[nodiscard]] inline std::vector<NestedTerms> exact_terms(const NestedJob& job, const Pool& pool) {
  const Stored predictions = predict_all(job.channel, pool.latents, job.executor, job.progress);
  const Mixture mixture = mixture_of(job.channel, predictions, pool.weights.log(), 1,
                                     ExecutorAccess::device(job.executor));
  const WeightedIndex index(pool.weights.matrix());
  const Chunks chunks = job.outer_chunks();
  const auto work = [&](Index chunk) {
    Rng rng = Rng::stream(job.key, chunk);
    Indices sources = indices_of(chunks[chunk]);
    for (Index& stratum : sources) {
      stratum =
          index((static_cast<double>(stratum) + rng.uniform()) / static_cast<double>(job.outer));
    }
    const Outcomes outcomes = simulate(job.channel, *predictions, sources, rng());
    const Eigen::ArrayXd terms = outcomes.own - mixture(*outcomes.values).log_totals();
    return NestedTerms{terms, terms};
  };
  return job.executor.map(chunks.count(), work, job.progress, "outer samples");
}

}  // namespace infolith::detail
