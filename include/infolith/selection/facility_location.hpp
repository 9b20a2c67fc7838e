#pragma once

#include <span>

#include <infolith/core/executor.hpp>
#include <infolith/selection/matrix_view.hpp>

namespace infolith {

struct FacilityLocationOptions {
  Executor executor{};  ///< Its threads share each batch of gains.
};

/// The objective "how well is every client served by its most similar chosen item": the sum over
/// the rows of the greatest similarity in a chosen column, or of 0 if that is greater.
/// It is monotone and submodular.
template <std::floating_point Scalar>
class FacilityLocation {
 public:
  /// `similarity` has a row for each client and a column for each item. A stored matrix is referred
  /// to, so it must outlive the objective; a temporary is kept. Columns that are contiguous are
  /// several times faster, so pass the transpose of a symmetric row-major matrix.
  /// @throws std::invalid_argument if an entry is not finite.
  template <detail::EigenDense Matrix>
  explicit FacilityLocation(Matrix&& similarity, FacilityLocationOptions options = {})
      : similarity_(detail::strided_matrix(std::forward<Matrix>(similarity))),
        executor_(std::move(options.executor)),
        served_(Eigen::ArrayX<Scalar>::Zero(similarity_.rows)) {
    check_entries();
  }

  [[nodiscard]] bool monotone() const { return true; }
  [[nodiscard]] bool submodular() const { return true; }
  [[nodiscard]] Index item_count() const { return similarity_.columns; }
  [[nodiscard]] double value() const { return served_.template cast<double>().sum(); }

  [[nodiscard]] double gain(Index item) const { return gains({&item, 1})[0]; }

  [[nodiscard]] Eigen::VectorXd gains(std::span<const Index> items) const {
    for (const Index item : items) {
      checks.index("item", item, item_count());
    }
    Eigen::VectorXd result = Eigen::VectorXd::Zero(std::ssize(items));
    const bool by_columns = similarity_.row_step == 1;
    const Index length = by_columns ? 1 + entries_per_task / (1 + similarity_.rows) : 128;
    const detail::Chunks chunks{result.size(), length};
    detail::for_each_local(executor_, chunks.count(), [&](Index chunk) {
      const auto [begin, size] = chunks[chunk];
      const auto part = items.subspan(detail::to_size(begin), detail::to_size(size));
      result.segment(begin, size) = by_columns ? gains_by_columns(part) : gains_by_rows(part);
    });
    return result;
  }

  void add(Index item) {
    checks.index("item", item, item_count());
    served_ = served_.max(similarity_.column(item));
  }

 private:
  static constexpr detail::Checks checks{"FacilityLocation"};
  static constexpr Index entries_per_task = 1 << 15;

  void check_entries() const {
    const auto lines = similarity_.row_step == 1 ? similarity_ : similarity_.transposed();
    const detail::Chunks chunks{lines.columns, 1 + entries_per_task / (1 + lines.rows)};
    detail::for_each_local(executor_, chunks.count(), [&](Index chunk) {
      const auto [begin, size] = chunks[chunk];
      for (Index line = begin; line < begin + size; ++line) {
        if (lines.row_step != 1 || (lines.packed_column(line) * Scalar{0}).sum() != 0) {
          check_line(line, similarity_.row_step == 1);
        }
      }
    });
  }

  void check_line(Index line, bool is_column) const {
    for (Index i = 0; i < (is_column ? similarity_.rows : similarity_.columns); ++i) {
      const Index row = is_column ? i : line;
      const Index column = is_column ? line : i;
      checks.that(std::isfinite(similarity_(row, column)), "similarity must be finite, but is ",
                  similarity_(row, column), " in row ", row, ", column ", column);
    }
  }

  [[nodiscard]] Eigen::VectorXd gains_by_columns(std::span<const Index> items) const {
    // Floats are summed in short runs, and the runs in double precision.
    const detail::Chunks runs{similarity_.rows, std::is_same_v<Scalar, float> ? 512 : 1 << 30};
    Eigen::VectorXd result = Eigen::VectorXd::Zero(std::ssize(items));
    for (Index i = 0; i < result.size(); ++i) {
      const auto column = similarity_.packed_column(detail::at(items, i));
      for (Index run = 0; run < runs.count(); ++run) {
        const auto [begin, size] = runs[run];
        result[i] += (column - served_).max(Scalar{0}).segment(begin, size).sum();
      }
    }
    return result;
  }

  [[nodiscard]] Eigen::VectorXd gains_by_rows(std::span<const Index> items) const {
    Eigen::VectorXd result = Eigen::VectorXd::Zero(std::ssize(items));
    for (Index row = 0; row < similarity_.rows; ++row) {
      for (Index i = 0; i < result.size(); ++i) {
        result[i] += std::max(similarity_(row, detail::at(items, i)) - served_[row], 0.0);
      }
    }
    return result;
  }

  detail::StridedMatrix<Scalar> similarity_;
  Executor executor_;
  Eigen::ArrayX<Scalar> served_;  ///< Each client's greatest similarity so far.
};

template <detail::EigenDense Matrix>
FacilityLocation(Matrix&&, FacilityLocationOptions = {})
    -> FacilityLocation<detail::StridedScalar<Matrix>>;

}  // namespace infolith
