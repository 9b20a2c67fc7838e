#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <infolith/model/ensemble.hpp>

namespace infolith {
namespace detail {

/// Looks predictions up. The latent is a row; the action is a column or a list of columns.
struct TableModel {
  std::shared_ptr<const Eigen::MatrixXd> table;

  [[nodiscard]] double operator()(Index row, Index column) const {
    const Checks check{"Scenarios"};
    check.index("the row", row, table->rows());
    check.index("the column", column, table->cols());
    return (*table)(row, column);
  }

  [[nodiscard]] Eigen::VectorXd operator()(Index row, const std::vector<Index>& columns) const {
    Eigen::VectorXd values(std::ssize(columns));
    std::transform(columns.begin(), columns.end(), values.data(),
                   [&](Index column) { return (*this)(row, column); });
    return values;
  }
};

}  // namespace detail

/// Predictions from a simulator that ran elsewhere: a row for each scenario, and a column for each
/// thing one could measure. It is a finite prior over row indices, and `model()` goes into any
/// likelihood. Move the matrix in to avoid a copy; copies of this object share it.
class Scenarios : public Ensemble<Index> {
 public:
  /// @throws std::invalid_argument if the matrix is empty or not finite.
  explicit Scenarios(Eigen::MatrixXd predictions)
      : Ensemble(checked_rows(predictions)),
        table_(std::make_shared<const Eigen::MatrixXd>(std::move(predictions))) {}

  template <detail::Values Weights = std::vector<double>>
  Scenarios(Eigen::MatrixXd predictions, const Weights& weights)
      : Ensemble(checked_rows(predictions), weights),
        table_(std::make_shared<const Eigen::MatrixXd>(std::move(predictions))) {}

  /// A model whose action is a column (a scalar prediction) or a `std::vector<Index>` of columns.
  [[nodiscard]] detail::TableModel model() const { return {table_}; }
  [[nodiscard]] const Eigen::MatrixXd& predictions() const { return *table_; }

 private:
  static std::vector<Index> checked_rows(const Eigen::MatrixXd& predictions) {
    const detail::Checks check{"Scenarios"};
    check.that(predictions.size() > 0, "predictions must not be empty");
    check.all_finite("predictions", predictions);
    return detail::indices_of({0, predictions.rows()});
  }

  std::shared_ptr<const Eigen::MatrixXd> table_;
};

}  // namespace infolith
