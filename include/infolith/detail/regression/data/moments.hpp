#pragma once

#include <infolith/detail/regression/data/gram.hpp>

namespace infolith::detail::regression {

/// Adds the rows of `other`, or with a `sign` of -1 takes them away.
inline void add_rows(Moments& moments, const Moments& other, Index sign = 1) {
  const auto factor = static_cast<double>(sign);
  moments.rows += sign * other.rows;
  moments.weight += factor * other.weight;
  add_scaled(moments.sums, factor, other.sums);
  add_scaled(moments.products, factor, other.products);
}

/// Measures from an origin that lies `step` further on.
inline void move_origin(Moments& moments, const Vector& step) {
  const Vector halfway = moments.sums - (moments.weight / 2) * step;
  for (Index column = 0; column < step.size(); ++column) {
    moments.products.col(column) -= step(column) * halfway + halfway(column) * step;
  }
  add_scaled(moments.sums, -moments.weight, step);
}

inline void rescale(Moments& moments, const Vector& factors) {
  for (Index column = 0; column < factors.size(); ++column) {
    centre_and_weigh(moments.products.col(column).data(), 0, 1, span_of(factors));
    moments.products.col(column) *= factors(column);
  }
  moments.sums = moments.sums.cwiseProduct(factors);
}

/// The moments of `sample` with `responses` beside it, which are measured from their origin and
/// have a row for each row of X. Only a few hundred rows are copied at a time.
[[nodiscard]] inline Moments moments_of(const StandardisedRows& sample, const Matrix& responses,
                                        const Executor& executor) {
  const Index columns = sample.design->columns();
  const Index width = columns + responses.cols();
  Matrix sums = Matrix::Zero(width + 1, width + 1);
  const Chunks bands = sample.bands();
  const Chunks strips{columns, 32};
  const Executor readers = sample.design->collective() ? Executor::serial() : executor;
  Matrix block;
  for (Index index = 0; index < bands.count(); ++index) {
    const Chunk band = bands[index];
    block.resize(band.size, width + 1);
    for_each_local(readers, strips.count(), [&](Index strip) {
      const Indices own = indices_of(strips[strip]);
      block.middleCols(own.front(), std::ssize(own)) = sample.gather(band, own);
    });
    block.middleCols(columns, responses.cols()) = rows_of(responses, part_of(sample.rows, band));
    block.col(width).setOnes();
    for (Index column = columns; column <= width; ++column) {
      centre_and_weigh(block.col(column).data(), 0, 1, part_of(sample.roots, band));
    }
    add_self_product(block, sums, executor);
  }
  return {std::ssize(sample.rows), sums(width, width), sums.col(width).head(width),
          sums.topLeftCorner(width, width)};
}

/// The Gram matrix of centred moments.
[[nodiscard]] inline std::unique_ptr<Gram> gram_of(Moments moments, Index columns) {
  const Index responses = moments.products.cols() - columns;
  const Vector squares = moments.products.diagonal().cwiseMax(0.0);
  GramMargins margins{squares.head(columns), moments.products.topRightCorner(columns, responses),
                      squares.tail(responses), moments.weight, moments.rows};
  return std::make_unique<StoredGram>(std::move(margins), std::move(moments.products));
}

}  // namespace infolith::detail::regression
