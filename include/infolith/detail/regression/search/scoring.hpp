#pragma once

// What each unit would gain by entering a support, and which would gain most.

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

  [[nodiscard]] Index count() const { return count_; }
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

/// A ceiling on each single column's score, too high by at most `rough_log_error` for each
/// response. The logarithm would otherwise be most of a search's work.
[[nodiscard]] inline Vector score_ceilings(const Problem& problem, const SupportPath& path,
                                           const Remainders& left, const Scoring& scoring) {
  const Index size = left.pivots.size();
  if (size < lanes) {
    return Vector::Constant(size, infinity);
  }
  const Index count = left.residuals.cols();
  const double responses = scoring.responses();
  const double constant = responses * scoring.log_prior_pivot;
  const double* precisions = scoring.precisions.data();
  const double* residuals = left.residuals.data();
  const double* pivots = left.pivots.data();
  const double* diagonal = problem.gram.diagonal.data();
  const double* barred = path.barred.data();
  Vector ceilings(size);
  double* results = ceilings.data();
  for (Index next = 0; next < size; next += lanes) {
    const Index first = std::min(next, size - lanes);  // the last packet may overlap
    Packet squares{};
    for (Index response = 0; response < count; ++response) {
      const Packet residual = simd_load(residuals + response * size + first);
      squares += precisions[response] * residual * residual;
    }
    const Packet pivot =
        simd_max(simd_load(pivots + first), 2 * least_pivot * simd_load(diagonal + first));
    const Packet ceiling = squares / pivot - responses * simd_rough_log(pivot) + constant;
    const Packet bar = simd_load(barred + first);
    simd_store(results + first, bar < 0 ? bar : ceiling);
  }
  return ceilings;
}

/// Offers every single column that could lead. The highest ceilings of many stretches show a score
/// that enough columns reach, and only the few columns above that are scored exactly.
inline void offer_columns(const Problem& problem, const SupportPath& path, const Remainders& left,
                          const Scoring& scoring, Leaders& leaders) {
  const Vector ceilings = score_ceilings(problem, path, left, scoring);
  const Chunks stretches{ceilings.size(),
                         std::clamp<Index>(ceilings.size() / (2 * leaders.count()), lanes, 128)};
  const Vector peaks = filled_vector(stretches.count(), [&](Index index) {
    return flat(ceilings).segment(stretches[index].begin, stretches[index].size).maxCoeff();
  });
  double reached = -infinity;
  if (ceilings.size() >= lanes && leaders.count() <= peaks.size()) {
    Vector sorted = peaks;
    double* const last = sorted.data() + leaders.count() - 1;
    std::nth_element(sorted.data(), last, sorted.data() + sorted.size(), std::greater{});
    reached = *last - scoring.responses() * rough_log_error - 1e-9 * std::abs(*last);
  }
  double bar = std::fmax(reached, leaders.bar());
  for (Index index = 0; index < peaks.size(); ++index) {
    const auto [begin, size] = stretches[index];
    for (Index column = begin; peaks(index) > bar && column < begin + size; ++column) {
      if (ceilings(column) > bar && path.barred(column) == 0) {
        const double pivot =
            std::max(left.pivots(column), 2 * least_pivot * problem.gram.diagonal(column));
        double squares = 0;
        for (Index response = 0; response < left.residuals.cols(); ++response) {
          squares += scoring.precisions(response) * std::pow(left.residuals(column, response), 2);
        }
        leaders.offer(scoring.contender(at(problem.space.unit_of, column),
                                        {squares / pivot, std::log(pivot)}, 1));
        bar = std::max(bar, leaders.bar());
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

}  // namespace infolith::detail::regression
