#pragma once

#include <infolith/detail/regression/search/path.hpp>

namespace infolith::detail::regression {

/// The two parts of J for a block A and right-hand sides B: tr(Bᵀ A⁻¹ B) and log det A.
struct BlockTerms {
  double quadratic = 0;
  double log_determinant = 0;
};

[[nodiscard]] inline BlockTerms block_terms(const Matrix& block, Matrix sides) {
  const Cholesky factor(block);
  return {sum_of_squares(factor.whitened(std::move(sides))), factor.log_determinant()};
}

struct Contender {
  Index unit = 0;
  double score = 0;
  double quadratic = 0;  ///< Its share of the score.
};

/// Scores are twice a change in J, less a constant for each column. The constant is the one that
/// makes a group's score its gain in evidence, so that groups of different sizes compare fairly in
/// any unit of y.
struct Scoring {
  Vector precisions;  ///< 1 / noise variance of each standardised response.
  double log_prior_pivot = 0;

  [[nodiscard]] double responses() const { return static_cast<double>(precisions.size()); }

  [[nodiscard]] double score(const BlockTerms& terms, Index columns) const {
    return terms.quadratic -
           responses() * (terms.log_determinant - static_cast<double>(columns) * log_prior_pivot);
  }

  [[nodiscard]] Contender contender(Index unit, const BlockTerms& terms, Index columns) const {
    return {unit, score(terms, columns), terms.quadratic};
  }

  /// Right-hand sides in units of the noise.
  [[nodiscard]] Matrix scaled(Matrix sides) const {
    for (Index response = 0; response < sides.cols(); ++response) {
      sides.col(response) *= std::sqrt(precisions(response));
    }
    return sides;
  }
};

/// Without `precisions`, the noise is what the path leaves unexplained so far.
[[nodiscard]] inline Scoring scoring_of(const Problem& problem, const SupportPath& path,
                                        const std::optional<Vector>& precisions) {
  Scoring scoring{precisions.value_or(problem.gram.total),
                  std::log(path.penalty) + problem.log_typical_shape};
  for (Index response = 0; !precisions && response < scoring.precisions.size(); ++response) {
    scoring.precisions(response) =
        problem.free_rows / path.unexplained(problem.gram, response, path.factor.size());
  }
  return scoring;
}

/// Whether `score` beats `rival` by more than rounding. Ties thus stay with the lower index.
[[nodiscard]] inline bool beats(double score, double rival) {
  return score - 1e-12 * (1 + std::abs(score)) > rival;
}

/// The best so many contenders that beat the score `least`, the best first.
class Leaders {
 public:
  Leaders(Index count, double least) : count_(count), least_(least) {}

  [[nodiscard]] const std::vector<Contender>& list() const { return list_; }

  /// The score that a newcomer must beat.
  [[nodiscard]] double bar() const {
    return std::ssize(list_) < count_ ? least_ : list_.back().score;
  }

  bool offer(Contender contender) {
    if (!beats(contender.score, bar())) {
      return false;
    }
    if (std::ssize(list_) < count_) {
      list_.emplace_back();
    }
    auto place = list_.end() - 1;
    for (; place != list_.begin() && beats(contender.score, place[-1].score); --place) {
      *place = place[-1];
    }
    *place = contender;
    return true;
  }

