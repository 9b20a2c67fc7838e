#pragma once

#include <infolith/detail/regression/sampler/window.hpp>

namespace infolith::detail::regression {

/// Turns what a support leaves unexplained into its log likelihood.
struct Misfit {
  double free_rows = 0;
  std::optional<double> precision{};  ///< Of the noise. If unknown, it is integrated out.
  double least = 0;                   ///< Below this, a sum of squares is rounding.

  [[nodiscard]] double log_likelihood(double squares) const {
    return precision ? (free_rows * std::log(*precision) - *precision * squares) / 2
                     : -free_rows * std::log(std::max(squares, least)) / 2;
  }

  /// What it gains when `squares` falls by `explained`.
  [[nodiscard]] double gain(double squares, double explained) const {
    return precision
               ? *precision * explained / 2
               : free_rows / 2 *
                     std::log(std::max(squares, least) / std::max(squares - explained, least));
  }
};

/// A symmetric matrix A with a right-hand side c as its last row and column, under the sweep
/// operator (Goodnight 1979). Among the columns that are swept it holds -A⁻¹ and A⁻¹c, and among
/// the others the Schur complement. So it tells at once what adding or dropping any of them does.
class SweptMatrix {
 public:
  explicit SweptMatrix(const Matrix& matrix)
      : original_(matrix), values_(matrix), swept_(to_size(last()), false) {}

  /// What is left of the last diagonal entry.
  [[nodiscard]] double unexplained() const { return values_(last(), last()); }

  /// A⁻¹c at a swept column.
  [[nodiscard]] double solution(Index slot) const { return values_(slot, last()); }

  /// A⁻¹, if `slots` are the swept columns.
  [[nodiscard]] Matrix inverse(IndexSpan slots) const { return -submatrix(values_, slots); }

  /// What one column explains, and its pivot, given the other swept ones.
  [[nodiscard]] std::pair<double, double> column_terms(Index slot) const {
    const double side = values_(slot, last());
    const double diagonal = floored_diagonal(slot);
    return {side * side / diagonal, at(swept_, slot) ? 1 / diagonal : diagonal};
  }

  /// The same for several columns, which are all swept or all not.
  [[nodiscard]] BlockTerms terms(Chunk place) const {
    const double sign = at(swept_, place.begin) ? -1 : 1;
    Matrix block = sign * submatrix(values_, indices_of(place));
    for (Index offset = 0; offset < place.size; ++offset) {
      block(offset, offset) = floored_diagonal(place.begin + offset);
    }
    BlockTerms terms = block_terms(block, values_.block(place.begin, last(), place.size, 1));
    terms.log_determinant *= sign;
    return terms;
  }

  /// Sweeps the columns at `place`, or takes that back.
  void flip(Chunk place) {
    bool loses_digits = false;
    for (Index slot = place.begin; slot < place.begin + place.size; ++slot) {
      loses_digits |= at(swept_, slot) && floored_diagonal(slot) * original_(slot, slot) > 1e5;
      sweep(slot);
    }
    if (loses_digits) {
      values_ = original_;
      const std::vector<bool> wanted = std::exchange(swept_, std::vector<bool>(swept_.size()));
      for (Index slot = 0; slot < last(); ++slot) {
        if (at(wanted, slot)) {
          sweep(slot);
        }
      }
    }
  }

 private:
  [[nodiscard]] Index last() const { return values_.cols() - 1; }

  [[nodiscard]] double floored_diagonal(Index slot) const {
    const double entry = original_(slot, slot);
    return at(swept_, slot) ? std::max(-values_(slot, slot), 1 / entry)
                            : std::max(values_(slot, slot), least_pivot * entry);
  }

  void sweep(Index slot) {
    const double pivot = at(swept_, slot) ? -floored_diagonal(slot) : floored_diagonal(slot);
    const Vector column = values_.col(slot);
    for (Index other = 0; other < values_.cols(); ++other) {
      add_scaled(values_.col(other), -column(other) / pivot, column);
    }
    for (Index other = 0; other < values_.cols(); ++other) {
      values_(other, slot) = values_(slot, other) = column(other) / std::abs(pivot);
    }
    values_(slot, slot) = -1 / pivot;
    at(swept_, slot).flip();
  }

