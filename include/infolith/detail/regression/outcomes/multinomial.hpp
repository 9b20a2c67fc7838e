#pragma once

#include <infolith/core/log_space.hpp>
#include <infolith/detail/regression/data/data.hpp>
#include <infolith/detail/regression/outcomes/outcome.hpp>

namespace infolith::detail::regression {

/// One of several classes, with probabilities in proportion to exp(η). Row i has the predictor
/// c x rows + i for class c.
class Multinomial final : public Outcome {
 public:
  Multinomial(Indices classes, Index count) : classes_(std::move(classes)), count_(count) {}

  [[nodiscard]] Slope slope(const Vector& predictors, const Vector& weights) const override {
    const Index rows = std::ssize(classes_);
    const Eigen::Map<const Matrix> table(predictors.data(), rows, count_);
    const auto chances = std::make_shared<Matrix>(rows, count_);
    Slope slope{0, Vector(predictors.size()), Vector(predictors.size())};
    for (Index row = 0; row < rows; ++row) {
      const double top = table.row(row).maxCoeff();
      double total = 0;
      for (Index own = 0; own < count_; ++own) {
        total += (*chances)(row, own) = std::exp(std::max(table(row, own) - top, exp_floor));
      }
      slope.log_likelihood +=
          weights(row) * (table(row, at(classes_, row)) - top - std::log(total));
      for (Index own = 0; own < count_; ++own) {
        const double chance = (*chances)(row, own) / total;
        slope.curvatures(own * rows + row) = weights(row) * chance;
        slope.gradient(own * rows + row) =
            weights(row) * ((own == at(classes_, row) ? 1 : 0) - chance);
        (*chances)(row, own) = std::sqrt(weights(row)) * chance;
      }
    }
    slope.coupling = [chances](const ColumnList& columns) {
      Matrix means = Matrix::Zero(chances->rows(), std::ssize(columns));
      for (Index column = 0; column < means.cols(); ++column) {
        for (Index own = 0; own < chances->cols(); ++own) {
          means.col(column) += chances->col(own).cwiseProduct(
              Vector::Map(at(columns, column) + own * means.rows(), means.rows()));
        }
      }
      return means;
    };
    return slope;
  }

  [[nodiscard]] bool is_nearly_diagonal() const override { return false; }

  [[nodiscard]] Vector fold_keys() const override {
    const Index rows = std::ssize(classes_);
    return filled_vector(rows * count_,
                         [&](Index row) { return static_cast<double>(at(classes_, row % rows)); });
  }

 private:
  Indices classes_;
  Index count_;
};

/// The standardised X once for each class: its column j x classes + c holds column j in the rows of
/// class c's predictors, and 0 elsewhere. Nothing is stored.
class ClassDesign final : public Design {
 public:
  ClassDesign(StandardisedRows all_rows, Index classes, bool intercept)
      : z_(std::move(all_rows)), classes_(classes), intercept_(intercept) {}

  [[nodiscard]] Index rows() const override { return height() * classes_; }
  [[nodiscard]] Index columns() const override { return z_.factors.size() * classes_; }
  [[nodiscard]] bool is_dense() const override { return false; }
  [[nodiscard]] bool collective() const override { return z_.design->collective(); }

  [[nodiscard]] Matrix gather(IndexSpan rows, IndexSpan columns) const override {
    const Matrix block =
        z_.gather(mapped(columns, [&](Index column) { return column / classes_; }));
    return filled_matrix(std::ssize(rows), block.cols(), [&](Index slot, Index column) {
      const Index row = at(rows, slot) - at(columns, column) % classes_ * height();
      return row >= 0 && row < height() ? block(row, column) : 0.0;
    });
  }

  /// It is never centred again, so there is no anchor.
  [[nodiscard]] Matrix summarise(const Matrix& probes,
                                 std::optional<Index> /*anchor*/) const override {
    Matrix sums = Matrix::Zero(sum_count + 1, columns());
    for (Index column = 0; column < z_.factors.size(); ++column) {
      const Matrix values = z_.gather({&column, 1});
      for (Index own = 0; own < classes_; ++own) {
        add_tile_sums({values.data(), height(), {own * height(), height()}, {0, 1}}, probes,
                      &sums(0, column * classes_ + own));
      }
    }
    return sums;
  }

  void multiply(const Product& product, Targets targets) const override {
    Matrix all = Matrix::Zero(rows(), product.vectors.cols());
    for (Index slot = 0; slot < std::ssize(product.rows); ++slot) {
      all.row(at(product.rows, slot)) = product.vectors.row(slot);
    }
    Matrix by_class = Matrix::Map(all.data(), height(), classes_ * all.cols());
    for (Index vector = 0; intercept_ && vector < by_class.cols(); ++vector) {
      by_class.col(vector).array() -= by_class.col(vector).mean();
    }
    const std::vector<Vector> parts = z_.pass(std::move(by_class));
    for (Index vector = 0; vector < all.cols(); ++vector) {
      for (Index column = 0; column < columns(); ++column) {
        at(targets, vector)[column] =
            at(parts, vector * classes_ + column % classes_)(column / classes_) *
            at(product.factors, column);
      }
    }
  }

 private:
  [[nodiscard]] Index height() const { return std::ssize(z_.rows); }

  StandardisedRows z_;
  Index classes_;
  bool intercept_;
};

}  // namespace infolith::detail::regression
