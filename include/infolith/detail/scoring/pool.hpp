#pragma once

// The weighted latents on which actions are scored.

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/scoring/cell_trends.hpp>
#include <infolith/detail/scoring/target_shape.hpp>

namespace infolith::detail {

/// Points that weigh less than this share cannot change any sum.
inline constexpr double negligible_weight = 1e-20;

/// Consecutive points of one class.
struct ClassRun {
  Chunk points;
  Index label = 0;
};

[[nodiscard]] inline std::vector<ClassRun> runs_of(const Indices& classes) {
  std::vector<ClassRun> runs;
  for (Index k = 0; k < std::ssize(classes); ++k) {
    if (k == 0 || at(classes, k) != at(classes, k - 1)) {
      runs.push_back({{k, 0}, at(classes, k)});
    }
    ++runs.back().points.size;
  }
  return runs;
}

struct Pool {
  /// All points start in one class. `chances` and `shares` become the members of like names.
  Pool(Stored points, const Eigen::ArrayXd& shares, Eigen::ArrayXd chances, Subject about)
      : latents(std::move(points)),
        weights(shares / shares.sum()),
        chance(std::move(chances)),
        exact(chance.maxCoeff() == 0),
        subject(about),
        directions(exact ? 1 : directions_of(Checks{"infolith"}, *latents)) {
    classify(Indices(to_size(size())));
  }

  [[nodiscard]] Index size() const { return weights.size(); }

  /// A point that has nothing to do with `point`.
  [[nodiscard]] Index unrelated_to(Index point) const { return (point + size() / 2) % size(); }

  void classify(Indices of_points) {
    classes = std::move(of_points);
    runs = runs_of(classes);
    class_weights.resize(class_count(classes));
    class_weights = class_sums(weights);
    if (subject != Subject::latent) {
      thinness =
          (class_sums(chance * weights.square()) / class_weights.max(negligible_weight)).sum();
    }
  }

  /// Whether the runs are so short that sums go faster point by point.
  [[nodiscard]] bool is_scattered() const { return 8 * std::ssize(runs) > size(); }

  /// The sum of `terms`, one for each point, within each class.
  [[nodiscard]] Eigen::ArrayXd class_sums(const Eigen::ArrayXd& terms) const {
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(class_weights.size());
    if (is_scattered()) {
      for (Index k = 0; k < terms.size(); ++k) {
        sums[at(classes, k)] += terms[k];
      }
      return sums;
    }
    for (const ClassRun& run : runs) {
      sums[run.label] += terms.segment(run.points.begin, run.points.size).sum();
    }
    return sums;
  }

