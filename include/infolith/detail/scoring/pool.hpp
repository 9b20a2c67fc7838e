#pragma once

// The weighted latents on which all actions are scored.

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <infolith/detail/scoring/subject.hpp>
#include <infolith/planning/observation.hpp>
#include <infolith/planning/resampling.hpp>

namespace infolith::detail {

/// Points that weigh less than this share cannot change any sum.
inline constexpr double negligible_weight = 1e-18;

/// All that scoring needs to know of the latents, besides their predictions.
struct Pool {
  Eigen::ArrayXd weights;  ///< They sum to 1.
  /// 1 for a random draw, 0 for a point that any pool of this size would hold, or in between.
  Eigen::ArrayXd chance;
  bool exact = false;  ///< The pool is the whole distribution: every chance is 0.
  Subject subject = Subject::latent;
  std::vector<Index> classes{};  ///< Of each point's target.
  Index class_count = 0;
  std::vector<Chunk> runs{};  ///< Of consecutive points in one class.

  [[nodiscard]] Index size() const { return weights.size(); }

  /// The sum of `terms`, one for each point, within each class.
  template <class Terms>
  [[nodiscard]] Eigen::ArrayXd class_sums(const Terms& terms) const {
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(class_count);
    for (const Chunk run : runs) {
      sums[at(classes, run.begin)] += terms.segment(run.begin, run.size).sum();
    }
    return sums;
  }
};

template <class Belief, class Latent>
[[nodiscard]] Pool make_pool(const Checks& check, const Belief& belief,
                             [[maybe_unused]] const std::vector<Latent>& points,
                             const Eigen::ArrayXd& weights, Eigen::ArrayXd chance,
                             [[maybe_unused]] const Executor& executor) {
  const bool exact = (chance == 0).all();
  Pool pool{weights / weights.sum(), std::move(chance), exact, subject_of<Belief>};
  if constexpr (subject_of<Belief> != Subject::latent) {
    together(executor, [&] {
      pool.classes = target_classes(check, prior_in(belief), points, pool.weights, exact);
    });
    pool.class_count = *std::max_element(pool.classes.begin(), pool.classes.end()) + 1;
    for (Index k = 0; k < pool.size(); ++k) {
      if (k == 0 || at(pool.classes, k) != at(pool.classes, k - 1)) {
        pool.runs.push_back({k, 0});
      }
      ++pool.runs.back().size;
    }
  }
  return pool;
}

/// Whether a finite prior is the distribution itself. A belief's particles are only a sample of it.
template <class P>
[[nodiscard]] bool is_exact_prior([[maybe_unused]] const P& prior) {
  if constexpr (requires { static_cast<bool>(prior.exact()); }) {
    return prior.exact();
  } else {
    return FinitePrior<P>;
  }
}

/// Gives pools of growing size, each of which starts with the points of the smaller ones. A finite
/// prior is thinned by priority sampling (Duffield, Lund and Thorup 2007), which is unbiased at
/// every size and ends at the prior itself.
template <class Belief>
class LatentSource {
  using P = PriorIn<Belief>;

 public:
  using Latent = LatentOf<P>;

  LatentSource(const Checks& check, const Belief& belief, std::uint64_t key, Executor executor)
      : check_(check),
        belief_(belief),
        object_(as_prior(prior_in(belief))),
        key_(key),
        executor_(std::move(executor)) {
    if constexpr (FinitePrior<P>) {
      rank_points();
    }
  }

  /// The size of the largest pool.
  [[nodiscard]] Index available() const {
    return FinitePrior<P> ? std::ssize(ranked_) : std::numeric_limits<Index>::max();
  }
  [[nodiscard]] bool exact() const { return is_exact_prior(object_); }

  /// Those of the last pool.
  [[nodiscard]] const std::vector<Latent>& points() const { return points_; }

  /// A pool of `wanted` points, or of all there are. `wanted` never falls from call to call.
  [[nodiscard]] Pool grow(Index wanted) {
    const Index size = std::min(wanted, available());
    Eigen::ArrayXd weights = Eigen::ArrayXd::Ones(size);
    Eigen::ArrayXd chance = weights;
    if constexpr (FinitePrior<P>) {
      const auto& all = object_.points();
      const double threshold = size < available() ? at(ranked_, size).priority : 0;
      for (Index k = 0; k < size; ++k) {
        const Ranked& point = at(ranked_, k);
        weights[k] = std::max(point.weight, threshold);
        chance[k] = exact() ? 1 - point.weight / weights[k] : 1;
        if (k >= std::ssize(points_)) {
          points_.push_back(std::begin(all)[point.index]);
        }
      }
    } else {
      draw_up_to(size);
    }
    return make_pool(check_, belief_, points_, weights, std::move(chance), executor_);
  }

 private:
  struct Ranked {
    double priority = 0;
    double weight = 0;
    Index index = 0;
  };

  void rank_points() {
    Eigen::VectorXd weights = object_.weights();
    check_.size("the prior's weights", weights.size(), std::ranges::ssize(object_.points()));
    check_.weights("the prior's weights", weights);
    weights /= weights.sum();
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
    const Index drawn = std::ssize(points_);
    const Chunks chunks{size - drawn, 128};
    const auto draw = [&](Index chunk) {
      std::vector<Latent> part;
      for (Index k = 0; k < chunks[chunk].size; ++k) {
        Rng rng = Rng::stream(key_, drawn + chunks[chunk].begin + k);
        part.push_back(object_.sample(rng));
      }
      return part;
    };
    for (std::vector<Latent>& part : executor_.map(chunks.count(), draw)) {
      std::move(part.begin(), part.end(), std::back_inserter(points_));
    }
  }

  Checks check_;
  const Belief& belief_;
  decltype(as_prior(std::declval<const P&>())) object_;
  std::uint64_t key_;
  Executor executor_;
  std::vector<Ranked> ranked_;
  std::vector<Latent> points_;
};

}  // namespace infolith::detail
