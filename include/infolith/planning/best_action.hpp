#pragma once

#include <deque>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include <infolith/detail/search/race.hpp>

namespace infolith {
namespace detail {

/// Extends the predictions of some actions to all `points`. The work is cut by action and by point,
/// so that a slow model spreads over many ranks even if the actions are few.
template <class ChannelOf, class Latent, class Prediction>
Index extend_predictions(std::vector<std::vector<Prediction>>& predictions,
                         std::span<const Index> actions, const ChannelOf& channel_of,
                         const std::vector<Latent>& points, const ChoiceOptions& options) {
  const Index known = std::ssize(at(predictions, actions.front()));
  const Index fresh = std::ssize(points) - known;
  const Chunks chunks{fresh, std::max<Index>(16, fresh * std::ssize(actions) / 256)};
  const auto predict = [&](Index task) {
    const Chunk run = chunks[task % chunks.count()];
    const auto point = [&](Index k) -> decltype(auto) { return at(points, known + run.begin + k); };
    return channel_of(at(actions, task / chunks.count())).predict_each(run.size, point);
  };
  auto parts = options.executor.map(chunks.count() * std::ssize(actions), predict, options.progress,
                                    "running the model");
  for (Index task = 0; task < std::ssize(parts); ++task) {
    std::vector<Prediction>& all = at(predictions, at(actions, task / chunks.count()));
    all.reserve(points.size());
    std::move(at(parts, task).begin(), at(parts, task).end(), std::back_inserter(all));
  }
  return fresh * std::ssize(actions);
}

/// A Race's scorer over growing pools. It keeps the contenders' predictions from round to round,
/// unless they would take much memory.
template <class Belief, class L, class Action>
class PoolScorer {
  using Path = Channel<L, typename LatentSource<Belief>::Latent, Action>;
  using Predictions = std::vector<typename Path::Prediction>;

 public:
  PoolScorer(const Checks& check, const Belief& belief, const L& likelihood,
             const std::deque<Action>& actions, const ChoiceOptions& options, Rng& rng)
      : function_(check.function()),
        likelihood_(likelihood),
        actions_(actions),
        options_(options),
        source_(check, belief, rng(), options.executor),
        key_(rng()),
        predictions_(actions.size()) {}

  [[nodiscard]] Index available() const { return source_.available(); }
  [[nodiscard]] Index latents(Index size) const { return std::min(size, available()); }
  [[nodiscard]] bool exact() const { return source_.exact(); }
  [[nodiscard]] Index evaluations() const { return evaluations_; }

  [[nodiscard]] Index cost(Index count, Index size) const {
    return latents(size) - (keeps(count, latents(size)) ? kept_ : 0);
  }

  [[nodiscard]] std::vector<Score> scores(const std::vector<Index>& actions, Index size) {
    const Pool pool = source_.grow(size);
    const CommonDraws draws(pool, size, Rng::stream(key_, size));
    const auto channel_of = [&](Index a) { return Path(function_, likelihood_, at(actions_, a)); };
    const bool keep = keeps(std::ssize(actions), pool.size());
    forget_all_but(keep ? actions : std::vector<Index>{});
    kept_ = keep ? pool.size() : 0;
    evaluations_ +=
        keep ? extend_predictions(predictions_, actions, channel_of, source_.points(), options_)
             : std::ssize(actions) * pool.size();
    const auto score = [&](Index k) {
      const Path channel = channel_of(at(actions, k));
      const auto use = [&](const Predictions& all) {
        return score_action(channel, all, pool, draws);
      };
      return keep ? use(at(predictions_, at(actions, k)))
                  : with_predictions(channel, source_.points(), use);
    };
    return options_.executor.map(std::ssize(actions), score, options_.progress, "scoring actions");
  }

 private:
  [[nodiscard]] static bool keeps(Index count, Index points) {
    const Index most = Arithmetic<typename Path::Prediction> ? 1 << 21 : 1 << 16;
    return Path::predictive && count * points <= most;
  }

  void forget_all_but(const std::vector<Index>& actions) {
    for (Index action = 0; action < std::ssize(predictions_); ++action) {
      if (!std::binary_search(actions.begin(), actions.end(), action)) {
        at(predictions_, action) = Predictions{};
      }
    }
  }

  std::string_view function_;
  const L& likelihood_;
  const std::deque<Action>& actions_;
  const ChoiceOptions& options_;
  LatentSource<Belief> source_;
  std::uint64_t key_;
  std::vector<Predictions> predictions_;
  Index kept_ = 0;
  Index evaluations_ = 0;
};

template <class Belief, class L, class Action>
[[nodiscard]] Choice race_actions(const Checks& check, const Belief& belief, const L& likelihood,
                                  const std::deque<Action>& actions, Rng rng,
                                  const ChoiceOptions& options) {
  check_choice_options(check, options, std::ssize(actions));
  PoolScorer<Belief, L, Action> scorer(check, belief, likelihood, actions, options, rng);
  return Race(scorer, options).run(std::ssize(actions), rng);
}

}  // namespace detail

/// The action, of any range of them, whose outcome holds the most information about the latent, or
/// about its target. `belief` is a belief or any other prior. All actions are scored on the same
/// random numbers, and the samples go to those still in contention.
/// @throws std::invalid_argument if there are no actions or an option is out of range.
/// @throws std::domain_error if the model gives NaN.
template <class Belief, class L, class Actions>
[[nodiscard]] Choice best_action(const Belief& belief, const L& likelihood, Actions&& actions,
                                 Rng& rng, const ChoiceOptions& options = {}) {
  if constexpr (detail::checked_planning<Belief, L, detail::ListedAction<Actions>>()) {
    const detail::Checks check{"best_action"};
    return detail::race_actions(check, belief, likelihood, detail::action_list(check, actions),
                                Rng{rng()}, options);
  } else {
    return {};
  }
}

/// The same for actions listed in braces.
template <class Belief, class L, class Action>
[[nodiscard]] Choice best_action(const Belief& belief, const L& likelihood,
                                 std::initializer_list<Action> actions, Rng& rng,
                                 const ChoiceOptions& options = {}) {
  return best_action(belief, likelihood, std::span(actions.begin(), actions.size()), rng, options);
}

}  // namespace infolith
