#pragma once

#include <infolith/detail/regression/sampler/window.hpp>
#include <infolith/detail/regression/search/swept.hpp>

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
