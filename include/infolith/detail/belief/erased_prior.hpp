#pragma once

// What a belief keeps of its prior.

#include <functional>
#include <memory>

#include <infolith/model/simulator.hpp>
#include <infolith/model/target.hpp>
#include <infolith/planning/moves.hpp>

namespace infolith::detail {

template <class Latent>
struct ErasedPrior {
  std::function<double(const Latent&)> log_density{};
  std::function<Latent(const Latent&, const Posterior<Latent>&, Rng&)> move{};
  bool finite = false;
  bool is_sample = false;
  /// For the engine, if there is a density. Copies of a belief share it.
  std::shared_ptr<const SurveyedPrior> surveyed = std::make_shared<const SurveyedPrior>();
};

template <class Latent, class P>
[[nodiscard]] ErasedPrior<Latent> erase_prior(const Checks& check, const P& prior) {
  static_assert(!TargetPrior<P>, "infolith: put with_target around the belief, not its prior");
  static_assert(!MovePrior<P> || std::same_as<Latent, LatentOf<P>>,
                "infolith: with a move, the belief's latent must be the type that the prior draws");
  ErasedPrior<Latent> erased{.finite = FinitePrior<P>, .is_sample = declares_sample(prior)};
  if constexpr (!FinitePrior<P> && (DensityPrior<P> || MovePrior<P>)) {
    const auto object = std::make_shared<const PriorObject<P>>(as_prior(prior));
    if constexpr (DensityPrior<P>) {
      erased.log_density = [object](const Latent& x) -> double {
        if constexpr (std::same_as<Latent, LatentOf<P>>) {
          return object->log_density(x);
        } else {
          return object->log_density(static_cast<LatentOf<P>>(x));
        }
      };
      const auto density = std::make_shared<const ErasedPrior<Latent>>(erased);
      const auto surveyed = std::make_shared<SurveyedPrior>();
      surveyed->source = source_of<Latent>(check, *object);
      add_density<Latent>(surveyed->source, *density);
      surveyed->source.owner = density;
      erased.surveyed = surveyed;
    }
    if constexpr (MovePrior<P>) {
      erased.move = [object](const Latent& x, const Posterior<Latent>& posterior, Rng& rng) {
        return Latent(object->move(x, posterior, rng));
      };
    }
  }
  return erased;
}

/// The prior's own move, as the engine calls it. It refers to the prior and to `parts`' objects.
template <class Latent>
[[nodiscard]] UserMove user_move(const ErasedPrior<Latent>& prior, PosteriorParts<Latent> parts) {
  return [&prior, parts](const Store& starts, Chunk run, double temperature, Index steps,
                         std::uint64_t key) {
    const Posterior<Latent> posterior(parts, temperature);
    return store_each<Latent>(run.size, [&](Index k) {
      Rng own = Rng::stream(key, run.begin + k);
      Latent x = at(items_of<Latent>(starts), run.begin + k);
      for (Index step = 0; step < steps; ++step) {
        x = prior.move(x, posterior, own);
      }
      return x;
    });
  };
}

}  // namespace infolith::detail
