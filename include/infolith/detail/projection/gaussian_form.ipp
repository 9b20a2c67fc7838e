#pragma once

#include <Eigen/Cholesky>
#include <Eigen/SparseCholesky>

#include <infolith/detail/projection/gaussian_form.hpp>

namespace infolith::detail {

template <class Matrix>
class CovarianceForm final : public GaussianForm {
 public:
  CovarianceForm(const Checks& check, Matrix covariance)
      : covariance_(std::move(covariance)), factor_(covariance_) {
    check.that(factor_.info() == Eigen::Success, "the covariance must be positive definite");
  }

  [[nodiscard]] double log_det_precision() const override {
    return -2 * factor_.matrixLLT().diagonal().array().log().sum();
  }
  [[nodiscard]] double typical_deviation(Index j) const override {
    return std::sqrt(covariance_(j, j));
  }
  [[nodiscard]] Eigen::VectorXd covariance_times(const Eigen::VectorXd& x) const override {
    return covariance_ * x;
  }
  [[nodiscard]] Eigen::VectorXd precision_times(const Eigen::VectorXd& x) const override {
    return factor_.solve(x);
  }
  [[nodiscard]] Eigen::VectorXd from_standard(const Eigen::VectorXd& z) const override {
    return factor_.matrixL() * z;
  }
  [[nodiscard]] SymmetricSource precision() const override {
    Matrix inverse = Matrix::Identity(factor_.rows(), factor_.rows());
    factor_.solveInPlace(inverse);
    return source_of_matrix(Checks{"Gaussian"}, "the precision",
                            strided_matrix(std::move(inverse)));
  }

  [[nodiscard]] ConditionalForm given(const Checks& check, const std::vector<Index>& kept,
                                      const std::vector<Index>& given,
                                      const Eigen::VectorXd& x) const override {
    const CovarianceForm marginal(check, covariance_(given, given));
    Matrix across = covariance_(given, kept);
    const Eigen::VectorXd values = entries_at(x, given);
    Eigen::VectorXd shift = across.transpose() * marginal.precision_times(values);
    marginal.factor_.matrixL().solveInPlace(across);
    Matrix rest = covariance_(kept, kept);
    rest.template selfadjointView<Eigen::Lower>().rankUpdate(across.transpose(), -1);
    return {std::make_shared<CovarianceForm>(check, rest.template selfadjointView<Eigen::Lower>()),
            std::move(shift), marginal.log_density(values)};
  }

 private:
  Matrix covariance_;
  Eigen::LLT<Matrix> factor_;
};

/// `Matrix` is dense, or sparse by columns.
template <class Matrix>
class PrecisionForm final : public GaussianForm {
 public:
  PrecisionForm(const Checks& check, Matrix precision)
      : precision_(std::move(precision)), factor_(precision_) {
    check.that(factor_.info() == Eigen::Success, "the precision must be positive definite");
    const Eigen::VectorXd roots = factor_.matrixL().nestedExpression().diagonal();
    log_det_ = 2 * roots.array().log().sum();
  }

  [[nodiscard]] double log_det_precision() const override { return log_det_; }
  [[nodiscard]] double typical_deviation(Index j) const override {
    return 1 / std::sqrt(precision_.coeff(j, j));
  }
  [[nodiscard]] Eigen::VectorXd covariance_times(const Eigen::VectorXd& x) const override {
    return factor_.solve(x);
  }
  [[nodiscard]] Eigen::VectorXd precision_times(const Eigen::VectorXd& x) const override {
    return precision_ * x;
  }

  [[nodiscard]] Eigen::VectorXd from_standard(const Eigen::VectorXd& z) const override {
    Eigen::VectorXd x = factor_.matrixU().solve(z);
    if constexpr (!dense) {
      x = factor_.permutationPinv() * x;
    }
    return x;
  }

  [[nodiscard]] SymmetricSource precision() const override {
    const std::shared_ptr<const Matrix> matrix(shared_from_this(), &precision_);
    return {matrix->rows(), [matrix](Index i, Index j) { return matrix->coeff(i, j); },
            [matrix](Index j) { return Eigen::VectorXd(matrix->col(j)); }};
  }

  [[nodiscard]] ConditionalForm given(const Checks& check, const std::vector<Index>& kept,
                                      const std::vector<Index>& /*given*/,
                                      const Eigen::VectorXd& x) const override {
    const auto rest = std::make_shared<PrecisionForm>(check, block(kept));
    Eigen::VectorXd shift = -rest->covariance_times(entries_at(precision_times(x), kept));
    // p(given) = p(all) / p(kept | given) anywhere, so take the conditional mean.
    Eigen::VectorXd all = x;
    set_entries(all, kept, shift);
    const double peak = rest->log_density(Eigen::VectorXd::Zero(shift.size()));
    return {rest, std::move(shift), log_density(all) - peak};
  }

 private:
  static constexpr bool dense = EigenDense<Matrix>;

  [[nodiscard]] Matrix block(const std::vector<Index>& kept) const {
    if constexpr (dense) {
      return precision_(kept, kept);
    } else {
      const Indices place = positions_in(kept, precision_.rows());
      Matrix result(std::ssize(kept), std::ssize(kept));
      for (Index k = 0; k < std::ssize(kept); ++k) {
        result.startVec(k);
        for (typename Matrix::InnerIterator entry(precision_, at(kept, k)); entry; ++entry) {
          if (at(place, entry.row()) >= 0) {
            result.insertBack(at(place, entry.row()), k) = entry.value();
          }
        }
      }
      result.finalize();
      return result;
    }
  }

  Matrix precision_;
  std::conditional_t<dense, Eigen::LLT<Matrix>, Eigen::SimplicialLLT<Matrix>> factor_;
  double log_det_ = 0;
};

template <class Matrix>
SharedForm covariance_form(const Checks& check, Matrix covariance) {
  return std::make_shared<CovarianceForm<Matrix>>(check, std::move(covariance));
}

template <class Matrix>
SharedForm precision_form(const Checks& check, Matrix precision) {
  return std::make_shared<PrecisionForm<Matrix>>(check, std::move(precision));
}

}  // namespace infolith::detail
