#pragma once

// What `best_design_in_box` and a LookAhead search for.

#include <algorithm>
#include <optional>
#include <vector>

#include <infolith/detail/box/leads.hpp>
#include <infolith/detail/design/exchange.hpp>
#include <infolith/detail/design/sequence.hpp>

namespace infolith::detail {

class DesignSearch {
 public:
  /// It refers to all that it is given. `guesses` are tried before any other actions.
  DesignSearch(const DesignProblem& problem, const DesignOptions& options, const Given& given,
               const Points& guesses, SteadyProgress& progress, Rng& rng)
      : problem_(problem),
        executor_(options.executor),
        simulations_(options.simulations),
        given_(given),
        progress_(progress),
        rng_(rng),
        space_(problem, options),
        spacing_(options) {
    space_.check_points("every fixed action", given.fixed);
    space_.check_points("every guess", guesses);
    candidates_ = candidates_in(problem, space_, guesses, 32 * space_.size(),
                                std::numeric_limits<Index>::max(), executor_, rng)
                      .actions;
    together(executor_, [&] {
      guesses_ = space_.admitted(guesses);
      maker_ = StencilMaker::of(problem.check, problem.source, rng);
    });
  }

  /// Whether the search had no way to judge designs that hold so much information.
  [[nodiscard]] bool is_saturated(double information) const {
    constexpr double sequence_ceiling = 4;  // of the small pools that judge whole sequences
    return !maker_ && (problem_.course ? information > sequence_ceiling : saturated_);
  }

  /// `count` actions beside the given ones, for a likelihood without a state. The scorer chooses
  /// until it saturates, and the stand-in goes on from there; the stand-in also makes a design
  /// alone, which is the better one unless it has overlooked other modes. The scorer polishes the
  /// winner.
  [[nodiscard]] Points find_set(Index count) {
    Points packed;
    together(executor_, [&] {
      packed = spacing_.pack(problem_.check, space_, candidates_, guesses_,
                             joined(given_.taken, given_.fixed), count);
    });
    if (values_by_samples(problem_.source, *problem_.channel_at(candidates_.front()))) {
      return set_by_samples(packed);
    }
    ScoreCriterion scores(problem_, maker_ ? checking_latents : lone_latents, executor_,
                          Rng{rng_()});
    progress_.next_phase(0.3, 4 * count);
    Points scored;
    exchange(scores).fill(scored, count, [&] { return maker_ && scores.is_saturated(); });
    Points best = std::ssize(scored) == count ? scored : packed;
    if (maker_) {
      StandInCriterion stand_in(problem_, maker_->draw(stencil_count, rng_),
                                joined(candidates_, scored), executor_, rng_());
      const Points seeds = joined(scored, candidates_);
      const auto completed = [&](Points chosen) {
        const Index kept = std::ssize(chosen);
        const Exchange smooth = exchange(stand_in, seeds);
        smooth.fill(chosen, count);
        const bool fits = std::ssize(chosen) == count;
        chosen = fits ? chosen : packed;
        smooth.improve(chosen, most_passes, fits ? kept : 0);
        return chosen;
      };
      progress_.next_phase(0.5, 40 * count);
      best = better_of(completed({}), completed(scored));
    }
    progress_.next_phase(0.7, 4 * count);
    polish(best, maker_ ? 1 : most_passes);
    return best;
  }

  /// The same, from a design that was good a step ago.
  [[nodiscard]] Points revise_set(Points chosen) {
    if (maker_) {
      StandInCriterion stand_in(problem_, maker_->draw(stencil_count / 2, rng_), candidates_,
                                executor_, rng_());
      exchange(stand_in, candidates_).improve(chosen, 1);
    } else {
      polish(chosen, 1);
    }
    return chosen;
  }

  /// What the stand-in makes of an action alone, if there is one.
  [[nodiscard]] std::optional<double> stand_in_value(const Point& action) {
    if (!maker_) {
      return std::nullopt;
    }
    const Stencils stencils = maker_->draw(2 * stencil_count, rng_);
    const auto value = [&, key = rng_()](Index) {
      return StandIn(stencils).value_with(slope_table(*problem_.channel_at(action), stencils, key));
    };
    return executor_.map(1, value).front();
  }

