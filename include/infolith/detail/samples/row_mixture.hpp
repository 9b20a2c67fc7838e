#pragma once

// A mixture over rows. In each component the real columns are normal or Student's t, and each
// column of classes is independent of all others. So any of its marginals is a mixture of the same
// kind.

#include <cmath>
#include <numbers>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/numeric/cholesky.hpp>
#include <infolith/detail/samples/scored_rows.hpp>

namespace infolith::detail {

struct RowComponent {
  double share = 1;
  Eigen::VectorXd mean{};
  Columns scatter{};                            ///< The covariance, if it is normal.
  std::vector<Eigen::VectorXd> class_shares{};  ///< For each column of classes.
};

struct RowMixture {
  double freedom = infinity;  ///< Student's degrees of freedom, the same for all components.
  std::vector<RowComponent> components{};
};

/// Standard scores and even classes, all independent.
[[nodiscard]] inline RowComponent plain_component(const RowLayout& layout) {
  const Index size = std::ssize(layout.reals);
  return {1, Eigen::VectorXd::Zero(size), Columns::Identity(size, size),
          mapped(layout.levels, [](Index levels) -> Eigen::VectorXd {
            return Eigen::VectorXd::Constant(levels, 1 / static_cast<double>(levels));
          })};
}

/// The log density at the centre of a standard normal or Student's t in so many dimensions.
[[nodiscard]] inline double log_peak(double freedom, double size) {
  if (freedom == infinity) {
    return -0.5 * size * log_two_pi;
  }
  return std::log(std::tgamma((freedom + size) / 2) / std::tgamma(freedom / 2)) -
         0.5 * size * std::log(freedom * std::numbers::pi);
}

/// The marginal density of some columns.
class MarginalDensity {
 public:
  MarginalDensity(const RowMixture& mixture, ColumnSet columns)
      : freedom_(mixture.freedom),
        columns_(std::move(columns)),
        parts_(mapped(mixture.components, [&](const RowComponent& one) { return part_of(one); })) {}

  [[nodiscard]] Index size() const { return std::ssize(parts_); }

  /// For the block of rows from `begin`: the log density, and in each column of `shares` one
  /// component's part of it. `distances` gets the squared distances in each component's units.
  [[nodiscard]] RowLanes block(const ScoredRows& rows, Index begin, RowLanes* shares,
                               RowLanes* distances) const {
    RowLanes greatest = RowLanes::Constant(-infinity);
    for (Index c = 0; c < size(); ++c) {
      find_distances(at(parts_, c), rows, begin, distances[c]);
      shares[c] = log_density(at(parts_, c), distances[c], rows, begin);
      greatest = greatest.max(shares[c]);
    }
    RowLanes total = RowLanes::Zero();
    for (Index c = 0; c < size(); ++c) {
      for (Index k = 0; k < row_block; k += simd_lanes<double>) {
        const auto below = simd_load(&shares[c][k]) - simd_load(&greatest[k]);
        simd_store(&shares[c][k], simd_exp2<double>(below * std::numbers::log2e));
      }
      total += shares[c];
    }
    const RowLanes inverse = total.inverse();
    for (Index c = 0; c < size(); ++c) {
      shares[c] *= inverse;
    }
    return greatest + total.log();
  }

  /// The log density of each row.
  [[nodiscard]] Eigen::ArrayXd operator()(const ScoredRows& rows) const {
    Eigen::ArrayXd logs(rows.weights.size());
    std::vector<RowLanes> work(2 * parts_.size());
    for (Index begin = 0; begin < rows.size; begin += row_block) {
      RowLanes::Map(&logs[begin]) = block(rows, begin, work.data(), &at(work, size()));
    }
    logs.conservativeResize(rows.size);
    return logs;
  }

 private:
  struct Part {
    double log_height = 0;
    /// Row by row: the inverse of the Cholesky factor up to its diagonal, after the row's offset.
    std::vector<double> whitening{};
    std::vector<Eigen::VectorXd> class_logs{};
  };

  [[nodiscard]] Part part_of(const RowComponent& component) const {
    const Indices& reals = columns_.reals;
    const Index count = std::ssize(reals);
    const Cholesky factor(filled_matrix(count, count, [&](Index j, Index k) {
      return component.scatter(at(reals, j), at(reals, k));
    }));
    const Columns inverse = factor.whitened(Columns::Identity(count, count));
    Part part{std::log(component.share) + log_peak(freedom_, static_cast<double>(count))};
    for (Index j = 0; j < count; ++j) {
      part.log_height += std::log(inverse(j, j));
      const std::size_t offset = part.whitening.size();
      part.whitening.push_back(0);
      for (Index k = 0; k <= j; ++k) {
        part.whitening[offset] -= inverse(j, k) * component.mean[at(reals, k)];
        part.whitening.push_back(inverse(j, k));
      }
    }
    for (const Index column : columns_.classes) {
      const Eigen::VectorXd& shares = at(component.class_shares, column);
      part.class_logs.push_back(
          filled_vector(shares.size(), [&](Index k) { return std::log(shares[k]); }));
    }
    return part;
  }

  /// Four vectors of rows at a time, which keeps the multipliers busy.
  void find_distances(const Part& part, const ScoredRows& rows, Index begin,
                      RowLanes& squares) const {
    constexpr Index lanes = simd_lanes<double>;
    for (Index first = 0; first < row_block; first += 4 * lanes) {
      FourVectors sums(0.0);
      const double* entry = part.whitening.data();
      const double* values = rows.reals.data() + begin + first;
      const Index stride = rows.reals.rows();
      for (std::size_t j = 0; j < columns_.reals.size(); ++j) {
        FourVectors white(*entry++);
        for (std::size_t k = 0; k <= j; ++k) {
          white.add_product(FourVectors(*entry++),
                            FourVectors(values + stride * columns_.reals[k]));
        }
        sums.add_product(white, white);
      }
      sums.store(&squares[first]);
    }
  }

  [[nodiscard]] RowLanes log_density(const Part& part, const RowLanes& squares,
                                     const ScoredRows& rows, Index begin) const {
    RowLanes logs = part.log_height - 0.5 * squares;
    if (freedom_ < infinity) {
      const double power = (freedom_ + static_cast<double>(columns_.reals.size())) / 2;
      logs = part.log_height - power * (1 + squares * (1 / freedom_)).log();
    }
    for (std::size_t k = 0; k < columns_.classes.size(); ++k) {
      const double* codes = &rows.classes(begin, columns_.classes[k]);
      for (Index lane = 0; lane < row_block; ++lane) {
        logs[lane] += part.class_logs[k][static_cast<Index>(codes[lane])];
      }
    }
    return logs;
  }

  double freedom_;
  ColumnSet columns_;
  std::vector<Part> parts_;
};

}  // namespace infolith::detail
