#pragma once

// The user's prior and target behind calls on whole batches of latents.

#include <algorithm>
#include <functional>
#include <vector>

#include <infolith/detail/problem/store.hpp>
#include <infolith/model/simulator.hpp>
#include <infolith/model/target.hpp>

namespace infolith::detail {

/// What information is about. detail/scoring/estimands.hpp has the formulas.
enum class Subject { latent, target, latent_given_target };

/// Asks for the information about the latent that is left once the target is known. It is no prior,
/// so that a function which does not know of it cannot mistake it for one.
template <class P>
struct GivenTarget {
  P prior;
};

template <class P>
inline constexpr Subject subject_of = TargetPrior<P> ? Subject::target : Subject::latent;
template <class P>
inline constexpr Subject subject_of<GivenTarget<P>> = Subject::latent_given_target;

template <class P>
[[nodiscard]] const P& prior_in(const P& belief) {
  return belief;
}

template <class P>
[[nodiscard]] const P& prior_in(const GivenTarget<P>& belief) {
  return belief.prior;
}

template <class Belief>
using PriorIn = std::remove_cvref_t<decltype(prior_in(std::declval<const Belief&>()))>;

enum class TargetKind {
  integer,   ///< An integer or enumerator, which is its own label.
  ordered,   ///< Any type with <. Its label is its rank among the latents of one call.
  measured,  ///< A real number or a vector.
};

/// The targets of some latents: a label for each, or if they are measured, a column.
struct Targets {
  Indices labels{};
  Columns numbers{};
};

/// A prior. A call that it cannot offer, or that the estimator at hand never makes, is empty.
struct Source {
  std::function<Stored(Index count, Rng&)> draw{};
  /// Unchecked; the engine reads it through `log_priors`.
  std::function<Eigen::ArrayXd(const Store& latents)> log_densities{};
  Index density_runs = 0;  ///< Of a model, for one density: a belief has one for each observation.
  std::function<Stored(const Columns& uniforms)> from_uniforms{};
  Index uniform_count = 0;

  std::function<Stored(IndexSpan)> points{};  ///< Of a finite prior.
  Eigen::VectorXd weights{};                  ///< Of all its points, unchecked.
  bool exact = false;      ///< The points are the distribution itself, not a belief's sample of it.
  bool is_sample = false;  ///< The user has declared them a sample.
  bool whole_latents = false;  ///< A latent is an integer or an enumerator.

  std::shared_ptr<const void> owner{};  ///< Of the prior, if the caller does not keep it.

  Subject subject = Subject::latent;
  TargetKind target_kind = TargetKind::integer;
  std::function<Targets(const Store& latents)> targets{};
  /// `count` latents with the target of the one at `index`.
  std::function<Stored(const Store& latents, Index index, Index count, Rng&)> draw_alike{};
};

/// Numbers the distinct values of `count` items from 0, given an order on the items.
[[nodiscard]] INFOLITH_ENGINE Indices ranks_of(Index count,
                                               const std::function<bool(Index, Index)>& less);

template <class T>
concept MeasuredTarget =
    HasCoordinates<T> && !Categorical<T> && !std::convertible_to<T, std::string_view>;

template <class P>
void add_targets(Source& source, const Checks& check, const P& prior) {
  using Target = TargetOf<P>;
  static_assert(MeasuredTarget<Target> || std::totally_ordered<Target>,
                "infolith: the target must be a number, a vector or a type ordered by <; for any "
                "other, give with_target a conditional sampler and call mutual_information");
  source.target_kind = Categorical<Target>      ? TargetKind::integer
                       : MeasuredTarget<Target> ? TargetKind::measured
                                                : TargetKind::ordered;
  source.targets = [=, &prior](const Store& latents) {
    std::vector<Target> values;
    values.reserve(to_size(latents.size()));
    for (const LatentOf<P>& x : items_of<LatentOf<P>>(latents)) {
      values.push_back(prior.target(x));
    }
    const std::vector<Target>& all = values;
    Targets targets;
    if constexpr (Categorical<Target>) {
      for (const Target value : all) {
        targets.labels.push_back(static_cast<Index>(value));
      }
    } else if constexpr (MeasuredTarget<Target>) {
      targets.numbers = coordinate_columns(check, "every target", all);
    } else {
      targets.labels =
          ranks_of(latents.size(), [&](Index a, Index b) { return at(all, a) < at(all, b); });
    }
    return targets;
  };
}

template <class P>
void add_conditional(Source& source, const P& prior) {
  source.draw_alike = [&prior](const Store& latents, Index index, Index count, Rng& rng) {
    const TargetOf<P> target = prior.target(at(items_of<LatentOf<P>>(latents), index));
    return store_each<LatentOf<P>>(count, [&](Index) { return prior.sample_given(target, rng); });
  };
}

template <class Latent, class P>
void add_density(Source& source, const P& prior) {
  source.log_densities = [&prior](const Store& latents) {
    const std::vector<Latent>& all = items_of<Latent>(latents);
    Eigen::ArrayXd logs(std::ssize(all));
    std::transform(all.begin(), all.end(), logs.data(),
                   [&](const Latent& x) -> double { return prior.log_density(x); });
    return logs;
  };
}

/// Draws from an object that `as_prior` gave, and its points if it is finite. The source refers to
/// the object, as do the calls that `add_targets` and `add_density` give it.
template <class Latent, class P>
[[nodiscard]] Source source_of(const Checks& check, const P& prior) {
  Source source;
  source.draw = [&prior](Index count, Rng& rng) {
    return store_each<Latent>(count, [&](Index) { return prior.sample(rng); });
  };
  if constexpr (FinitePrior<P>) {
    source.points = [&prior](IndexSpan indices) {
      const auto& points = prior.points();
      return store_each<Latent>(std::ssize(indices), [&](Index k) -> LatentOf<P> {
        return std::begin(points)[at(indices, k)];
      });
    };
    source.weights = Eigen::VectorXd(prior.weights());
    check.size("the prior's weights", source.weights.size(), std::ranges::ssize(prior.points()));
    source.exact = true;
    if constexpr (requires { static_cast<bool>(prior.exact()); }) {
      source.exact = prior.exact();
    }
    source.is_sample = declares_sample(prior);
    source.exact = source.exact && !source.is_sample;
  }
  source.whole_latents = Categorical<Latent>;
  return source;
}

/// The same with the subject and the targets of a `Belief`, whose prior as an object is `prior`.
template <class Belief, class P>
[[nodiscard]] Source source_about(const Checks& check, const P& prior) {
  Source source = source_of<LatentOf<P>>(check, prior);
  source.subject = subject_of<Belief>;
  if constexpr (TargetPrior<P>) {
    add_targets(source, check, prior);
  }
  return source;
}

}  // namespace infolith::detail