  /// The fixed actions and `count` more, for a likelihood with a state.
  [[nodiscard]] Points find_sequence(Index count) {
    Points plan = joined(given_.fixed, guesses_);
    plan.resize(given_.fixed.size() + to_size(count), candidates_.back());
    const Index unknowns = count * std::ssize(space_.free());
    const SequenceEditor editor(space_, candidates_, std::ssize(given_.fixed));
    return unknowns == 0 ? plan : sequences(editor).explore(plan, unknowns);
  }

  /// The same, from a whole plan that was good a step ago.
  [[nodiscard]] Points revise_sequence(const Points& plan) {
    const SequenceEditor editor(space_, candidates_, 0);
    return space_.free().empty() ? plan : sequences(editor).revise(plan);
  }

 private:
  static constexpr Index stencil_count = 256;
  static constexpr Index most_passes = 6;
  /// The scorer's pool beside a stand-in, whose gross errors it has to see, and without one.
  static constexpr Index checking_latents = 512;
  static constexpr Index lone_latents = 1024;

  [[nodiscard]] SequenceSearch sequences(const SequenceEditor& editor) {
    return {problem_, editor, maker_, executor_, progress_, rng_};
  }

  [[nodiscard]] Exchange exchange(ScoreCriterion& scores) {
    return {space_,    spacing_, given_, candidates_, scores, {.resolution = 0.01, .loss = 0.05},
            executor_, progress_};
  }

  [[nodiscard]] Exchange exchange(StandInCriterion& stand_in, const Points& seeds) {
    return {space_,    spacing_, given_, seeds, stand_in, {.resolution = 1e-3, .loss = 2e-3},
            executor_, progress_};
  }

  /// As many actions as `packed` has, chosen greedily and then exchanged once.
  [[nodiscard]] Points set_by_samples(const Points& packed) {
    SampleCriterion fits(problem_, simulations_, executor_, Rng{rng_()});
    const Exchange rough{space_,      spacing_, given_,
                         candidates_, fits,     {.resolution = 0.05, .loss = 0.05},
                         executor_,   progress_};
    progress_.next_phase(0.9, 8 * std::ssize(packed));
    Points chosen;
    rough.fill(chosen, std::ssize(packed));
    chosen = chosen.size() == packed.size() ? chosen : packed;
    rough.improve(chosen, given_.fixed.size() + chosen.size() > 1 ? 1 : 0);
    return chosen;
  }

  /// A pass takes time quadratic in the actions, and in a long design one action matters little.
  void polish(Points& chosen, Index passes) {
    constexpr std::size_t longest = 32;
    ScoreCriterion scores(problem_, maker_ ? checking_latents : lone_latents, executor_,
                          Rng{rng_()});
    scores.hold(joined(given_.fixed, chosen));
    saturated_ = scores.is_saturated();
    if (!scores.is_saturated() && chosen.size() <= longest) {
      exchange(scores).improve(chosen, passes);
    }
  }

  /// `first`, unless `second` is likely to be better. Sorted alike, they meet like noise.
  [[nodiscard]] Points better_of(Points first, Points second) {
    constexpr double convincing = 0.8;
    std::array designs{std::move(first), std::move(second)};
    for (Points& design : designs) {
      std::sort(design.begin(), design.end(), precedes);
    }
    const auto channel = [&](Index k) {
      return joint_channel(problem_, joined(given_.fixed, at(designs, k)));
    };
    const Choice choice = choose_action(problem_.check, problem_.source, {2, channel}, Rng{rng_()},
                                        {.executor = executor_, .progress = progress_.loop()});
    return designs[choice.index == 1 && choice.probability_best > convincing ? 1 : 0];
  }

  const DesignProblem& problem_;
  const Executor& executor_;
  Index simulations_;
  const Given& given_;
  SteadyProgress& progress_;
  Rng& rng_;
  BoxSpace space_;
  Spacing spacing_;
  Points candidates_;
  Points guesses_;
  std::optional<StencilMaker> maker_;
  bool saturated_ = false;  // the scorer was, by the last set
};

}  // namespace infolith::detail
