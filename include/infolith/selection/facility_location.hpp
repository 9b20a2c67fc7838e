#pragma once

#include <infolith/core/executor.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/numeric/matrix_view.hpp>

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
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the concept rules out a copy
  INFOLITH_FRONT explicit FacilityLocation(Matrix&& similarity,
                                           FacilityLocationOptions options = {})
      : similarity_(detail::strided_matrix(std::forward<Matrix>(similarity))),
        executor_(detail::for_this_file(std::move(options)).executor),
        served_(Eigen::ArrayX<Scalar>::Zero(similarity_.rows)) {
    survey();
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
    if (first_gains_) {
      return detail::filled_vector(std::ssize(items),
                                   [&](Index i) { return (*first_gains_)[detail::at(items, i)]; });
    }
    return in_tasks(items, [&](std::span<const Index> part) { return gains_of(part); });
  }

  void add(Index item) {
    checks.index("item", item, item_count());
    served_ = served_.max(similarity_.column(item));
    first_gains_.reset();
  }

 private:
  static constexpr detail::Checks checks{"FacilityLocation"};
  static constexpr Index entries_per_task = 1 << 15;

  [[nodiscard]] bool by_columns() const { return similarity_.row_step == 1; }

  template <class Work>
  [[nodiscard]] Eigen::VectorXd in_tasks(std::span<const Index> items, const Work& work) const {
    Eigen::VectorXd result(std::ssize(items));
    const Index length = by_columns() ? 1 + entries_per_task / (1 + similarity_.rows) : 128;
    const detail::Chunks chunks{result.size(), length};
    detail::for_each_local(executor_, chunks.count(), [&](Index chunk) {
      const auto [begin, size] = chunks[chunk];
      result.segment(begin, size) =
          work(items.subspan(detail::to_size(begin), detail::to_size(size)));
    });
    return result;
  }

  /// The time goes into reading the matrix, so the pass that checks it also gives the first gains.
  void survey() {
    const detail::Indices items = detail::indices_of({0, item_count()});
    first_gains_ =
        std::make_shared<Eigen::VectorXd>(in_tasks(items, [&](std::span<const Index> part) {
          Eigen::VectorXd result = gains_of(part);
          if (!by_columns() || !std::all_of(part.begin(), part.end(), [&](Index item) {
                return (similarity_.packed_column(item) * Scalar{0}).sum() == 0;
              })) {
            check_entries(part);
          }
          return result;
        }));
  }

  void check_entries(std::span<const Index> items) const {
    for (Index row = 0; row < similarity_.rows; ++row) {
      for (const Index item : items) {
        checks.that(std::isfinite(similarity_(row, item)), "similarity must be finite, but is ",
                    similarity_(row, item), " in row ", row, ", column ", item);
      }
    }
  }

  [[nodiscard]] Eigen::VectorXd gains_of(std::span<const Index> items) const {
    if (!by_columns()) {
      return gains_by_rows(items);
    }
    return detail::filled_vector(std::ssize(items),
                                 [&](Index i) { return column_gain(detail::at(items, i)); });
  }

  /// Reads the four quarters of a column side by side, which keeps more memory requests in flight.
  /// Floats are summed in short runs, and the runs in double precision.
  [[nodiscard]] double column_gain(Index item) const {
    const auto column = similarity_.packed_column(item);
    const auto excess = [&](Index begin, Index size) {
      return (column.segment(begin, size) - served_.segment(begin, size)).max(Scalar{0});
    };
    const Index quarter = column.size() / 4;
    const detail::Chunks runs{quarter, 512};
    double sum = excess(4 * quarter, column.size() % 4).sum();
    for (Index run = 0; run < runs.count(); ++run) {
      const auto [begin, size] = runs[run];
      sum += ((excess(begin, size) + excess(begin + quarter, size)) +
              (excess(begin + 2 * quarter, size) + excess(begin + 3 * quarter, size)))
                 .sum();
    }
    return sum;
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
  std::shared_ptr<const Eigen::VectorXd> first_gains_;  ///< Until an item is added.
};

template <detail::EigenDense Matrix>
FacilityLocation(Matrix&&, FacilityLocationOptions = {})
    -> FacilityLocation<detail::StridedScalar<Matrix>>;

}  // namespace infolith
