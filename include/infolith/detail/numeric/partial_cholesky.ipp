#pragma once

#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/numeric/partial_cholesky.hpp>

namespace infolith::detail {

INFOLITH_ENGINE SelectedCholesky::SelectedCholesky(const Checks& check, std::string_view name,
                                                   SymmetricSource source, Eigen::VectorXd ridge,
                                                   Eigen::VectorXd levels)
    : check_(check), name_(name), remaining_(source.size), levels_(std::move(levels)) {
  for (Index i = 0; i < source.size; ++i) {
    remaining_[i] = source.entry(i, i);
    check.that(remaining_[i] >= 0 && remaining_[i] < infinity, name,
               " must have a finite diagonal of at least 0, but has ", remaining_[i], " at ", i);
  }
  if (levels_.size() == 0) {
    levels_ = remaining_;
  }
  for (Index i = 0; i < source.size; ++i) {
    may_cancel_ = may_cancel_ || levels_[i] > 1e4 * ridge[i];
  }
  shared_ = std::make_shared<Shared>(Shared{std::move(source), remaining_, std::move(ridge)});
  if (by_rows()) {
    measured_ = remaining_;
  }
}

INFOLITH_ENGINE void SelectedCholesky::eliminate(Index item) {
  check_.index("item", item, size());
  if (by_rows()) {
    pivot_on_row(item);
  } else {
    pivot_on_column(item);
  }
}

INFOLITH_ENGINE void SelectedCholesky::subtract(Index item, double pivot,
                                                const Eigen::VectorXd& column) {
  const double carried = pivot > 0 ? levels_[item] / pivot : 0;
  remaining_ = (remaining_ - column.cwiseAbs2()).cwiseMax(0.0);
  levels_ = levels_.cwiseMax(carried * column.cwiseAbs2());
  pivots_.push_back(item);
}

INFOLITH_ENGINE void SelectedCholesky::pivot_on_column(Index item) {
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
  // After a tiny pivot, rounding alone can drive the others below 0.
  if (left > 1e-4 * levels_[item]) {
    check_.that((remaining_ - column.cwiseAbs2() + 1e-2 * levels_).minCoeff() >= 0, name_,
                " must be positive semidefinite, but item ", item, " shows that it is not");
  }
  subtract(item, left + ridge(item), column);
  columns_.push_back(std::make_shared<const Eigen::VectorXd>(std::move(column)));
}

/// The part of an item's row that the pivots' rows do not span. It has an entry for each column of
/// F, one for each pivot's ridge, and a last one, 0, for its own.
INFOLITH_ENGINE Eigen::VectorXd SelectedCholesky::residual_row(Index item) const {
  const Eigen::VectorXd given = shared_->source.factor_row(item);
  Eigen::VectorXd row = Eigen::VectorXd::Zero(given.size() + std::ssize(columns_) + 1);
  std::copy(given.begin(), given.end(), row.data());
  // A pass leaves the rounding of what it took off, which the next takes off in turn.
  for (double before = infinity; sum_of_squares(row) < 0.01 * before;) {
    before = sum_of_squares(row);
    for (const auto& unit : columns_) {
      add_scaled(row.head(unit->size()), -dot(*unit, row.head(unit->size())), *unit);
    }
  }
  return row;
}

INFOLITH_ENGINE void SelectedCholesky::pivot_on_row(Index item) {
  if (remaining(item) == 0) {
    return;
  }
  Eigen::VectorXd unit = residual_row(item);
  unit[unit.size() - 1] = std::sqrt(ridge(item));
  const double pivot = sum_of_squares(unit);
  unit /= std::sqrt(pivot);
  subtract(item, pivot, shared_->source.factor_times(unit));
  columns_.push_back(std::make_shared<const Eigen::VectorXd>(std::move(unit)));
  // As in a pivoted QR factorisation, a length that has mostly cancelled is measured afresh.
  for (Index i = 0; i < size(); ++i) {
    if (remaining_[i] + ridge(i) < 1e-4 * measured_[i] && measured_[i] > doubt(i)) {
      remaining_[i] = measured_[i] = sum_of_squares(residual_row(i));
    }
  }
}

INFOLITH_ENGINE SelectedCholesky SelectedCholesky::restricted(std::span<const Index> items) const {
  for (const Index item : items) {
    check_.index("item", item, size());
  }
  return {check_, name_, by_rows() ? rows_of(items) : block_of(items),
          entries_at(shared_->ridge, items), entries_at(levels_, items)};
}

INFOLITH_ENGINE SymmetricSource SelectedCholesky::rows_of(std::span<const Index> items) const {
  Columns rows;
  for (Index j = 0; j < std::ssize(items); ++j) {
    const Eigen::VectorXd row = residual_row(at(items, j));
    rows.resize(row.size(), std::ssize(items));
    rows.col(j) = row;
  }
  return source_of_factor(strided_matrix(std::move(rows)).transposed());
}

INFOLITH_ENGINE SymmetricSource SelectedCholesky::block_of(std::span<const Index> items) const {
  const Index count = std::ssize(items);
  Eigen::MatrixXd block(count, count);
  for (Index j = 0; j < count; ++j) {
    block(j, j) = remaining(at(items, j));
    for (Index i = 0; i < j; ++i) {
      double entry = shared_->source.entry(at(items, i), at(items, j));
      for (const auto& column : columns_) {
        entry -= (*column)[at(items, i)] * (*column)[at(items, j)];
      }
      block(i, j) = block(j, i) = block(i, i) > 0 && block(j, j) > 0 ? entry : 0;
    }
  }
  return source_of_matrix(check_, name_, strided_matrix(std::move(block)));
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
