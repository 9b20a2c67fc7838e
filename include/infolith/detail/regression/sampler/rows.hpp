#pragma once

#include <infolith/detail/regression/sampler/chain.hpp>

namespace infolith::detail::regression {

/// The rows that the chains read, each times the root of its weight.
struct ChainRows {
  StandardisedRows columns;
  Vector response;
  Vector constant;                      ///< The intercept's column; empty without one.
  std::shared_ptr<const Matrix> own{};  ///< The entries, unless they are the user's.
  std::shared_ptr<const Design> own_design{};
};

/// Takes out of `values` their part along the intercept's column, if there is one.
void centre_along(const Vector& constant, auto&& values) {
  if (constant.size() > 0) {
    add_scaled(values, -dot(values, constant) / sum_of_squares(constant), constant);
  }
}

[[nodiscard]] inline ChainRows rows_in(const Sample& sample) {
  StandardisedRows rows =
      standardised_rows(sample, weighted_rows(sample.weights), sample.statistics);
  Vector response = weighted_responses(sample, rows, Vector::Zero(1)).col(0);
  Vector constant = sample.intercept ? rows.roots : Vector{};
  return {std::move(rows), std::move(response), std::move(constant)};
}

/// As few rows as there are columns, with the same cross-products: their Cholesky factor, and one
/// more row for the intercept. Under normal noise they have the same posterior.
[[nodiscard]] inline ChainRows rows_like(const Problem& problem, const RegressionOptions& options) {
  const Gram& gram = problem.gram;
  const IndexSpan members = problem.space.members;
  const Index size = std::ssize(members);
  const Cholesky root(problem.with_prior(gram.block(members), members, 0));
  const auto entries = std::make_shared<Matrix>(Matrix::Zero(size + 2, gram.diagonal.size()));
  for (Index index = 0; index < size; ++index) {
    entries->col(at(members, index)).head(index + 1) = root.row(index);
  }
  Vector response = Vector::Zero(size + 2);
  response.head(size) = root.whitened(rows_of(gram.cross, members));
  response(size) = std::sqrt(std::max(gram.total(0) - sum_of_squares(response), 0.0));
  Vector constant;
  if (options.intercept) {
    constant.setZero(size + 2);
    constant(size + 1) = std::sqrt(gram.weight);
  }
  const auto design = std::make_shared<StridedDesign<double>>(*entries, options.executor);
  return {{design.get(), indices_of({0, size + 2}), Vector::Ones(size + 2),
           Vector::Zero(entries->cols()), Vector::Ones(entries->cols())},
          std::move(response),
          std::move(constant),
          entries,
          design};
}

/// The cross-products of [`before`, some `columns` of `rows`, `after`]. Each row is multiplied by
/// its entry of `roots`, if there are any.
[[nodiscard]] inline Matrix products_of(const Matrix& before, const StandardisedRows& rows,
                                        IndexSpan columns, const Matrix& after,
                                        const Vector& roots) {
  const Index width = before.cols() + std::ssize(columns) + after.cols();
  Matrix products = Matrix::Zero(width, width);
  const Chunks bands{std::ssize(rows.rows), 128};
  for (Index index = 0; index < bands.count(); ++index) {
    const Chunk band = bands[index];
    Matrix block(band.size, width);
    const auto put = [&](const Matrix& part, Index first_row, Index first_column) {
      for (Index column = 0; column < part.cols(); ++column) {
        std::copy_n(&part(first_row, column), band.size, &block(0, first_column + column));
      }
    };
    put(before, band.begin, 0);
    put(rows.gather(band, columns), 0, before.cols());
    put(after, band.begin, width - after.cols());
    for (Index column = 0; roots.size() > 0 && column < width; ++column) {
      centre_and_weigh(block.col(column).data(), 0, 1, part_of(roots, band));
    }
    add_self_product(block, products, Executor::serial());
  }
  return products;
}

}  // namespace infolith::detail::regression
