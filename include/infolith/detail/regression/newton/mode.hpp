#pragma once

#include <infolith/detail/regression/newton/bounds.hpp>
#include <infolith/detail/regression/outcomes/outcome.hpp>
#include <infolith/detail/regression/search/swept.hpp>

namespace infolith::detail::regression {

/// One call for an outcome whose posterior has no closed form.
struct OutcomeTask {
  const Task& task;
  const Outcome& outcome;
  StandardisedRows rows;  ///< All of them, without their weights.
  Vector weights;
  Matrix intercepts;  ///< Columns that are in every model, with a flat prior.
  Bounds bounds;      ///< Of the standardised coefficients.
  bool is_bounded = false;

  [[nodiscard]] Index shared() const { return intercepts.cols(); }
};

/// The peak of the posterior on one support. Its vectors and matrices have the intercepts first.
struct Mode {
  Indices units{};  ///< In the order of entry.
  Indices columns{};
  Vector coefficients{};
  double penalty = 0;  ///< Dispersion x the prior's strength.
  double log_likelihood = 0;
  Vector gradient{};     ///< Of that.
  Matrix information{};  ///< Its negative second derivative.
  double peak = 0;       ///< The log likelihood less the prior's penalty.
  bool converged = false;

  [[nodiscard]] Index size() const { return std::ssize(units); }
};

/// A mode with what it says of each row.
struct RowMode : Mode {
  Vector predictors{};
  Slope slope{};
};

/// What the prior adds to the information of the intercepts and `columns`.
[[nodiscard]] inline Matrix prior_of(const OutcomeTask& job, IndexSpan columns, double penalty) {
  const Index size = std::ssize(columns);
  Matrix prior = Matrix::Zero(job.shared() + size, job.shared() + size);
  prior.bottomRightCorner(size, size) =
      job.task.problem.with_prior(Matrix::Zero(size, size), columns, penalty);
  // It keeps an intercept finite if a fold lacks a class.
  for (Index slot = 0; slot < job.shared(); ++slot) {
    prior(slot, slot) = 1e-14 * job.task.problem.gram.weight;
  }
  return prior;
}

[[nodiscard]] inline Vector product(const Matrix& symmetric, const Vector& vector) {
  return filled_vector(vector.size(), [&](Index row) { return dot(symmetric.col(row), vector); });
}

/// How far each of a mode's coefficients may move.
[[nodiscard]] inline Bounds room_of(const OutcomeTask& job, const Mode& mode) {
  const auto to = [&](const Vector& bounds, double otherwise) {
    return filled_vector(mode.coefficients.size(), [&](Index slot) {
      return slot < job.shared()
                 ? otherwise
                 : bounds(at(mode.columns, slot - job.shared())) - mode.coefficients(slot);
    });
  };
  return {to(job.bounds.lower, -infinity), to(job.bounds.upper, infinity)};
}

/// Laplace's approximation to the log evidence of a mode's support, up to a constant. Under another
/// `strength` than the mode's own, the log likelihood is taken as quadratic.
[[nodiscard]] inline double laplace_evidence(const OutcomeTask& job, const Mode& mode,
                                             double strength, double dispersion) {
  const Matrix prior = prior_of(job, mode.columns, strength * dispersion);
  const Matrix posterior = prior + mode.information;
  const Vector shrinkage = product(prior, mode.coefficients);
  const Vector pull = mode.gradient - shrinkage;
  const BlockTerms terms = block_terms(posterior, pull);
  double gain = terms.quadratic / 2;
  if (job.is_bounded) {
    const Vector step = bounded_step(posterior, pull, room_of(job, mode));
    gain = dot(pull, step) - dot(step, product(posterior, step)) / 2;
  }
  return (mode.log_likelihood - dot(shrinkage, mode.coefficients) / 2 + gain) / dispersion +
         (job.task.problem.log_prior_determinant(mode.columns, strength * dispersion) -
          terms.log_determinant) /
             2;
}

/// A search compares modes that are found to within so many nats, and a result's are exact.
inline constexpr double rough = 1e-3;
inline constexpr double exact = 1e-15;

/// Finds modes by damped Newton steps, under one set of row weights. It keeps the columns it reads.
class ModeFinder {
 public:
  ModeFinder(const OutcomeTask& job, Vector weights) : job_(job), weights_(std::move(weights)) {}

  [[nodiscard]] const OutcomeTask& job() const { return job_; }

  /// The intercepts' columns, and then `columns`.
  [[nodiscard]] ColumnList read(IndexSpan columns) {
    ColumnList list = mapped(indices_of({0, job_.shared()}),
                             [&](Index column) { return &job_.intercepts(0, column); });
    for (const Index column : columns) {
      const auto [entry, fresh] = kept_.try_emplace(column);
      if (fresh) {
        entry->second = job_.rows.gather({&column, 1});
      }
      list.push_back(entry->second.data());
    }
    return list;
  }