 private:
  Index count_;
  double least_;
  std::vector<Contender> list_;
};

/// Offers every single column, a stretch at a time. As log x <= x - 1, a score is at most linear in
/// 1 / pivot, and that bound dismisses nearly all stretches with no division and no logarithm.
inline void offer_columns(const Problem& problem, const SupportPath& path, const Remainders& left,
                          const Scoring& scoring, Leaders& leaders) {
  constexpr int longest = 64;
  using Stretch = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::ColMajor, longest>;
  const double responses = scoring.responses();
  double touching = problem.gram.weight;  // the pivot at which the bound is exact
  double log_touching = std::log(touching);
  const Chunks stretches{left.pivots.size(), longest};
  for (Index index = 0; index < stretches.count(); ++index) {
    const auto [begin, size] = stretches[index];
    const auto stretch_of = [begin = begin, size = size](const auto& values) {
      return Eigen::ArrayXd::Map(values.data() + begin, size);
    };
    Stretch squares = scoring.precisions(0) * stretch_of(left.residuals).square();
    for (Index response = 1; response < left.residuals.cols(); ++response) {
      squares += scoring.precisions(response) * stretch_of(left.residuals.col(response)).square();
    }
    const double slope = leaders.bar() + responses * (1 + log_touching - scoring.log_prior_pivot);
    const auto bounds = squares - slope * stretch_of(left.pivots) + responses * touching;
    if (slope > -infinity && (bounds + stretch_of(path.barred)).maxCoeff() <= 0) {
      continue;
    }
    const Stretch pivots =
        stretch_of(left.pivots).max(2 * least_pivot * stretch_of(problem.gram.diagonal));
    const Stretch logs = pivots.log();
    const Stretch quadratics = squares / pivots;
    const Stretch scores =
        quadratics - responses * (logs - scoring.log_prior_pivot) + stretch_of(path.barred);
    double bar = leaders.bar();
    for (Index offset = 0; offset < size; ++offset) {
      if (scores(offset) > bar && leaders.offer({at(problem.space.unit_of, begin + offset),
                                                 scores(offset), quadratics(offset)})) {
        touching = pivots(offset);
        log_touching = logs(offset);
        bar = leaders.bar();
      }
    }
  }
}

/// The `count` best units outside the path, given what is `left`, of those that beat `least`.
[[nodiscard]] inline std::vector<Contender> best_units(const Problem& problem,
                                                       const SupportPath& path,
                                                       const Remainders& left,
                                                       const Scoring& scoring, Index count,
                                                       double least = -infinity) {
  Leaders leaders{count, least};
  offer_columns(problem, path, left, scoring, leaders);
  for (Index group = 0; group < std::ssize(left.blocks); ++group) {
    const Index unit = at(problem.space.groups, group);
    if (!path.taken[to_size(unit)]) {
      const IndexSpan members = problem.space.columns(unit);
      const BlockTerms terms =
          block_terms(at(left.blocks, group), scoring.scaled(rows_of(left.residuals, members)));
      leaders.offer(scoring.contender(unit, terms, std::ssize(members)));
    }
  }
  return leaders.list();
}

/// The unit to add next, if any is left. An unknown noise is what remains after it has entered, so
/// a winner that explains much is judged again under that smaller noise.
[[nodiscard]] inline std::vector<Contender> next_unit(const Problem& problem,
                                                      const SupportPath& path,
                                                      const std::optional<Vector>& precisions) {
  Scoring scoring = scoring_of(problem, path, precisions);
  std::vector<Contender> best = best_units(problem, path, path.left, scoring, 1);
  if (precisions || best.empty()) {
    return best;
  }
  const double explained = best.front().quadratic / (scoring.responses() * problem.free_rows);
  if (explained < 0.25) {
    return best;
  }
  scoring.precisions /= std::max(1 - explained, 1e-9);
  return best_units(problem, path, path.left, scoring, 1);
}

/// The columns of each path's leading units, taking turns between the paths.
[[nodiscard]] inline Indices likely_columns(const Problem& problem,
                                            const std::vector<SupportPath*>& paths,
                                            const std::optional<Vector>& precisions, Index count) {
  const Index depth = std::min(count, 2 + count / std::ssize(paths));
  const auto lists = mapped(paths, [&](const SupportPath* path) {
    return best_units(problem, *path, path->left, scoring_of(problem, *path, precisions), depth);
  });
  Indices columns;
  for (Index rank = 0; rank < depth; ++rank) {
    for (const std::vector<Contender>& list : lists) {
      if (rank < std::ssize(list)) {
        const IndexSpan members = problem.space.columns(at(list, rank).unit);
        columns.insert(columns.end(), members.begin(), members.end());
      }
    }
  }
  return columns;
}

/// Grows paths of one size to `size` units, or until none is left. They advance in step, so that
/// they share the passes over X. Those also fetch what about `later` more steps would need.
inline void grow_paths(const Problem& problem, std::vector<SupportPath*> growing, Index size,
                       const std::optional<Vector>& precisions, const Tick& tick, Index later = 0) {
  for (Index step = growing.front()->size(); step < size && !growing.empty(); ++step) {
    const auto likeliest = [&](Index count) {
      return likely_columns(problem, growing, precisions, count);
    };
    const Index steps = size - step + later;
    Forecast forecast{steps * std::ssize(growing) * 3 / 2 - 1, likeliest};
    if (const Remainders& left = growing.front()->left;
        growing.size() == 1 && left.residuals.cols() == 1) {
      forecast.needed = steps - 1;  // a rehearsal is seldom wrong, so it needs no margin
      forecast.residuals = {left.residuals.data(), to_size(left.residuals.size())};
      forecast.pivots = span_of(left.pivots);
    }
    catch_up(problem, growing, forecast);
    for (SupportPath* path : growing) {
      for (const Contender& best : next_unit(problem, *path, precisions)) {
        path->add(problem, best.unit);
      }
    }
    std::erase_if(growing, [&](const SupportPath* path) { return path->size() <= step; });
    tick(step + 1);
  }
}

/// A path of `size` units for each penalty, the forced ones first. Where such paths were grown
/// before, `beginnings` holds their units.
[[nodiscard]] inline std::vector<SupportPath> greedy_paths(
    const Problem& problem, const std::vector<double>& penalties, Index size,
    const std::optional<Vector>& precisions, const Tick& tick,
    const std::vector<Indices>& beginnings = {}) {
  std::vector<SupportPath> paths;
  paths.reserve(penalties.size());
  std::vector<SupportPath*> growing;
  growing.reserve(penalties.size());
  for (Index index = 0; index < std::ssize(penalties); ++index) {
    const Indices& first = beginnings.empty() ? problem.space.forced : at(beginnings, index);
    growing.push_back(&paths.emplace_back(problem, at(penalties, index), first));
  }
  grow_paths(problem, std::move(growing), size, precisions, tick);
  return paths;
}

}  // namespace infolith::detail::regression
