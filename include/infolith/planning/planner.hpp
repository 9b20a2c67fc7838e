#pragma once

#include <deque>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/planning/best_action.hpp>
#include <infolith/planning/particle_belief.hpp>

namespace infolith {

/// `best_action` for a loop whose likelihood and actions stay the same. It keeps every particle's
/// prediction for every action until the particles move, so most steps never run the model. That
/// takes memory in proportion to particles times actions. It is not thread-safe.
template <class Latent, class L, class Action>
class Planner {
  using Path = detail::Channel<L, Latent, Action>;
  using Predictions = std::vector<typename Path::Prediction>;
  using Points = std::shared_ptr<const std::vector<Latent>>;

 public:
  /// `belief` only shows the latent's type.
  /// @throws std::invalid_argument as `best_action` does, and for a budget: all particles are run.
  template <class Belief, class Actions = std::vector<Action>>
  Planner(const Belief& /*belief*/, L likelihood, Actions&& actions, ChoiceOptions options = {})
      : likelihood_(std::move(likelihood)),
        actions_(detail::action_list(check, actions)),
        options_(std::move(options)) {
    static_assert(detail::checked_likelihood<L, Latent, Action>());
    detail::check_choice_options(check, options_, size());
    check.that(!options_.max_evaluations,
               "a planner runs every particle, so it takes no max_evaluations");
  }

  /// `belief` is a ParticleBelief or a ModelBelief, with or without a target.
  template <class Belief>
  [[nodiscard]] Choice choose(const Belief& belief, Rng& rng) {
    const auto& particles = detail::prior_in(belief);
    Rng own{rng()};
    const Index evaluations = refresh(detail::BeliefAccess::shared_points(particles));
    const auto chance = Eigen::ArrayXd::Constant(std::ssize(*points_), particles.exact() ? 0 : 1);
    Scorer scorer{*this,
                  detail::make_pool(check, belief, *points_, particles.weights().array(), chance,
                                    options_.executor),
                  own(), evaluations};
    return detail::Race(scorer, options_).run(size(), own);
  }

  /// `belief.update` for the action at `index`, from the predictions at hand.
  /// @throws std::invalid_argument if there is no such action, and as `belief.update` does.
  template <class Belief, class Outcome>
  UpdateReport update(Belief& belief, Index index, const Outcome& outcome, Rng& rng) const {
    const Action& taken = action(index);
    Eigen::ArrayXd known;
    if constexpr (Path::predictive) {
      const auto y = detail::owned_copy(outcome);
      detail::check_outcome(check, y);
      if (detail::BeliefAccess::shared_points(belief) == points_) {
        known = detail::log_densities(channel(index), y, detail::at(predictions_, index),
                                      {0, std::ssize(*points_)});
      }
    }
    return detail::BeliefAccess::update(belief, likelihood_, taken, outcome, rng,
                                        detail::entries_of(known));
  }

  /// @throws std::invalid_argument if there is no such action.
  [[nodiscard]] const Action& action(Index index) const {
    check.index("index", index, size());
    return detail::at(actions_, index);
  }
  [[nodiscard]] Index size() const { return std::ssize(actions_); }
  [[nodiscard]] const L& likelihood() const { return likelihood_; }

 private:
  static constexpr detail::Checks check{"Planner"};

  /// A Race's scorer over all particles. Only the simulated outcomes grow from round to round.
  struct Scorer {
    const Planner& planner;
    detail::Pool pool;
    std::uint64_t key = 0;
    Index spent = 0;

    [[nodiscard]] Index available() const { return pool.size(); }
    [[nodiscard]] bool exact() const { return pool.exact; }
    [[nodiscard]] Index evaluations() const { return spent; }
    [[nodiscard]] static Index cost(Index /*count*/, Index /*size*/) { return 0; }
    [[nodiscard]] Index latents(Index /*size*/) const { return pool.size(); }

    [[nodiscard]] std::vector<detail::Score> scores(const std::vector<Index>& actions,
                                                    Index size) const {
      const detail::CommonDraws draws(pool, size, Rng::stream(key, size));
      const auto score = [&](Index k) {
        const Index action = detail::at(actions, k);
        const std::optional<detail::MassTable>& table = detail::at(planner.tables_, action);
        return table ? detail::tabulated_score(*table, pool)
                     : detail::score_action(planner.channel(action), planner.predictions(action),
                                            pool, draws);
      };
      const ChoiceOptions& options = planner.options_;
      return options.executor.map(std::ssize(actions), score, options.progress, "scoring actions");
    }
  };

  [[nodiscard]] Path channel(Index index) const {
    return {check.function(), likelihood_, detail::at(actions_, index)};
  }

  [[nodiscard]] const Predictions& predictions([[maybe_unused]] Index index) const {
    if constexpr (Path::predictive) {
      return detail::at(predictions_, index);
    } else {
      return *points_;
    }
  }

  /// Returns the number of model evaluations. If it throws, nothing is kept.
  Index refresh(const Points& points) {
    if (points == points_) {
      return 0;
    }
    points_ = points;
    try {
      predictions_.assign(actions_.size(), {});
      if constexpr (Path::predictive) {
        std::vector<Index> all(actions_.size());
        std::iota(all.begin(), all.end(), Index{0});
        const auto channel_of = [&](Index index) { return channel(index); };
        detail::extend_predictions(predictions_, all, channel_of, *points_, options_);
      }
      const auto narrow_table = [&](Index index) {
        std::optional<detail::MassTable> table =
            detail::tabulate(channel(index), predictions(index));
        const bool small =
            table && (table->masses.cols() <= 8 || table->masses.size() * size() <= 1 << 25);
        return small ? std::move(table) : std::nullopt;
      };
      tables_.clear();
      tables_ = options_.executor.map(size(), narrow_table);
    } catch (...) {
      points_.reset();
      throw;
    }
    return size() * std::ssize(*points_);
  }

  L likelihood_;
  std::deque<Action> actions_;
  ChoiceOptions options_;
  Points points_;  // those that the predictions and tables belong to
  std::vector<Predictions> predictions_;
  std::vector<std::optional<detail::MassTable>> tables_;
};

template <class Belief, class L, class Actions>
Planner(const Belief&, L, Actions&&, ChoiceOptions = {})
    -> Planner<LatentOf<detail::PriorIn<Belief>>, L, detail::ListedAction<Actions>>;

}  // namespace infolith
