#pragma once

#include <map>

#include <infolith/core/random.hpp>
#include <infolith/detail/numeric/cholesky.hpp>
#include <infolith/detail/regression/data/moments.hpp>
#include <infolith/regression/options.hpp>

namespace infolith::detail::regression {

[[nodiscard]] inline bool cross_validates(const RegressionOptions& options) {
  const bool all_given =
      options.support_size && options.noise_variance && options.prior_precision.strength();
  return !all_given && (options.size_rule == SizeRule::least_error ||
                        options.size_rule == SizeRule::one_standard_error);
}

/// A model that grew one column at a time: A = L Lᵀ on `columns`, and L⁻¹ Zᵀ W Y.
struct NestedModels {
  IndexSpan columns;
  const Cholesky& factor;
  const Matrix& whitened;
};

/// The rows to learn from, and a judge that holds the others.
struct Fold {
  std::unique_ptr<Gram> training;
  double held_out_weight = 0;
  /// The held-out weighted sum of squared errors, by number of columns from 0 and by response.
  std::function<Matrix(const NestedModels&)> errors;
};

/// Multiplies the first columns of `block` by L⁻ᵀ, from the right. Rows of zeros are added up to a
/// whole number of packets.
[[nodiscard]] inline Matrix with_whitened_columns(const Cholesky& factor, const Matrix& block) {
  Matrix result = Matrix::Zero(Chunks{block.rows(), lanes}.count() * lanes, block.cols());
  result.topRows(block.rows()) = block;
  WeightedSum earlier;
  earlier.vectors.reserve(to_size(factor.size()));
  Vector explained(result.rows());
  for (Index column = 0; column < factor.size(); ++column) {
    const Vector& row = factor.row(column);
    earlier.weights = span_of(row);
    earlier.write({0, result.rows()}, explained.data());
    result.col(column) = (result.col(column) - explained) / row(column);
    earlier.vectors.push_back(result.col(column).data());
  }
  return result;
}

/// `residuals` are the held-out responses, centred and weighted as the rows are.
[[nodiscard]] inline Matrix errors_on_rows(const NestedModels& models,
                                           const StandardisedRows& held_out, Matrix residuals) {
  const Matrix basis = with_whitened_columns(models.factor, held_out.gather(models.columns));
  Matrix errors(basis.cols() + 1, residuals.cols());
  for (Index response = 0; response < residuals.cols(); ++response) {
    errors(0, response) = sum_of_squares(residuals.col(response));
    for (Index step = 0; step < basis.cols(); ++step) {
      add_scaled(residuals.col(response), -models.whitened(step, response),
                 basis.col(step).head(residuals.rows()));
      errors(step + 1, response) = sum_of_squares(residuals.col(response));
    }
  }
  return errors;
}

[[nodiscard]] inline Matrix errors_on_moments(const NestedModels& models, const Matrix& products) {
  const Index size = models.factor.size();
  const Index responses = models.whitened.cols();
  Indices indices(models.columns.begin(), models.columns.end());
  for (Index response = 0; response < responses; ++response) {
    indices.push_back(products.cols() - responses + response);
  }
  // The products of the whitened columns: L⁻¹ is applied from both sides.
  Matrix whitened = submatrix(products, indices);
  for (int side = 0; side < 2; ++side) {
    whitened =
        with_whitened_columns(models.factor, whitened.topRows(std::ssize(indices)).transpose());
  }
  Matrix errors(size + 1, responses);
  for (Index response = 0; response < responses; ++response) {
    const auto weights = models.whitened.col(response);
    double error = whitened(size + response, size + response);
    for (Index step = 0; step < size; ++step) {
      errors(step, response) = std::max(error, 0.0);
      const double overlap = dot(whitened.col(step).head(step), weights.head(step));
      error += weights(step) * (weights(step) * whitened(step, step) +
                                2 * (overlap - whitened(step, size + response)));
    }
    errors(size, response) = std::max(error, 0.0);
  }
  return errors;
}

/// The fold that holds out `part` of the standardised moments `whole`, and standardises again.
[[nodiscard]] inline Fold fold_of_moments(const Moments& whole, Moments part, Index columns,
                                          bool intercept, bool standardise) {
  Moments training = whole;
  add_rows(training, part, -1);
  if (intercept) {
    const Vector mean = training.sums / training.weight;
    move_origin(training, mean);
    move_origin(part, mean);
  }
  Vector factors = Vector::Ones(training.sums.size());
  for (Index column = 0; column < columns; ++column) {
    const double squares = training.products(column, column);
    const bool constant = squares <= 1e-11 * whole.products(column, column);
    factors(column) = constant ? 0 : standardise ? std::sqrt(training.weight / squares) : 1;
  }
  rescale(training, factors);
  rescale(part, factors);
  return {gram_of(std::move(training), columns), part.weight,
          [products = std::move(part.products)](const NestedModels& models) {
            return errors_on_moments(models, products);
          }};
}

/// The rows that each fold holds out, ascending. Several partitions may follow each other.
struct Partitions {
  std::vector<Indices> held_out;
  Index folds = 0;  ///< In each partition.
};

/// Whole groups of rows are dealt to the folds in the order of their labels.
[[nodiscard]] inline Partitions partition_groups(const Checks& check, IndexSpan rows,
                                                 const RegressionOptions& options) {
  std::map<Index, Index> place;
  for (const Index row : rows) {
    place[at(options.row_groups, row)] = 0;
  }
  const Index groups = std::ssize(place);
  check.at_least("the number of distinct row_groups", groups, options.folds.value_or(2));
  const Index folds = options.folds.value_or(groups <= 20 ? groups : 10);
  Index next = 0;
  for (auto& [label, fold] : place) {
    fold = next++ % folds;
  }
  Partitions partitions{std::vector<Indices>(to_size(folds)), folds};
  for (const Index row : rows) {
    at(partitions.held_out, place[at(options.row_groups, row)]).push_back(row);
  }
  return partitions;
}

/// Each run of rows with neighbouring responses is spread over all folds, by a fixed shuffle. A
/// small table, whose choice is noisy and whose fits are cheap, gets more folds and more
/// partitions.
[[nodiscard]] inline Partitions partition_rows(const Checks& check, Indices rows,
                                               const Vector& response, Index columns,
                                               const RegressionOptions& options) {
  const Index count = std::ssize(rows);
  check.at_most("folds", options.folds.value_or(0), count);
  const bool small = count * columns <= 1'000'000 && count <= 2000;
  const Index folds = options.folds.value_or(std::min<Index>(count, small ? 10 : 5));
  const Index affordable = 600'000 / (count * std::max(columns, count));
  const Index repeats = options.folds || folds == count ? 1 : std::clamp<Index>(affordable, 1, 5);
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index left, Index right) { return response(left) < response(right); });
  Partitions partitions{std::vector<Indices>(to_size(folds * repeats)), folds};
  Rng rng{0};
  Indices deal = indices_of({0, folds});
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    for (Index rank = 0; rank < count; ++rank) {
      if (rank % folds == 0) {
        shuffle(deal, rng);
      }
      at(partitions.held_out, repeat * folds + at(deal, rank % folds)).push_back(at(rows, rank));
    }
  }
  for (Indices& held_out : partitions.held_out) {
    std::sort(held_out.begin(), held_out.end());
  }
  return partitions;
}

}  // namespace infolith::detail::regression
