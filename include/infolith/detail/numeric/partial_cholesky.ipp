#pragma once

#include <infolith/detail/numeric/partial_cholesky.hpp>

namespace infolith::detail {

INFOLITH_ENGINE SelectedCholesky::SelectedCholesky(const Checks& check, std::string_view name,
                                                   SymmetricSource source, Eigen::VectorXd ridge)
    : check_(check), name_(name), remaining_(source.size) {
  for (Index i = 0; i < source.size; ++i) {
    remaining_[i] = source.entry(i, i);
    check.that(remaining_[i] >= 0 && remaining_[i] < infinity, name,
               " must have a finite diagonal of at least 0, but has ", remaining_[i], " at ", i);
  }
  shared_ = std::make_shared<Shared>(Shared{std::move(source), remaining_, std::move(ridge)});
}

INFOLITH_ENGINE void SelectedCholesky::eliminate(Index item) {
  const double left = remaining(item);
  Eigen::VectorXd column = checked_column(item);
  // Four columns a pass, since the time goes into memory traffic.
  const auto term = [&](std::size_t k) { return (*columns_[k])[item] * *columns_[k]; };
  std::size_t k = 0;
  for (; k + 4 <= columns_.size(); k += 4) {
    column -= (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3));
  }
  for (; k < columns_.size(); ++k) {
    column -= term(k);
  }
  column *= left > 0 ? 1 / std::sqrt(left + ridge(item)) : 0;
  Eigen::VectorXd next = remaining_ - column.cwiseAbs2();
  // After a tiny pivot, rounding alone can drive the others below 0.
  if (left > 1e-4 * shared_->diagonal[item]) {
    check_.that((next + 1e-2 * shared_->diagonal).minCoeff() >= 0, name_,
                " must be positive semidefinite, but item ", item, " shows that it is not");
  }
  pivots_.push_back(item);
  columns_.push_back(std::make_shared<const Eigen::VectorXd>(std::move(column)));
  remaining_ = next.cwiseMax(0.0);
}

INFOLITH_ENGINE SelectedCholesky SelectedCholesky::restricted(std::span<const Index> items) const {
  const Index count = std::ssize(items);
  Eigen::MatrixXd block(count, count);
  Eigen::VectorXd ridges(count);
  for (Index j = 0; j < count; ++j) {
    block(j, j) = remaining(at(items, j));
    ridges[j] = ridge(at(items, j));
    for (Index i = 0; i < j; ++i) {
      double entry = shared_->source.entry(at(items, i), at(items, j));
      for (const auto& column : columns_) {
        entry -= (*column)[at(items, i)] * (*column)[at(items, j)];
      }
      block(i, j) = block(j, i) = block(i, i) > 0 && block(j, j) > 0 ? entry : 0;
    }
  }
  return {check_, name_, source_of_matrix(check_, name_, strided_matrix(std::move(block))),
          std::move(ridges)};
}

INFOLITH_ENGINE Eigen::VectorXd SelectedCholesky::checked_column(Index item) const {
  Eigen::VectorXd column = shared_->source.column(item);
  if (!std::isfinite(column.sum())) {
    for (Index row = 0; row < size(); ++row) {
      check_.that(std::isfinite(column[row]), name_, " must be finite, but is ", column[row],
                  " between items ", row, " and ", item);
    }
  }
  for (const Index other : pivots_) {
    const double mirrored = shared_->source.entry(item, other);
    const double scale = std::sqrt(shared_->diagonal[item]) * std::sqrt(shared_->diagonal[other]);
    check_.that(std::abs(column[other] - mirrored) <= 1e-4 * scale, name_,
                " must be symmetric, but has ", column[other], " and ", mirrored, " between items ",
                other, " and ", item);
  }
  return column;
}

}  // namespace infolith::detail
