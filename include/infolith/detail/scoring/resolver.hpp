#pragma once

// Scores with no ceiling. A pool's points still give the experiments, but the density of each
// outcome comes from importance sampling about its posterior, which needs the source's own density.

#include <optional>
#include <vector>

#include <infolith/detail/laplace/importance.hpp>
#include <infolith/detail/laplace/normaliser.hpp>
#include <infolith/detail/scoring/scorer.hpp>

namespace infolith::detail {

/// The terms of a run of experiments, and the model evaluations that they took.
struct ResolvedPart {
  Eigen::ArrayXd lower;
  Eigen::ArrayXd upper;
  double evaluations = 0;

  [[nodiscard]] auto tied() const { return std::tie(lower, upper, evaluations); }
};

class Resolver {
 public:
  /// Nothing unless the source has a smooth density and no target. It refers to the source.
  [[nodiscard]] static std::optional<Resolver> of(const Checks& check, const Source& source,
                                                  const Executor& executor, Rng rng) {
    constexpr double normaliser_error = 0.01;
    constexpr Index most_draws = 1 << 13;
    std::optional<Resolver> resolver;
    if (source.log_densities && !source.exact && source.subject == Subject::latent) {
      together(executor, [&] {
        const std::vector<PriorFit> fits = fit_prior(check, source, rng);
        if (const std::optional<Mean> normaliser =
                fits.empty() ? std::nullopt
                             : prior_normaliser(check, source, fits.front(), normaliser_error,
                                                most_draws, rng)) {
          resolver.emplace(Resolver(source, fits.front(), *normaliser));
        }
      });
    }
    return resolver;
  }

  /// Every action meets the same random numbers in the same run of experiments.
  [[nodiscard]] ResolvedPart part(const Pool& pool, const Experiments& experiments, Chunk run,
                                  const Channel& channel, Index inner) const {
    const Structure none;
    const Measurement measurement{*source_, channel, none};
    const Stored latents = pool.latents->pick(
        IndexSpan(experiments.sources).subspan(to_size(run.begin), to_size(run.size)));
    Rng rng = Rng::stream(experiments.key, run.begin);
    const Outcomes outcomes = simulate_each(channel, *predict_all(channel, latents), rng);
    Cost cost{static_cast<double>(run.size), 0};
    ImportanceTerms terms = LaplaceImportance(measurement, fit_, inner, rng, cost)
                                .terms(*latents, outcomes, normaliser_.value, rng);
    return {std::move(terms.lower), std::move(terms.upper), cost.evaluations};
  }

  /// From the parts of all experiments, in order. Its doubt is what is left of the bracket.
  [[nodiscard]] Score score(const Pool& pool, const Experiments& experiments,
                            std::span<const ResolvedPart> parts) const {
    SimulatedTerms simulated(experiments.weights);
    double gap = 0;
    Index done = 0;
    for (const ResolvedPart& part : parts) {
      simulated.terms.segment(done, part.lower.size()) = part.lower;
      gap += (part.upper - part.lower).sum() / static_cast<double>(simulated.terms.size());
      done += part.lower.size();
    }
    // All actions share the normaliser's error, so it drops out of their differences.
    for (Index group = 0; group < score_groups; ++group) {
      simulated.hidden_errors[group] =
          (group % 2 == 0 ? 1 : -1) * normaliser_.error / std::sqrt(score_groups);
    }
    Score score = simulated_score(simulated, pool, experiments.sources);
    score.doubt = reach_across(std::max(gap, 0.0));
    score.value += gap <= plain_gap ? score.doubt : 0;
    return score;
  }

 private:
  Resolver(const Source& source, PriorFit fit, Mean normaliser)
      : source_(&source), fit_(std::move(fit)), normaliser_(normaliser) {}

  const Source* source_;
  PriorFit fit_;
  Mean normaliser_;
};

}  // namespace infolith::detail
