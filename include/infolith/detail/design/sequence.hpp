#pragma once

// The search for a sequence of actions on a system with a state. Each action changes what all later
// ones show, so whole sequences are simulated, and edited a stretch at a time.

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include <infolith/detail/box/trials.hpp>
#include <infolith/detail/design/stand_in.hpp>
#include <infolith/detail/scoring/scorer.hpp>
#include <infolith/planning/design.hpp>

namespace infolith::detail {

/// Makes and edits sequences whose first `fixed` actions stay. It refers to the space.
class SequenceEditor {
 public:
  /// `feasible` are some actions of the space.
  SequenceEditor(const BoxSpace& space, Points feasible, Index fixed)
      : space_(space), feasible_(std::move(feasible)), fixed_(fixed) {}

  /// Each coordinate swings between two levels, which are mostly its limits: a system is moved most
  /// by full force, at its own rhythm.
  [[nodiscard]] Points wave(const Points& plan, Rng& rng) const {
    const auto length = static_cast<double>(std::ssize(plan) - fixed_);
    Points wanted = plan;
    double period = 0;
    for (const Index k : space_.free()) {
      period = period > 0 && rng.uniform() < 0.5 ? period : 2 * std::pow(2 * length, rng.uniform());
      const double phase = rng.uniform();
      const bool full = rng.uniform() < limit_share;
      const std::array levels{space_.at_share(k, full ? 0 : rng.uniform()),
                              space_.at_share(k, full ? 1 : rng.uniform())};
      for (Index t = fixed_; t < std::ssize(plan); ++t) {
        const double turn = static_cast<double>(t) / period + phase;
        at(wanted, t)[k] = levels[turn - std::floor(turn) < 0.5 ? 0 : 1];
      }
    }
    return towards(plan, std::move(wanted));
  }

  /// With one stretch set to a level, nudged, or cut out or repeated so that the rest shifts.
  [[nodiscard]] Points edited(const Points& plan, Rng& rng) const {
    const Index count = std::ssize(plan);
    const double u = rng.uniform();
    const auto length =
        static_cast<Index>(std::pow(static_cast<double>(count - fixed_ + 1), u * u));
    // Early actions are the ones about to be taken, and move the most that follows.
    const auto first = fixed_ + static_cast<Index>(std::pow(rng.uniform(), 1.5) *
                                                   static_cast<double>(count - fixed_));
    const Index end = std::min(first + length, count);
    const Index k = at(space_.free(), rng.below(std::ssize(space_.free())));
    const bool all = rng.uniform() < 0.5;
    const double kind = rng.uniform();
    Points wanted = plan;
    if (kind < 0.25) {
      const Index shift = (rng.uniform() < 0.5 ? -1 : 1) * std::min<Index>(length, 3);
      for (Index t = first; t < count; ++t) {
        const Point& source = at(plan, std::clamp(t + shift, fixed_, count - 1));
        all ? void(at(wanted, t) = source) : void(at(wanted, t)[k] = source[k]);
      }
      return towards(plan, std::move(wanted));
    }
    const double now = at(plan, first)[k];
    const bool is_low = space_.place(k, now) < space_.place(k, space_.at_share(k, 0.5));
    const double nudge = rng.normal() * space_.half_side(k) * std::pow(0.03, rng.uniform());
    const Point& other = at(feasible_, rng.below(std::ssize(feasible_)));
    for (Index t = first; t < end; ++t) {
      Point& action = at(wanted, t);
      if (kind < 0.65) {
        action[k] = is_low ? space_.greatest(k) : space_.least(k);
      } else if (kind < 0.75) {
        action[k] = is_low ? space_.least(k) : space_.greatest(k);
      } else if (kind < 0.9) {
        action[k] = space_.moved(k, action[k], nudge);
      } else {
        all ? void(action = other) : void(action[k] = other[k]);
      }
    }
    return towards(plan, std::move(wanted));
  }

 private:
  static constexpr double limit_share = 0.85;

  [[nodiscard]] Points towards(const Points& plan, Points wanted) const {
    for (Index t = fixed_; t < std::ssize(plan); ++t) {
      if (!coincide(at(plan, t), at(wanted, t))) {
        at(wanted, t) = space_.towards(at(plan, t), std::move(at(wanted, t)));
      }
    }
    return wanted;
  }

  const BoxSpace& space_;
  Points feasible_;
  Index fixed_;
};

class SequenceSearch {
 public:
  /// It refers to all that it is given.
  SequenceSearch(const DesignProblem& problem, const SequenceEditor& editor,
                 const std::optional<StencilMaker>& maker, const Executor& executor,
                 SteadyProgress& progress, Rng& rng)
      : problem_(problem),
        editor_(editor),
        maker_(maker),
        executor_(executor),
        progress_(progress),
        rng_(rng) {}

