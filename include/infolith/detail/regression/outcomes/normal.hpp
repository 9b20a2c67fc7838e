#pragma once

#include <infolith/detail/regression/outcomes/outcome.hpp>

namespace infolith::detail::regression {

/// A standardised measurement. Only a fit with bounds comes this way; the others are closed forms.
class Normal final : public Outcome {
 public:
  explicit Normal(Vector y) : y_(std::move(y)) {}

  [[nodiscard]] Slope slope(const Vector& predictors, const Vector& weights) const override {
    const Vector residuals = y_ - predictors;
    Vector gradient = weights.cwiseProduct(residuals);
    return {-dot(gradient, residuals) / 2, std::move(gradient), weights};
  }

  [[nodiscard]] Vector fold_keys() const override { return y_; }

  [[nodiscard]] std::optional<double> dispersion(const Slope& slope, const Vector& weights,
                                                 double free_rows) const override {
    return std::max(-2 * slope.log_likelihood / free_rows, 1e-14 * weights.mean());
  }

 private:
  Vector y_;
};

}  // namespace infolith::detail::regression