  void keep_only(Indices columns) {
    std::sort(columns.begin(), columns.end());
    std::erase_if(kept_, [&](const auto& entry) {
      return !std::binary_search(columns.begin(), columns.end(), entry.first);
    });
  }

  /// The mode on `units`. It starts from the coefficients that `near` has for their columns.
  [[nodiscard]] RowMode find(Indices units, const Mode& near, double penalty, double tolerance) {
    constexpr Index most_steps = 200;
    RowMode mode{{std::move(units)}};
    mode.columns = job_.task.space.columns_of(mode.units);
    mode.penalty = penalty;
    const ColumnList list = read(mode.columns);
    const Matrix prior = prior_of(job_, mode.columns, penalty);
    move_to(mode, start_from(near, mode.columns), list, prior);
    if (!(mode.peak >= far_start())) {
      move_to(mode, start_from({}, mode.columns), list, prior);
    }
    for (Index turn = 0; !mode.converged && turn < most_steps; ++turn) {
      mode.information = mode.slope.information(list);
      const Index rows = mode.predictors.size();
      mode.gradient = filled_vector(std::ssize(list), [&](Index slot) {
        return dot(Vector::Map(at(list, slot), rows), mode.slope.gradient);
      });
      const Vector pull = mode.gradient - product(prior, mode.coefficients);
      const Vector step = bounded_step(prior + mode.information, pull, room_of(job_, mode));
      mode.converged =
          !(dot(pull, step) > 2 * tolerance * scale_of(mode)) || !climb(mode, step, list, prior);
    }
    return mode;
  }

 private:
  /// What a nat is worth in log likelihood: less for outcomes that are fitted almost exactly.
  [[nodiscard]] static double scale_of(const RowMode& mode) {
    return std::min(1.0,
                    1e-12 + 4 * std::abs(mode.peak) / static_cast<double>(mode.predictors.size()));
  }

  /// A start that is worse than no columns at all is a step too far.
  [[nodiscard]] double far_start() {
    if (!empty_peak_) {
      RowMode empty;
      move_to(empty, start_from({}, {}), read({}), prior_of(job_, {}, 1));
      empty_peak_ = empty.peak;
    }
    return *empty_peak_;
  }

  [[nodiscard]] Vector start_from(const Mode& near, IndexSpan columns) const {
    Vector start = Vector::Zero(job_.shared() + std::ssize(columns));
    for (Index slot = 0; slot < job_.shared(); ++slot) {
      start(slot) = near.coefficients.size() > 0 ? near.coefficients(slot)
                                                 : job_.outcome.first_intercept(weights_);
    }
    for (Index slot = 0; slot < std::ssize(columns); ++slot) {
      const auto found = std::find(near.columns.begin(), near.columns.end(), at(columns, slot));
      if (found != near.columns.end()) {
        start(job_.shared() + slot) =
            near.coefficients(job_.shared() + (found - near.columns.begin()));
      }
    }
    return start;
  }

  void move_to(RowMode& mode, Vector coefficients, const ColumnList& list,
               const Matrix& prior) const {
    for (Index slot = 0; slot < std::ssize(mode.columns); ++slot) {
      const Index column = at(mode.columns, slot);
      double& value = coefficients(job_.shared() + slot);
      value = std::clamp(value, job_.bounds.lower(column), job_.bounds.upper(column));
    }
    mode.coefficients = std::move(coefficients);
    mode.predictors.resize(std::ssize(job_.rows.rows));
    WeightedSum{list, span_of(mode.coefficients)}.write({0, mode.predictors.size()},
                                                        mode.predictors.data());
    mode.slope = job_.outcome.slope(mode.predictors, weights_);
    mode.log_likelihood = mode.slope.log_likelihood;
    mode.peak =
        std::isfinite(mode.log_likelihood) && std::isfinite(mode.slope.curvatures.sum())
            ? mode.log_likelihood - dot(mode.coefficients, product(prior, mode.coefficients)) / 2
            : -infinity;
  }

  /// Takes the step, or half of it, and so on, until the peak is no lower. False if it always is.
  bool climb(RowMode& mode, Vector step, const ColumnList& list, const Matrix& prior) const {
    const Vector from = mode.coefficients;
    const double least = mode.peak - 1e-13 * std::abs(mode.peak);
    for (Index halving = 0; halving < 60; ++halving, step /= 2) {
      move_to(mode, from + step, list, prior);
      if (mode.peak >= least) {
        return halving == 0 || mode.peak > least + 2e-13 * std::abs(least);
      }
    }
    move_to(mode, from, list, prior);
    return false;
  }

  const OutcomeTask& job_;
  Vector weights_;
  std::map<Index, Matrix> kept_;
  std::optional<double> empty_peak_;
};

}  // namespace infolith::detail::regression
