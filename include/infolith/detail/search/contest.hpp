#pragma once

// Scores some of a list of actions on the same random numbers, at any sample size that a race asks.

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include <infolith/detail/scoring/merging.hpp>
#include <infolith/planning/choice.hpp>

namespace infolith::detail {

/// The predictions of every action at all of a belief's particles, with their tables where those
/// are small. A Planner keeps them until the particles move.
struct PredictionCache {
  Stored latents;
  std::vector<Stored> predictions;
  std::vector<std::optional<MassTable>> tables;
};

/// Extends the predictions of the actions `which`, which cover the first `known` latents, to all.
/// The work is cut by action and by latent, so that a slow model spreads over many ranks even if
/// the actions are few.
inline void extend_predictions(std::vector<Stored>& predictions, const ActionChannels& actions,
                               IndexSpan which, const Stored& latents, Index known,
                               const ChoiceOptions& options) {
  constexpr Index tasks = 256;
  constexpr Index shortest = 16;
  const Index fresh = latents->size() - known;
  const Chunks chunks{fresh, std::max(shortest, fresh * std::ssize(which) / tasks)};
  const auto predict = [&](Index task) {
    const Chunk run = chunks[task % chunks.count()];
    const Index action = at(which, task / chunks.count());
    return blaming(actions, action, [&] {
      return actions.at(action)->predict(latents, {known + run.begin, run.size});
    });
  };
  const Stored empty = actions.at(which.front())->predict(latents, {});
  std::vector<Stored> parts = map_stores(*empty, chunks.count() * std::ssize(which), predict,
                                         options.executor, options.progress, "running the model");
  auto next = std::make_move_iterator(parts.begin());
  for (const Index action : which) {
    std::vector<Stored> own;
    if (known > 0) {
      own.push_back(std::move(at(predictions, action)));
    }
    own.insert(own.end(), next, next + chunks.count());
    next += chunks.count();
    at(predictions, action) = join(std::move(own));
  }
}

/// Without a cache, the pool grows with the sample size, and the contenders' predictions are kept
/// from round to round unless they would take much memory. With one, the pool is all the particles,
/// and only the simulated outcomes grow.
class Contest {
 public:
  Contest(const Checks& check, const Source& source, const ActionChannels& actions,
          const ChoiceOptions& options, Rng& rng, const PredictionCache* cache = nullptr)
      : source_(source), actions_(actions), options_(options), key_(rng()), cache_(cache) {
    if (cache != nullptr) {
      const Eigen::ArrayXd chance =
          Eigen::ArrayXd::Constant(cache->latents->size(), source.exact ? 0 : 1);
      pool_ = with_classes(check, source,
                           {cache->latents, source.weights.array(), chance, source.subject},
                           options.executor);
    } else {
      growing_.emplace(check, source, rng(), options.executor);
      predictions_.resize(to_size(actions.count));
    }
  }

  /// The most latents there are.
  [[nodiscard]] Index available() const { return growing_ ? growing_->available() : pool_->size(); }
  /// The latents that a round of this size uses.
  [[nodiscard]] Index latents(Index size) const {
    return growing_ ? std::min(size, available()) : available();
  }
  [[nodiscard]] const Source& source() const { return source_; }
  /// The model evaluations so far.
  [[nodiscard]] Index evaluations() const { return evaluations_; }

  /// The model evaluations that each of `count` actions would need for a round of this size.
  [[nodiscard]] Index cost(Index count, Index size) const {
    return growing_ ? latents(size) - (keeps(count, latents(size)) ? kept_ : 0) : 0;
  }

  /// The pool of the last round, or a larger one if that had fewer than `size` points. No round may
  /// follow.
  [[nodiscard]] const Pool& final_pool(Index size) {
    if (growing_ && pool_->size() < size) {
      pool_ = growing_->grow(size);
    }
    return *pool_;
  }

  /// `which` ascends, and holds no action that the last call left out.
  [[nodiscard]] std::vector<Score> scores(const Indices& which, Index size) {
    if (growing_) {
      grow(which, size);
    }
    const Experiments experiments(*pool_, size, Rng::stream(key_, size));
    const auto score = [&](Index k) {
      return blaming(actions_, at(which, k), [&] { return score_of(at(which, k), experiments); });
    };
    return options_.executor.map(std::ssize(which), score, options_.progress, "scoring actions");
  }

 private:
  [[nodiscard]] Score score_of(Index action, const Experiments& experiments) const {
    const SharedChannel channel = actions_.at(action);
    const Stored& known = at(cache_ != nullptr ? cache_->predictions : predictions_, action);
    const Stored predictions = known ? known : predict_all(*channel, pool_->latents);
    const auto score_on = [&](const Pool& pool) {
      return cache_ != nullptr && at(cache_->tables, action)
                 ? tabulated_gain(*at(cache_->tables, action), pool, experiments)
                 : score_action(pool, experiments, *channel, *predictions);
    };
    return with_merging_loss(std::cref(score_on), *pool_, *channel, *predictions, experiments.key);
  }

  [[nodiscard]] bool keeps(Index count, Index points) const { return count * points <= most_kept_; }

  void grow(const Indices& which, Index size) {
    constexpr Index most_numbers = 1 << 21;
    constexpr Index most_objects = 1 << 16;
    const bool first = !pool_;
    pool_ = growing_->grow(size);
    if (const SharedChannel channel = actions_.at(0); first && channel->traits.predictive) {
      most_kept_ = channel->traits.scalar ? most_numbers : most_objects;
    }
    const Index count = std::ssize(which);
    evaluations_ += count * cost(count, size);
    const bool keep = keeps(count, pool_->size());
    for (Index action = 0; action < actions_.count; ++action) {
      if (at(predictions_, action) &&
          !(keep && std::binary_search(which.begin(), which.end(), action))) {
        at(predictions_, action).reset();
      }
    }
    if (keep) {
      extend_predictions(predictions_, actions_, which, pool_->latents, kept_, options_);
    }
    kept_ = keep ? pool_->size() : 0;
  }

  const Source& source_;
  const ActionChannels& actions_;
  const ChoiceOptions& options_;
  std::uint64_t key_;
  const PredictionCache* cache_;
  std::optional<GrowingPool> growing_;
  std::optional<Pool> pool_;
  std::vector<Stored> predictions_;
  Index most_kept_ = 0;  // predictions, over all actions
  Index kept_ = 0;       // for each contender
  Index evaluations_ = 0;
};

}  // namespace infolith::detail
