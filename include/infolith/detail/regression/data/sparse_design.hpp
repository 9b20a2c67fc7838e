#pragma once

#include <infolith/detail/regression/data/design.hpp>

namespace infolith::detail::regression {

/// Compressed columns. A pass costs the number of stored entries.
template <class Scalar, class StorageIndex>
class SparseDesign final : public Design {
 public:
  template <class Derived>
  SparseDesign(const Derived& x, Executor executor) : x_(x), executor_(std::move(executor)) {}

  [[nodiscard]] Index rows() const override { return x_.rows(); }
  [[nodiscard]] Index columns() const override { return x_.cols(); }
  [[nodiscard]] bool is_dense() const override { return false; }

  [[nodiscard]] Matrix gather(IndexSpan rows, IndexSpan columns) const override {
    Matrix block = Matrix::Zero(std::ssize(rows), std::ssize(columns));
    for (Index column = 0; column < block.cols() && !rows.empty(); ++column) {
      const Entries entries = entries_of(at(columns, column));
      auto row = rows.begin();
      for (auto entry = std::lower_bound(entries.rows.begin(), entries.rows.end(), rows.front());
           entry != entries.rows.end() && *entry <= rows.back(); ++entry) {
        row = std::lower_bound(row, rows.end(), *entry);
        if (*row == *entry) {
          block(row - rows.begin(), column) = entries.value(entry - entries.rows.begin());
        }
      }
    }
    return block;
  }

  [[nodiscard]] Matrix summarise(const Matrix& probes, std::optional<Index> anchor) const override {
    Matrix sums = Matrix::Zero(sum_count + 1, columns());
    const Index weighted_rows = (probes.col(0).array() > 0).count();
    for_each_column([&](Index column) {
      const Entries entries = entries_of(column);
      const auto weighted = [&](StorageIndex row) { return probes(row, 0) > 0; };
      if (anchor &&
          std::count_if(entries.rows.begin(), entries.rows.end(), weighted) == weighted_rows) {
        const auto found = std::lower_bound(entries.rows.begin(), entries.rows.end(), *anchor);
        sums(sum_count, column) = entries.value(found - entries.rows.begin());
      }
      for (Index index = 0; index < std::ssize(entries.rows); ++index) {
        add_entry_sums(entries.value(index) - sums(sum_count, column),
                       &probes(at(entries.rows, index), 0), probes.rows(), &sums(0, column));
      }
    });
    return sums;
  }

  void multiply(const Product& product, Targets targets) const override {
    Matrix by_row = Matrix::Zero(product.vectors.cols(), rows());
    for (Index row = 0; row < std::ssize(product.rows); ++row) {
      by_row.col(at(product.rows, row)) = product.vectors.row(row).transpose();
    }
    const Chunks strips{columns(), 256};
    for_each_local(executor_, strips.count(), [&](Index strip) {
      Vector sum(by_row.rows());
      for (const Index column : indices_of(strips[strip])) {
        const Entries entries = entries_of(column);
        // A column with a zero in it has a mean that is comparable to its spread.
        const bool centred = !product.centres.empty() && std::ssize(entries.rows) == rows();
        const double centre = centred ? at(product.centres, column) : 0.0;
        sum.setZero();
        for (Index index = 0; index < std::ssize(entries.rows); ++index) {
          sum += (entries.value(index) - centre) * by_row.col(at(entries.rows, index));
        }
        for (Index vector = 0; vector < sum.size(); ++vector) {
          at(targets, vector)[column] = sum(vector) * at(product.factors, column);
        }
      }
    });
  }

 private:
  struct Entries {
    std::span<const StorageIndex> rows;
    const Scalar* values;

    [[nodiscard]] double value(Index index) const { return static_cast<double>(values[index]); }
  };

  [[nodiscard]] Entries entries_of(Index column) const {
    const Index begin = x_.outerIndexPtr()[column];
    const Index count =
        x_.isCompressed() ? x_.outerIndexPtr()[column + 1] - begin : x_.innerNonZeroPtr()[column];
    return {{x_.innerIndexPtr() + begin, to_size(count)}, x_.valuePtr() + begin};
  }

  void for_each_column(const std::function<void(Index)>& work) const {
    const Chunks strips{columns(), 256};
    for_each_local(executor_, strips.count(), [&](Index strip) {
      for (const Index column : indices_of(strips[strip])) {
        work(column);
      }
    });
  }

  Eigen::Ref<const Eigen::SparseMatrix<Scalar, Eigen::ColMajor, StorageIndex>> x_;
  Executor executor_;
};

template <class Derived>
[[nodiscard]] OwnedDesign design_of(const Eigen::SparseMatrixBase<Derived>& x,
                                    const Executor& executor) {
  using Sparse = SparseDesign<typename Derived::Scalar, typename Derived::StorageIndex>;
  return std::make_unique<Sparse>(x.derived(), executor);
}

}  // namespace infolith::detail::regression
