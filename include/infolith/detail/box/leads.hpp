#pragma once

// Where a peak may lie that is too narrow for any spread of points to hit. As a belief narrows, the
// informative actions shrink to where the outcome is most sensitive to the latent: about the
// actions that narrowed it, at the latent's own coordinates, or on a step in the outcome.

#include <algorithm>
#include <cmath>
#include <vector>

#include <infolith/detail/box/space.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

/// Actions made of some latents' coordinates, or of their exponentials, where those fall within the
/// box: a place, a frequency or a time is often measured best at itself. Others come from `others`.
[[nodiscard]] inline Points latent_leads(const BoxSpace& space, const Columns& latents,
                                         const Points& others, Index count, Rng& rng) {
  const Index sides = space.size();
  const Index rows = latents.rows();
  Points leads;
  for (Index lead = 0; rows > 0 && lead < count; ++lead) {
    const Index point = rng.below(latents.cols());
    const bool exponential = lead % 4 == 3;
    // Most take a whole block of the latent, and the rest any run of it, wrapped around.
    const bool aligned = rows % sides == 0 && lead % 4 != 2;
    const Index first = aligned ? lead / 4 % (rows / sides) * sides : rng.below(rows * sides);
    Point action = at(others, rng.below(std::ssize(others)));
    bool any = false;
    for (Index j = 0; j < std::min(sides, rows); ++j) {
      const Index k = rows < sides ? (first / rows + j) % sides : j;
      const double own = latents((first + j) % rows, point);
      if (const double value = exponential ? std::exp(own) : own;
          value >= space.least(k) && value <= space.greatest(k)) {
        action[k] = value;
        any = true;
      }
    }
    if (any) {
      leads.push_back(std::move(action));
    }
  }
  return leads;
}

/// Finds steps in the outcome by bisection, however sharp they are. Halfway up one, as at a
/// threshold, some latents give one outcome and some another.
class StepFinder {
 public:
  static constexpr Index witnesses = 8;
  static constexpr Index most_halvings = 50;

  /// `latents` are the few witnesses. It refers to the problem and the space.
  StepFinder(const BoxProblem& problem, const BoxSpace& space, Stored latents, std::uint64_t key)
      : problem_(problem), space_(space), latents_(std::move(latents)), key_(key) {}

  /// An action between two others, and how many it tried.
  struct Found {
    Point action;
    Index tried = 0;

    [[nodiscard]] auto tied() const { return std::tie(action, tried); }
  };

  [[nodiscard]] Found operator()(Point a, Point b) const {
    constexpr double balanced = 0.3;  // of the change lies on the quieter side of the middle
    Found found{a, 2};
    Columns at_a = outcomes(a);
    Columns at_b = outcomes(b);
    while (found.tried < most_halvings && change(at_a, at_b) > 0) {
      Point middle = space_.midway(a, b);
      if (coincide(middle, a) || coincide(middle, b) || !space_.admits(middle)) {
        break;
      }
      Columns at_middle = outcomes(middle);
      found = {middle, found.tried + 1};
      const double first = change(at_a, at_middle);
      const double second = change(at_middle, at_b);
      if (std::min(first, second) > balanced * (first + second)) {
        break;
      }
      (first > second ? b : a) = std::move(middle);
      (first > second ? at_b : at_a) = std::move(at_middle);
    }
    return found;
  }

 private:
  /// Every action meets the same noise.
  [[nodiscard]] Columns outcomes(const Point& action) const {
    const SharedChannel channel = problem_.channel_at(action);
    Rng rng{key_};
    return simulate_each(*channel, *predict_all(*channel, latents_), rng)
        .values->coordinates(problem_.check);
  }

  [[nodiscard]] static double change(const Columns& a, const Columns& b) {
    double sum = 0;
    for (Index k = 0; k < std::min(a.size(), b.size()); ++k) {
      sum += std::abs(a.data()[k] - b.data()[k]);
    }
    return sum;
  }

  const BoxProblem& problem_;
  const BoxSpace& space_;
  Stored latents_;
  std::uint64_t key_;
};

/// The actions with which a search starts.
struct Candidates {
  Points actions;
  Index evaluations = 0;  ///< Of the model, to find them.
};

/// The feasible guesses, the leads, and `count` points spread over the box, in that order, and then
/// all actions of a small box of whole numbers. It takes at most `budget` evaluations.
[[nodiscard]] inline Candidates candidates_in(const BoxProblem& problem, const BoxSpace& space,
                                              const Points& guesses, Index count, Index budget,
                                              const Executor& executor, Rng& rng) {
  constexpr Index latent_count = 24;
  constexpr Index most_listed = 1024;
  Points spread;
  Points listed;
  Candidates found;
  Stored latents;
  together(executor, [&] {
    spread = space.spread(count, guesses, rng);
    listed = space.listed(std::min(most_listed, budget / least_choice_samples));
    latents = problem.source.draw(latent_count, rng);
    found.actions = space.admitted(guesses);
    // Latents of unequal lengths have no common coordinates, so each is taken alone.
    Points leads = problem.recent;
    const Columns first = latents->pick(Indices{0})->coordinates(problem.check);
    Columns alike(first.rows(), latent_count);
    for (Index k = 0; k < latent_count; ++k) {
      const Columns own = latents->pick({&k, 1})->coordinates(problem.check);
      std::copy_n((own.size() == first.size() ? own : first).data(), first.size(),
                  alike.data() + k * first.size());
    }
    for (Point& lead : latent_leads(space, alike, spread, latent_count, rng)) {
      leads.push_back(std::move(lead));
    }
    for (Point& lead : space.admitted(leads)) {
      found.actions.push_back(std::move(lead));
    }
  });
  const StepFinder finder(problem, space, latents->pick(indices_of({0, StepFinder::witnesses})),
                          rng());
  const Index pairs = std::min({2 + 4 * std::ssize(space.free()), std::ssize(spread) / 2,
                                budget / (StepFinder::witnesses * StepFinder::most_halvings)});
  // The first pair that is not of guesses holds the two corners.
  const Index skipped = std::min(std::ssize(guesses) + 1, std::ssize(spread) - 2 * pairs);
  for (StepFinder::Found& step : executor.map(pairs, [&](Index k) {
         return finder(at(spread, skipped + 2 * k), at(spread, skipped + 2 * k + 1));
       })) {
    found.actions.push_back(std::move(step.action));
    found.evaluations += step.tried * StepFinder::witnesses;
  }
  found.actions.insert(found.actions.end(), spread.begin(), spread.end());
  found.actions.insert(found.actions.end(), listed.begin(), listed.end());
  return found;
}

}  // namespace infolith::detail