  /// From waves and from `start`, by rounds that halve the sequences and judge them more closely.
  /// `unknowns` is the number of coordinates to choose.
  [[nodiscard]] Points explore(const Points& start, Index unknowns) {
    const Index waves = maker_ ? 256 : 64;
    std::vector<Points> plans{start};
    together(executor_, [&] {
      while (std::ssize(plans) < waves) {
        plans.push_back(editor_.wave(start, rng_));
      }
    });
    Index samples = least_samples;
    Index rounds = std::clamp<Index>(unknowns / 2, 4, 100) / (maker_ ? 1 : 4);
    for (Index kept = maker_ ? 16 : 4; kept > 0; kept /= 2) {
      progress_.next_phase(0.9 / std::sqrt(static_cast<double>(kept)), kept * rounds);
      plans = best_of(std::move(plans), kept, 2 * samples);
      for (Points& plan : plans) {
        plan = improve(std::move(plan), rounds, samples);
      }
      samples += samples / 2;
      rounds += rounds / 3;
    }
    return plans.front();
  }

  /// For a plan that was good a step ago.
  [[nodiscard]] Points revise(Points plan) {
    constexpr Index rounds = 10;
    return improve(std::move(plan), maker_ ? rounds : rounds / 4, least_samples);
  }

 private:
  static constexpr Index least_samples = 16;
  using Judge = std::function<double(const Points&)>;

  /// On random numbers of its own: by the stand-in if there is one, and otherwise by the scorer.
  [[nodiscard]] Judge judge(Index samples) {
    constexpr Index latents_per_sample = 4;
    const Course& course = problem_.course.value();
    if (!maker_) {
      const Pool pool = GrowingPool(problem_.check, problem_.source, rng_(), executor_)
                            .grow(latents_per_sample * samples);
      return [&course, pool,
              experiments = Experiments(pool, 2 * samples, Rng{rng_()})](const Points& plan) {
        const Score score =
            score_action(pool, experiments, *course.channel_along(plan), *pool.latents);
        return score.value + (pool.subject == Subject::target ? 0 : score.doubt);
      };
    }
    return [&course, stencils = maker_->draw(samples, rng_), key = rng_()](const Points& plan) {
      return StandIn(stencils).value_with(slope_table(stencils, [&](Index k, Slopes& slopes) {
        Rng rng = Rng::stream(key, k);
        course.walk(*stencils.latents, stencils[k].begin, plan, rng, [&](const Channel& channel) {
          add_slopes(channel, stencils, k, rng(), slopes);
        });
      }));
    };
  }

  [[nodiscard]] std::vector<double> values(const Judge& worth, const std::vector<Points>& plans) {
    return executor_.map(
        std::ssize(plans), [&](Index k) { return worth(at(plans, k)); }, progress_.loop());
  }

  [[nodiscard]] static Indices best_first(const std::vector<double>& found) {
    Indices order = indices_of({0, std::ssize(found)});
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return at(found, a) > at(found, b); });
    return order;
  }

  [[nodiscard]] std::vector<Points> best_of(std::vector<Points> plans, Index count, Index samples) {
    Indices order = best_first(values(judge(samples), plans));
    order.resize(to_size(count));
    return mapped(order, [&](Index k) { return std::move(at(plans, k)); });
  }

  /// Each round tries some edits, and then the best of them together with the next best. Fresh
  /// random numbers every few rounds keep it from fitting their luck.
  [[nodiscard]] Points improve(Points plan, Index rounds, Index samples) {
    constexpr Index edits = 15;
    constexpr Index rounds_per_judge = 5;
    Judge worth;
    std::vector<Points> plans;
    for (Index round = 0; round < rounds; ++round) {
      worth = round % rounds_per_judge == 0 ? judge(samples) : worth;
      plans.insert(plans.begin(), plan);
      together(executor_, [&] {
        for (Index tries = 0; std::ssize(plans) <= edits && tries < 4 * edits; ++tries) {
          if (Points next = editor_.edited(plan, rng_);
              !std::equal(next.begin(), next.end(), plan.begin(), coincide)) {
            plans.push_back(std::move(next));
          }
        }
      });
      const std::vector<double> found = values(worth, plans);
      Indices better = best_first(found);
      std::erase_if(better, [&](Index k) { return !(at(found, k) > found.front()); });
      std::vector<Points> merged;
      for (std::size_t j = 1; j < better.size(); ++j) {
        merged.push_back(with_edit(at(plans, better.front()), plan, at(plans, better[j])));
      }
      if (!better.empty()) {
        plan = std::move(at(plans, better.front()));
      }
      plans = std::move(merged);
    }
    return plan;
  }

  /// `plan`, with the actions that an edit changed from `before` to `after`.
  [[nodiscard]] static Points with_edit(Points plan, const Points& before, const Points& after) {
    for (std::size_t t = 0; t < plan.size(); ++t) {
      if (!coincide(before[t], after[t])) {
        plan[t] = after[t];
      }
    }
    return plan;
  }

  const DesignProblem& problem_;
  const SequenceEditor& editor_;
  const std::optional<StencilMaker>& maker_;
  const Executor& executor_;
  SteadyProgress& progress_;
  Rng& rng_;
};

}  // namespace infolith::detail
