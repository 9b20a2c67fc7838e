#pragma once

// The searches work on A = G + penalty x shape, where penalty = noise variance x prior strength.
// That is the posterior precision times the noise variance, so one factorisation serves any noise,
// and several responses.

#include <infolith/detail/regression/search/space.hpp>

namespace infolith::detail::regression {

/// One set of rows to search on.
struct Problem {
  Problem(Gram& rows, const Space& units, const SparseMatrix* prior_shape, bool has_intercept)
      : gram(rows),
        space(units),
        shape(prior_shape),
        shape_diagonal(shape != nullptr ? rows.diagonal.size() : 0),
        free_rows(static_cast<double>(rows.rows - (has_intercept ? 1 : 0))) {
    for (Index column = 0; column < shape_diagonal.size(); ++column) {
      shape_diagonal(column) = shape->coeff(column, column);
      log_typical_shape += std::log(shape_diagonal(column)) / static_cast<double>(shape->cols());
    }
    group_grams = mapped(space.groups, [&](Index unit) { return gram.block(space.columns(unit)); });
  }

  /// What the prior adds to a diagonal entry; never so little that A is singular in rounding.
  [[nodiscard]] double ridge(double penalty, Index column) const {
    return std::max(shape != nullptr ? penalty * shape_diagonal(column) : penalty,
                    2 * least_pivot * gram.diagonal(column));
  }

  /// Whether a column is a unit by itself, and varies on these rows.
  [[nodiscard]] bool may_enter_alone(Index column) const {
    const Index unit = at(space.unit_of, column);
    return unit >= 0 && gram.diagonal(column) > 0 && space.columns(unit).size() == 1;
  }

  /// Turns G restricted to `columns` into A.
  [[nodiscard]] Matrix with_prior(Matrix block, IndexSpan columns, double penalty) const {
    for (Index right = 0; right < block.cols(); ++right) {
      for (Index left = 0; shape != nullptr && left < block.rows(); ++left) {
        block(left, right) +=
            left == right ? 0 : penalty * shape->coeff(at(columns, left), at(columns, right));
      }
      block(right, right) += ridge(penalty, at(columns, right));
    }
    return block;
  }

  /// Of what the prior adds on `columns`.
  [[nodiscard]] double log_prior_determinant(IndexSpan columns, double penalty) const {
    const Index size = std::ssize(columns);
    return shape == nullptr
               ? static_cast<double>(size) * std::log(penalty)
               : Cholesky(with_prior(Matrix::Zero(size, size), columns, penalty)).log_determinant();
  }

  /// A times each direction, under the penalty at the same index.
  [[nodiscard]] std::vector<Vector> times(const std::vector<Direction>& directions,
                                          const std::vector<double>& penalties,
                                          const Forecast& forecast) const {
    std::vector<Vector> products = gram.times(directions, forecast);
    // Only the entries outside the support are used, so the identity adds nothing.
    for (Index index = 0; shape != nullptr && index < std::ssize(products); ++index) {
      const Direction& direction = at(directions, index);
      for (Index term = 0; term < direction.weights.size(); ++term) {
        const double weight = at(penalties, index) * direction.weights(term);
        for (SparseMatrix::InnerIterator entry(*shape, at(direction.columns, term)); entry;
             ++entry) {
          at(products, index)(entry.row()) += weight * entry.value();
        }
      }
    }
    return products;
  }

  Gram& gram;
  const Space& space;
  const SparseMatrix* shape;  ///< Null for the identity.
  Vector shape_diagonal;      ///< Empty for the identity.
  double log_typical_shape = 0;
  double free_rows;
  std::vector<Matrix> group_grams;
};

/// For each column outside the support, what is left of Zᵀ W Y and of A's diagonal once the support
/// is accounted for; for each group, what is left of its block.
struct Remainders {
  Matrix residuals;
  Vector pivots;
  std::vector<Matrix> blocks;