  Matrix original_;
  Matrix values_;
  std::vector<bool> swept_;
};

/// The penalty times the prior's shape on `columns`, with a last row and column of zeros.
[[nodiscard]] inline Matrix bordered_prior(const Problem& problem, IndexSpan columns,
                                           double penalty) {
  const Index size = std::ssize(columns);
  Matrix bordered = Matrix::Zero(size + 1, size + 1);
  bordered.topLeftCorner(size, size) =
      problem.with_prior(Matrix::Zero(size, size), columns, penalty);
  return bordered;
}

/// The log evidence of `columns`, up to a constant. `products` are theirs and then the response's.
[[nodiscard]] inline double log_evidence(const Problem& problem, IndexSpan columns,
                                         const Matrix& products, double penalty,
                                         const Misfit& misfit) {
  const Index size = std::ssize(columns);
  const BlockTerms terms =
      block_terms(problem.with_prior(products.topLeftCorner(size, size), columns, penalty),
                  products.topRightCorner(size, 1));
  return misfit.log_likelihood(products(size, size) - terms.quadratic) +
         (problem.log_prior_determinant(columns, penalty) - terms.log_determinant) / 2;
}

/// The Gaussian regression on a window, as its support changes.
class WindowSystem {
 public:
  /// `products` are those of the window's columns and then the response.
  WindowSystem(const Problem& problem, Window window, Matrix products, double penalty,
               const Misfit& misfit)
      : window_(std::move(window)),
        penalty_(penalty),
        misfit_(misfit),
        posterior_(products += bordered_prior(problem, window_.columns, penalty)) {
    if (problem.shape != nullptr) {
      prior_.emplace(bordered_prior(problem, window_.columns, penalty));
    }
    for (Index slot = 0; slot < window_.size(); ++slot) {
      if (at(window_.inside, slot)) {
        at(window_.inside, slot) = false;
        flip(slot);
      }
    }
  }

  [[nodiscard]] const Window& window() const { return window_; }
  [[nodiscard]] const Misfit& misfit() const { return misfit_; }
  [[nodiscard]] double unexplained() const { return posterior_.unexplained(); }

  /// How many units are in the support, forced ones included.
  [[nodiscard]] Index support_size() const { return support_size_; }

  /// Of the support, against none.
  [[nodiscard]] double log_evidence() const { return log_evidence_; }

  /// The log evidence with the unit at `slot`, less that without it.
  [[nodiscard]] double log_ratio(Index slot) const {
    const Chunk place = at(window_.places, slot);
    double explained = 0;
    double occam = 0;
    if (place.size == 1) {
      double pivot = 0;
      std::tie(explained, pivot) = posterior_.column_terms(place.begin);
      occam = std::log((prior_ ? prior_->column_terms(place.begin).second : penalty_) / pivot);
    } else {
      const BlockTerms terms = posterior_.terms(place);
      explained = terms.quadratic;
      occam = (prior_ ? prior_->terms(place).log_determinant
                      : static_cast<double>(place.size) * std::log(penalty_)) -
              terms.log_determinant;
    }
    const double without = unexplained() + (at(window_.inside, slot) ? explained : 0);
    return misfit_.gain(without, explained) + occam / 2;
  }

  void flip(Index slot) {
    const bool leaves = at(window_.inside, slot);
    log_evidence_ += leaves ? -log_ratio(slot) : log_ratio(slot);
    support_size_ += leaves ? -1 : 1;
    posterior_.flip(at(window_.places, slot));
    if (prior_) {
      prior_->flip(at(window_.places, slot));
    }
    at(window_.inside, slot) = !leaves;
  }

  /// The posterior mean of the coefficients at `slots`, which are in the support.
  [[nodiscard]] Vector means(IndexSpan slots) const {
    return filled_vector(std::ssize(slots),
                         [&](Index index) { return posterior_.solution(at(slots, index)); });
  }

  /// Their covariance over the noise variance.
  [[nodiscard]] Matrix covariance(IndexSpan slots) const { return posterior_.inverse(slots); }

 private:
  Window window_;
  double penalty_;
  Misfit misfit_;
  SweptMatrix posterior_;
  std::optional<SweptMatrix> prior_;  ///< Unless it is a multiple of the identity.
  Index support_size_ = 0;
  double log_evidence_ = 0;
};

}  // namespace infolith::detail::regression
