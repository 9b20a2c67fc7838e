#pragma once

#include <infolith/detail/regression/sampler/rows.hpp>
#include <infolith/detail/regression/tuning/shortlist.hpp>

namespace infolith::detail::regression {

/// The degrees of freedom of Student's noise, where the rows call for it (Lange, Little and Taylor
/// 1989). It withstands a fifth of the rows being wild.
inline constexpr double robust_degrees = 4;

/// They call for it if wild rows make the residuals' variance so many times the square of Student's
/// scale. Under milder tails the normal model is still calibrated, and it predicts the mean better.
inline constexpr double wild_variance_ratio = 3.2;

/// Each row's error under the shortlist's fit to the other rows.
[[nodiscard]] inline Vector left_out_residuals(const Task& task, const ChainRows& rows,
                                               const Shortlist& list) {
  const SupportFactor fit{task.problem, list.penalty, list.support()};
  Vector residuals = rows.response;
  for (Index index = 0; index < rows.columns.bands().count(); ++index) {
    const Chunk band = rows.columns.bands()[index];
    const Matrix whitened = fit.factor.whitened(rows.columns.gather(band, fit.columns).transpose());
    for (Index offset = 0; offset < band.size; ++offset) {
      const Index row = band.begin + offset;
      const double own = rows.constant.size() > 0 ? rows.constant(row) : 0.0;
      const double leverage =
          sum_of_squares(whitened.col(offset)) + own * own / task.problem.gram.weight;
      residuals(row) -= dot(whitened.col(offset), fit.whitened);
      residuals(row) /= std::max(1 - leverage, 1e-6);
    }
  }
  return residuals;
}

/// Student's distribution, fitted to residuals.
struct StudentFit {
  Vector precisions;  ///< Of each row, as a share of the full one.
  double variance = 0;
};

[[nodiscard]] inline StudentFit fit_student(Vector residuals, const Vector& constant,
                                            double degrees) {
  StudentFit fit{Vector::Ones(residuals.size())};
  for (Index step = 0; step < 50; ++step) {
    if (constant.size() > 0) {
      const Vector weighted = fit.precisions.cwiseProduct(constant);
      add_scaled(residuals, -dot(weighted, residuals) / dot(weighted, constant), constant);
    }
    const Vector squares = residuals.cwiseAbs2();
    fit.variance = std::max(dot(fit.precisions, squares) / fit.precisions.sum(), 1e-200);
    fit.precisions = filled_vector(squares.size(), [&](Index row) {
      return (degrees + 1) / (degrees + squares(row) / fit.variance);
    });
  }
  return fit;
}

/// Whether half of the values are equal. Student's noise would shrink onto them.
[[nodiscard]] inline bool is_mostly_tied(Vector values) {
  std::sort(values.begin(), values.end());
  const Index half = values.size() / 2;
  for (Index first = 0; first + half < values.size(); ++first) {
    if (values(first) == values(first + half)) {
      return true;
    }
  }
  return false;
}

/// `robust_degrees` if the residuals have heavy tails, and otherwise infinity.
[[nodiscard]] inline double noise_degrees_for(const Vector& residuals, const Sample& sample,
                                              const ChainRows& rows) {
  const auto count = static_cast<double>(residuals.size());
  const double variance = sum_of_squares(residuals) / count;
  if (variance < 1e-12 * sample.weights.mean() ||
      is_mostly_tied(entries_at(sample.responses, rows.columns.rows))) {
    return infinity;
  }
  const StudentFit fit = fit_student(residuals, rows.constant, robust_degrees);
  return variance > wild_variance_ratio * fit.variance ? robust_degrees : infinity;
}

}  // namespace infolith::detail::regression