  /// Accounts for one column of the Cholesky factor and its row of L⁻¹ Zᵀ W Y, or with a `sign` of
  /// -1 takes that back.
  void eliminate(const Space& space, const Vector& column, const Vector& whitened, double sign) {
    for (Index response = 0; response < residuals.cols(); ++response) {
      add_scaled(residuals.col(response), -sign * whitened(response), column);
    }
    pivots -= sign * column.cwiseAbs2();
    for (Index group = 0; group < std::ssize(blocks); ++group) {
      const IndexSpan members = space.columns(at(space.groups, group));
      Matrix& block = at(blocks, group);
      for (Index right = 0; right < block.cols(); ++right) {
        for (Index left = 0; left < block.rows(); ++left) {
          block(left, right) -= sign * column(at(members, left)) * column(at(members, right));
        }
      }
    }
  }
};

/// A support in the order of entry, with the factorisation of A on it.
struct SupportFactor {
  SupportFactor(const Problem& problem, double prior_penalty, IndexSpan first_units = {})
      : penalty(prior_penalty),
        whitened(0, problem.gram.cross.cols()),
        taken(to_size(problem.space.size()), false) {
    for (const Index unit : first_units) {
      add(problem, unit);
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(units); }
  [[nodiscard]] NestedModels models() const { return {columns, factor, whitened}; }

  /// Extends the factorisation by a unit.
  void add(const Problem& problem, Index unit) {
    units.push_back(unit);
    taken[to_size(unit)] = true;
    for (const Index column : problem.space.columns(unit)) {
      const Index last = factor.size();
      Vector entries(last + 1);
      entries.head(last) = problem.gram.entries(columns, column);
      for (Index row = 0; problem.shape != nullptr && row < last; ++row) {
        entries(row) += penalty * problem.shape->coeff(at(columns, row), column);
      }
      entries(last) = problem.gram.diagonal(column) + problem.ridge(penalty, column);
      factor.append(std::move(entries));
      columns.push_back(column);
      whitened.conservativeResize(last + 1, whitened.cols());
      for (Index response = 0; response < whitened.cols(); ++response) {
        const double known = dot(factor.row(last).head(last), whitened.col(response).head(last));
        whitened(last, response) =
            (problem.gram.cross(column, response) - known) / factor.row(last)(last);
      }
    }
  }

  /// The residual sum of squares plus the prior's penalty, after the first `count` columns.
  [[nodiscard]] double unexplained(const Gram& gram, Index response, Index count) const {
    const double explained = sum_of_squares(whitened.col(response).head(count));
    return std::max(gram.total(response) - explained, 16 * epsilon * gram.weight);
  }

  double penalty;
  Indices units;
  Indices columns;
  Cholesky factor;
  Matrix whitened;  ///< L⁻¹ Zᵀ W Y.
  std::vector<bool> taken;
};

/// A support, and what it leaves of the other columns. Those fall behind `add` until `catch_up`.
struct SupportPath : SupportFactor {
  SupportPath(const Problem& problem, double prior_penalty, IndexSpan first_units = {})
      : SupportFactor(problem, prior_penalty, first_units),
        left{problem.gram.cross, problem.gram.diagonal, {}},
        barred(left.pivots.size()) {
    for (Index column = 0; column < left.pivots.size(); ++column) {
      left.pivots(column) += problem.ridge(penalty, column);
      barred(column) = problem.may_enter_alone(column) ? 0 : -infinity;
    }
    for (Index group = 0; group < std::ssize(problem.group_grams); ++group) {
      const IndexSpan members = problem.space.columns(at(problem.space.groups, group));
      left.blocks.push_back(problem.with_prior(at(problem.group_grams, group), members, penalty));
    }
  }

  /// Takes out the unit at `position`, given the remainders without it.
  void remove(const Problem& problem, Index position, Remainders without) {
    const Chunk place = problem.space.places(units)[to_size(position)];
    for (Index count = 0; count < place.size; ++count) {
      factor.remove(place.begin);
      const Index column = at(columns, place.begin + count);
      barred(column) = problem.may_enter_alone(column) ? 0 : -infinity;
    }
    columns.erase(columns.begin() + place.begin, columns.begin() + place.begin + place.size);
    taken[to_size(at(units, position))] = false;
    units.erase(units.begin() + position);
    whitened = factor.whitened(rows_of(problem.gram.cross, columns));
    left = std::move(without);
    accounted = factor.size();
  }

  Remainders left;
  Vector
      barred;  ///< By column: -infinity if it is in the support or cannot enter alone, and else 0.
  Index accounted = 0;  ///< How many of `columns` are eliminated from `left`.
};

/// Brings the remainders of all `paths` up to date, sharing each pass over X between them. Each
/// path holds up to `batch_width` vectors of the full width meanwhile.
inline void catch_up(const Problem& problem, const std::vector<SupportPath*>& paths,
                     const Forecast& forecast, Index batch_width = panel_width) {
  for (;;) {
    std::vector<SupportPath*> owners;
    std::vector<Direction> directions;
    std::vector<double> penalties;
    for (SupportPath* path : paths) {
      const Index end = std::min(path->factor.size(), path->accounted + batch_width);
      for (Index step = path->accounted; step < end; ++step) {
        path->barred(at(path->columns, step)) = -infinity;
        // Column `step` of the factor of all of A is A L⁻ᵀ e.
        Vector weights = Vector::Zero(step + 1);
        weights(step) = 1;
        path->factor.solve_upper(weights);
        directions.push_back({{path->columns.data(), to_size(step + 1)}, std::move(weights)});
        penalties.push_back(path->penalty);
        owners.push_back(path);
      }
    }
    if (owners.empty()) {
      return;
    }
    const std::vector<Vector> columns = problem.times(directions, penalties, forecast);
    for (Index index = 0; index < std::ssize(owners); ++index) {
      SupportPath& path = *at(owners, index);
      path.left.eliminate(problem.space, at(columns, index), path.whitened.row(path.accounted++),
                          1);
    }
  }
}

}  // namespace infolith::detail::regression
