#pragma once

// The ways in which a design's search judges what one action adds to the others.

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <infolith/detail/box/trials.hpp>
#include <infolith/detail/design/stand_in.hpp>
#include <infolith/detail/problem/joint_channel.hpp>
#include <infolith/detail/samples/joint_draws.hpp>
#include <infolith/detail/scoring/scorer.hpp>

namespace infolith::detail {

class Criterion {
 public:
  virtual ~Criterion() = default;

  /// Gains are then those beside these actions.
  virtual void hold(const Points& others) = 0;
  /// In nats. It is called concurrently.
  [[nodiscard]] virtual double gain(const Point& action) const = 0;
  /// Whether a gain is greater beyond its error.
  [[nodiscard]] virtual bool beats(const Point& newcomer, const Point& incumbent) const = 0;
  /// Whether the actions held leave it unable to judge another.
  [[nodiscard]] virtual bool is_saturated() const { return false; }
};

/// The channel of some actions without a state, as one measurement.
[[nodiscard]] inline SharedChannel joint_channel(const BoxProblem& problem, const Points& actions) {
  return joint_channel(
      {std::ssize(actions), [&](Index k) { return problem.channel_at(at(actions, k)); }},
      indices_of({0, std::ssize(actions)}));
}

class StandInCriterion final : public Criterion {
 public:
  /// It refers to the problem and the executor, and runs the model only once at `candidates`.
  StandInCriterion(const BoxProblem& problem, Stencils stencils, const Points& candidates,
                   const Executor& executor, std::uint64_t key)
      : problem_(problem),
        executor_(executor),
        stencils_(std::move(stencils)),
        key_(key),
        held_(stencils_) {
    remember(candidates);
  }

  void hold(const Points& others) override {
    remember(others);
    held_ = StandIn(stencils_);
    for (const Point& action : others) {
      held_.add(known_.at(action));
    }
    base_ = held_.value();
  }

  [[nodiscard]] double gain(const Point& action) const override {
    const auto found = known_.find(action);
    return held_.value_with(found != known_.end() ? found->second : slopes_at(action)) - base_;
  }

  [[nodiscard]] bool beats(const Point& newcomer, const Point& incumbent) const override {
    constexpr double least_share = 1e-3;
    return gain(newcomer) > (1 + least_share) * gain(incumbent);
  }

 private:
  [[nodiscard]] Columns slopes_at(const Point& action) const {
    return slope_table(*problem_.channel_at(action), stencils_, key_);
  }

  void remember(Points actions) {
    std::erase_if(actions, [&](const Point& action) { return known_.contains(action); });
    std::vector<Columns> tables =
        executor_.map(std::ssize(actions), [&](Index k) { return slopes_at(at(actions, k)); });
    for (std::size_t k = 0; k < actions.size(); ++k) {
      known_.emplace(actions[k], std::move(tables[k]));
    }
  }

  const BoxProblem& problem_;
  const Executor& executor_;
  Stencils stencils_;
  std::uint64_t key_;
  std::map<Point, Columns, PointOrder> known_;
  StandIn held_;
  double base_ = 0;
};

[[nodiscard]] inline bool is_clearly_ahead(Score newcomer, const Score& incumbent) {
  constexpr double errors_ahead = 2.5;  // the newcomer is the luckiest of many
  constexpr double least_gain = 1e-5;   // of the kernel's rounding
  newcomer.add(incumbent, -1);
  return newcomer.value > errors_ahead * newcomer.error() + least_gain;
}

/// The scorer's own estimate, which sees every mode but is noisy and has a ceiling.
class ScoreCriterion final : public Criterion {
 public:
  /// It refers to the problem and the executor.
  ScoreCriterion(const BoxProblem& problem, Index latents, const Executor& executor, Rng rng)
      : problem_(problem),
        executor_(executor),
        pool_(GrowingPool(problem.check, problem.source, rng(), executor).grow(latents)),
        fresh_(pool_, latents / 2, rng),
        experiments_(fresh_) {}

  void hold(const Points& others) override {
    constexpr std::size_t most_stacked = 32;  // beyond this, posteriors are the faster record
    const bool extends = others.size() == held_.size() + 1 &&
                         std::equal(held_.begin(), held_.end(), others.begin(), coincide);
    together(executor_, [&] {
      const bool restacks = others.size() == most_stacked + 1;
      if (extends && !restacks) {
        take(*problem_.channel_at(others.back()));
        return;
      }
      experiments_ = fresh_;
      experiments_.may_stack = others.size() <= most_stacked;
      if (!others.empty() && experiments_.may_stack &&
          problem_.channel_at(others[0])->is_gaussian()) {
        take(*joint_channel(problem_, others));
        return;
      }
      for (const Point& action : others) {
        take(*problem_.channel_at(action));
      }
    });
    held_ = others;
  }

  [[nodiscard]] double gain(const Point& action) const override {
    const Score own = score(action);
    const double hidden =
        pool_.subject == Subject::target ? 0 : own.doubt - experiments_.total.doubt;
    return own.value + hidden;
  }

  [[nodiscard]] bool beats(const Point& newcomer, const Point& incumbent) const override {
    return is_clearly_ahead(score(newcomer), score(incumbent));
  }

  [[nodiscard]] bool is_saturated() const override { return experiments_.total.at_ceiling(); }

 private:
  void take(const Channel& channel) {
    take_action(pool_, experiments_, channel, *predict_all(channel, pool_.latents));
  }

  [[nodiscard]] Score score(const Point& action) const {
    const SharedChannel channel = problem_.channel_at(action);
    return score_action(pool_, experiments_, *channel, *predict_all(*channel, pool_.latents));
  }

  const BoxProblem& problem_;
  const Executor& executor_;
  Pool pool_;
  Experiments fresh_;
  Experiments experiments_;
  Points held_;
};

/// Quick fits to simulated outcomes, for a likelihood with no density.
class SampleCriterion final : public Criterion {
 public:
  /// It refers to the problem.
  SampleCriterion(const BoxProblem& problem, Index runs, const Executor& executor, Rng rng)
      : problem_(problem), draws_(problem.check, problem.source, executor, rng), key_(rng()) {
    draws_.grow(runs);
  }

  void hold(const Points& others) override {
    held_.clear();
    for (const Point& action : others) {
      held_.push_back({problem_.channel_at(action), Rng::stream(key_, std::ssize(held_) + 1)()});
    }
    std::vector<DrawnOutcomes*> lists;
    for (DrawnOutcomes& list : held_) {
      lists.push_back(&list);
    }
    draws_.extend(lists, draws_.size(), {}, {});
  }

  /// With the others' information, which is the same for all.
  [[nodiscard]] double gain(const Point& action) const override { return score(action).value; }

  [[nodiscard]] bool beats(const Point& newcomer, const Point& incumbent) const override {
    return is_clearly_ahead(score(newcomer), score(incumbent));
  }

 private:
  [[nodiscard]] Score score(const Point& action) const {
    return draws_.try_out(problem_.channel_at(action), key_, held_);
  }

  const BoxProblem& problem_;
  JointDraws draws_;
  std::uint64_t key_;
  std::vector<DrawnOutcomes> held_;
};

}  // namespace infolith::detail