  Stored latents;
  Eigen::ArrayXd weights;  ///< They sum to 1.
  /// 1 for a random draw, 0 for a point that any pool of this size would hold, or in between.
  Eigen::ArrayXd chance;
  bool exact;  ///< The pool is the whole distribution: every chance is 0.
  Subject subject;
  Index directions;  ///< In which the latents vary, as far as their type shows.
  Indices classes;   ///< Of each point's target.
  std::vector<ClassRun> runs;
  Eigen::ArrayXd class_weights;
  /// The mean share of a randomly drawn point in its class: 1 / the points in a class, or 0 if
  /// exact.
  double thinness = 0;
  /// If the classes merge targets: the same points, so arranged that a score on them shows how much
  /// that loses. See `merging_loss`.
  std::shared_ptr<const Pool> yardstick;
  std::vector<Twins> twins;  ///< If that rests on the targets' being near each other.
  CellTrends trends;         ///< Likewise.
  SharedDevice device;       ///< For the sums over its points.
};

/// The targets of the latents, for a source that has any. Every process runs the user's code.
[[nodiscard]] inline Targets targets_of(const Checks& check, const Source& source,
                                        const Store& latents, const Executor& executor) {
  Targets targets;
  together(executor, [&] { targets = checked_targets(check, source, latents); });
  return targets;
}

/// Gives each distinct target a class, unless the pool is a thin sample of them, in which every
/// outcome would seem to reveal the target. Then cells are the classes.
[[nodiscard]] inline Pool with_classes(const Checks& check, const Source& source, Pool pool,
                                       const Executor& executor) {
  pool.device = ExecutorAccess::device(executor);
  if (pool.subject == Subject::latent) {
    return pool;
  }
  Targets targets = targets_of(check, source, *pool.latents, executor);
  pool.classify(distinct_classes(targets));
  // Real values that occur once are a continuous part of the target, however rare.
  const bool is_continuous = targets.labels.empty() && lone_points(pool.classes) > 1;
  if (pool.exact || !(is_continuous || too_thin(pool.classes))) {
    return pool;
  }
  targets.numbers = Unshear(targets.numbers)(targets.numbers);
  pool.classify(target_cells(targets, pool.weights));
  Pool yardstick = pool;
  // With fewer halvings than axes, the last ones show nothing of what the uncut axes hold.
  if (targets.labels.empty() && targets.numbers.rows() <= cell_depth(pool.weights) &&
      !source.exact && pool.subject == Subject::target && !lie_on_thin_sheet(targets.numbers)) {
    yardstick.classify(wider_cells(targets, pool.weights));
    pool.twins = twins_among(targets.numbers, pool.classes);
    pool.trends = CellTrends(targets.numbers, pool.classes, pool.weights);
  } else {
    yardstick.subject = Subject::latent_given_target;
  }
  pool.yardstick = std::make_shared<const Pool>(std::move(yardstick));
  return pool;
}

/// The points of a finite prior that have weight, as an exact pool in one class.
[[nodiscard]] inline Pool finite_pool(const Checks& check, const Source& source) {
  const Eigen::VectorXd all = checked_weights(check, source);
  Indices members = indices_of({0, all.size()});
  std::erase_if(members, [&](Index k) { return all[k] <= negligible_weight; });
  const Eigen::ArrayXd weights =
      filled_vector(std::ssize(members), [&](Index k) { return all[at(members, k)]; });
  return {source.points(members), weights, Eigen::ArrayXd::Zero(weights.size()), source.subject};
}

/// Gives pools of growing size, each of which starts with the points of the smaller ones. A finite
/// prior is thinned by priority sampling (Duffield, Lund and Thorup 2007), which is unbiased at
/// every size and ends at the prior itself.
class GrowingPool {
 public:
  GrowingPool(const Checks& check, const Source& source, std::uint64_t key, Executor executor)
      : check_(check), source_(source), key_(key), executor_(std::move(executor)) {
    if (source.points) {
      rank_points();
    }
  }

  /// The size of the largest pool.
  [[nodiscard]] Index available() const {
    return source_.points ? std::ssize(ranked_) : std::numeric_limits<Index>::max();
  }

  /// A pool of `wanted` points, or of all there are. `wanted` never falls from call to call.
  [[nodiscard]] Pool grow(Index wanted) {
    const Index size = std::min(wanted, available());
    Eigen::ArrayXd weights = Eigen::ArrayXd::Ones(size);
    Eigen::ArrayXd chance = weights;
    if (source_.points) {
      const double threshold = size < available() ? at(ranked_, size).priority : 0;
      Indices members;
      for (Index k = 0; k < size; ++k) {
        const Ranked& point = at(ranked_, k);
        weights[k] = std::max(point.weight, threshold);
        chance[k] = source_.exact ? 1 - point.weight / weights[k] : 1;
        members.push_back(point.index);
      }
      latents_ = source_.points(members);
    } else {
      draw_up_to(size);
    }
    return with_classes(check_, source_, {latents_, weights, std::move(chance), source_.subject},
                        executor_);
  }

 private:
  struct Ranked {
    double priority = 0;
    double weight = 0;
    Index index = 0;
  };

  void rank_points() {
    const Eigen::VectorXd weights = checked_weights(check_, source_);
    Rng rng{key_};
    for (Index k = 0; k < weights.size(); ++k) {
      if (weights[k] > negligible_weight) {
        ranked_.push_back({weights[k] / rng.uniform(), weights[k], k});
      }
    }
    std::sort(ranked_.begin(), ranked_.end(),
              [](const Ranked& a, const Ranked& b) { return a.priority > b.priority; });
  }

  void draw_up_to(Index size) {
    const Index drawn = latents_ ? latents_->size() : 0;
    Stored fresh = draw_spread(source_, {drawn, size - drawn}, key_, executor_);
    latents_ = latents_ ? join({latents_, fresh}) : fresh;
  }

  Checks check_;
  const Source& source_;
  std::uint64_t key_;
  Executor executor_;
  std::vector<Ranked> ranked_;
  Stored latents_;
};

}  // namespace infolith::detail
