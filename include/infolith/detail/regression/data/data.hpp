#pragma once

#include <infolith/detail/regression/data/folds.hpp>
#include <infolith/detail/regression/data/lazy_gram.hpp>
#include <infolith/detail/regression/data/statistics.hpp>

namespace infolith::detail::regression {

/// All that the solvers know of the data. Responses are always standardised here.
struct Data {
  Spreads columns;
  Spreads responses;
  Matrix fingerprints;  ///< See `find_duplicates`.
  std::unique_ptr<Gram> gram;
  Index fold_count = 0;  ///< Over all partitions; 0 if there is no cross-validation.
  Index folds_per_partition = 0;
  std::function<Fold(Index)> fold;
  std::vector<Indices> held_out;  ///< The rows of each fold, if there are rows.
  bool folds_were_given = true;
  /// Some standardised columns on all rows of positive weight, if the rows are at hand.
  std::function<Matrix(IndexSpan)> gather{};
  bool collective = false;  ///< Whether every process must run every fold.
};

/// The rows of X with their weights and standardised responses.
struct Sample {
  Checks check;
  const Design* design = nullptr;
  Vector weights;
  Matrix responses;
  Spreads response_spreads;
  ColumnStatistics statistics;
  bool intercept = true;
  bool standardise = true;
  Executor executor;
};

[[nodiscard]] inline Indices weighted_rows(const Vector& weights) {
  Indices rows;
  for (Index row = 0; row < weights.size(); ++row) {
    if (weights(row) > 0) {
      rows.push_back(row);
    }
  }
  return rows;
}

[[nodiscard]] inline Vector checked_weights(const Checks& check, const Vector& weights,
                                            Index rows) {
  if (weights.size() == 0) {
    return Vector::Ones(rows);
  }
  check.size("weights", weights.size(), rows);
  check.weights("weights", weights);
  check.that(weights.sum() > 1e-100 && weights.sum() < 1e100,
             "weights must sum to between 1e-100 and 1e100, but sum to ", weights.sum());
  return weights;
}

/// Checks the rows, and makes the first pass over them.
[[nodiscard]] inline Sample make_sample(const Checks& check, const Design& design, Matrix responses,
                                        const RegressionOptions& options) {
  check.at_least("the number of rows", design.rows(), 1);
  check.that(responses.rows() == design.rows(), "y must have as many rows as X, ", design.rows(),
             ", but has ", responses.rows());
  check.at_least("the number of responses", responses.cols(), 1);
  Vector weights = checked_weights(check, options.weights, design.rows());
  Spreads spreads =
      column_statistics(check, "y", StridedDesign<double>(responses, options.executor), weights,
                        Vector::Zero(design.rows()), options.intercept);
  const Vector scales = spreads.factors(true);
  for (Index response = 0; response < responses.cols(); ++response) {
    responses.col(response).array() =
        (responses.col(response).array() - spreads.mean(response)) * scales(response);
  }
  ColumnStatistics statistics =
      column_statistics(check, "X", design, weights, responses.col(0), options.intercept);
  for (Index column = 0; !options.standardise && column < design.columns(); ++column) {
    const double spread = statistics.spread(column);
    check.that(spread == 0 || (spread > 1e-50 && spread < 1e50), "column ", column,
               " has a spread of ", spread, ", which needs standardise");
  }

  return {check,
          &design,
          std::move(weights),
          std::move(responses),
          std::move(spreads),
          std::move(statistics),
          options.intercept,
          options.standardise,
          options.executor};
}

[[nodiscard]] inline StandardisedRows standardised_rows(const Sample& sample, Indices rows,
                                                        const Spreads& spreads) {
  Vector roots = filled_vector(std::ssize(rows),
                               [&](Index row) { return std::sqrt(sample.weights(at(rows, row))); });
  bool far_from_zero = false;
  for (Index column = 0; column < spreads.mean.size(); ++column) {
    const double spread = spreads.spread(column);
    far_from_zero |= spread > 0 && std::abs(spreads.mean(column)) > 64 * spread;
  }
  return {sample.design,
          std::move(rows),
          std::move(roots),
          spreads.mean,
          spreads.factors(sample.standardise),
          far_from_zero};
}

/// The responses in `rows`, measured from `centre` and weighted as those rows are.
[[nodiscard]] inline Matrix weighted_responses(const Sample& sample, const StandardisedRows& rows,
                                               const Vector& centre) {
  Matrix responses = rows_of(sample.responses, rows.rows);
  for (Index response = 0; response < responses.cols(); ++response) {
    centre_and_weigh(responses.col(response).data(), centre(response), 1, span_of(rows.roots));
  }
  return responses;
}

[[nodiscard]] inline Vector response_centre(const Sample& sample, const Vector& weights) {
  return filled_vector(sample.responses.cols(), [&](Index response) {
    return sample.intercept ? dot(sample.responses.col(response), weights) / weights.sum() : 0.0;
  });
}

/// The Gram matrix under `weights`, for which `statistics` were found.
[[nodiscard]] inline std::unique_ptr<Gram> lazy_gram(const Sample& sample, const Vector& weights,
                                                     const ColumnStatistics& statistics) {
  StandardisedRows rows = standardised_rows(sample, weighted_rows(weights), statistics);
  const Matrix responses = weighted_responses(sample, rows, response_centre(sample, weights));
  const Index count = sample.design->columns();
  const auto total = [&](Index response) { return sum_of_squares(responses.col(response)); };
  GramMargins margins{Vector(count), Matrix(count, responses.cols()),
                      filled_vector(responses.cols(), total), weights.sum(), responses.rows()};
  for (Index column = 0; column < count; ++column) {
    const double spread = statistics.spread(column) * rows.factors(column);
    margins.diagonal(column) = margins.weight * spread * spread;
    margins.cross(column, 0) = spread * statistics.products(0, column);
  }
  if (responses.cols() > 1) {
    const std::vector<Vector> cross = rows.pass(responses);
    for (Index response = 0; response < responses.cols(); ++response) {
      margins.cross.col(response) = at(cross, response);
    }
  }
  return std::make_unique<LazyGram>(std::move(margins), std::move(rows), sample.executor);
}

[[nodiscard]] inline Fold fold_of_rows(const Sample& sample, const Indices& held_out) {
  Vector weights = sample.weights;
  for (const Index row : held_out) {
    weights(row) = 0;
  }
  const ColumnStatistics statistics = column_statistics(sample.check, "X", *sample.design, weights,
                                                        sample.responses.col(0), sample.intercept);
  StandardisedRows rows = standardised_rows(sample, held_out, statistics);
  Matrix responses = weighted_responses(sample, rows, response_centre(sample, weights));
  const double weight = sum_of_squares(rows.roots);
  return {lazy_gram(sample, weights, statistics), weight,
          [rows = std::move(rows), responses = std::move(responses)](const NestedModels& models) {
            return errors_on_rows(models, rows, responses);
          }};
}

/// Whether the whole Gram matrix costs less than the columns of it that the search will ask for.
[[nodiscard]] inline bool stores_gram(const Design& design, const RegressionOptions& options) {
  const Index columns = design.columns();
  const Index size = std::min(options.support_size.value_or(40), columns);
  const Index needed = (cross_validates(options) ? 12 : 2) * size + panel_width;
  const bool small = columns <= 1024 || (columns <= 4096 && 8 * columns <= design.rows());
  return design.is_dense() && small && columns <= 2 * needed && columns <= 4 * design.rows();
}

/// Whether a few of the rows have nearly all the weight. Their errors alone would judge every fit.
[[nodiscard]] inline bool few_rows_rule(const Vector& weights, Index rows) {
  const double effective = 1 / sum_of_squares(Vector(weights / weights.sum()));
  return effective < std::min(10.0, static_cast<double>(rows) / 4);
}

[[nodiscard]] inline Partitions partitions_of(const Sample& sample,
                                              const RegressionOptions& options) {
  Indices rows = weighted_rows(sample.weights);
  if (!options.row_groups.empty()) {
    sample.check.size("row_groups", std::ssize(options.row_groups), sample.weights.size());
  }
  if (!cross_validates(options) || rows.size() < 2 ||
      (options.size_rule == SizeRule::least_error && !options.folds && options.row_groups.empty() &&
       few_rows_rule(sample.weights, std::ssize(rows)))) {
    return {};
  }
  return options.row_groups.empty()
             ? partition_rows(sample.check, std::move(rows), sample.responses.col(0),
                              sample.design->columns(), options)
             : partition_groups(sample.check, rows, options);
}

/// The result refers to `sample`. `stores` says whether to compute the whole Gram matrix.
[[nodiscard]] inline Data data_of(const Sample& sample, const RegressionOptions& options,
                                  bool stores) {
  const Index count = sample.design->columns();
  Partitions partitions = partitions_of(sample, options);
  Data data;
  data.columns = static_cast<const Spreads&>(sample.statistics);
  data.responses = sample.response_spreads;
  data.fingerprints = sample.statistics.products.bottomRows(2);
  data.fold_count = std::ssize(partitions.held_out);
  data.folds_per_partition = partitions.folds;
  data.folds_were_given = options.folds || !options.row_groups.empty();
  data.held_out = partitions.held_out;
  data.gather = [&sample](IndexSpan columns) {
    return standardised_rows(sample, weighted_rows(sample.weights), sample.statistics)
        .gather(columns);
  };
  data.collective = sample.design->collective();
  if (!stores) {
    data.gram = lazy_gram(sample, sample.weights, sample.statistics);
    data.fold = [&sample, held_out = std::move(partitions.held_out)](Index fold) {
      return fold_of_rows(sample, at(held_out, fold));
    };
    return data;
  }
  const auto moments_in = [&sample](Indices rows) {
    return moments_of(standardised_rows(sample, std::move(rows), sample.statistics),
                      sample.responses, sample.executor);
  };
  Moments whole = moments_in(weighted_rows(sample.weights));
  data.gram = gram_of(whole, count);
  data.fold = [&sample, moments_in, count, whole = std::move(whole),
               held_out = std::move(partitions.held_out)](Index fold) {
    return fold_of_moments(whole, moments_in(at(held_out, fold)), count, sample.intercept,
                           sample.standardise);
  };
  return data;
}

[[nodiscard]] inline Data data_of(const Sample& sample, const RegressionOptions& options) {
  return data_of(sample, options, stores_gram(*sample.design, options));
}

}  // namespace infolith::detail::regression
