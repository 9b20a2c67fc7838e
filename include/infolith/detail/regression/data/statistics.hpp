#pragma once

#include <infolith/core/random.hpp>
#include <infolith/detail/regression/data/kernels.hpp>
#include <infolith/regression/fit.hpp>

namespace infolith::detail::regression {

/// Values that vary by no more than their own rounding are constant.
[[nodiscard]] inline bool is_rounding(double spread, double mean) {
  return spread <= 2 * epsilon * std::abs(mean);
}

/// Where each column of a table lies, and how widely.
struct Spreads {
  Vector mean;    ///< 0 without an intercept.
  Vector spread;  ///< The root mean square about `mean`; 0 for a constant column.

  /// What a column is multiplied by once it is centred; 0 for a constant column.
  [[nodiscard]] double factor(Index column, bool standardise) const {
    return spread(column) == 0 ? 0 : standardise ? 1 / spread(column) : 1;
  }

  [[nodiscard]] Vector factors(bool standardise) const {
    return filled_vector(spread.size(), [&](Index column) { return factor(column, standardise); });
  }
};

/// What the first pass over X finds.
struct ColumnStatistics : Spreads {
  /// For each standardised column, its weighted product with the response and two random vectors.
  Matrix products;
};

/// The weights, then the response and two fixed random vectors, each centred and weighted.
[[nodiscard]] inline Matrix make_probes(const Vector& weights, const Vector& response,
                                        bool intercept) {
  Matrix probes(weights.size(), probe_count);
  probes.col(0) = weights;
  probes.col(1) = response;
  Rng rng{0};
  const double total = weights.sum();
  const double unit = std::sqrt(static_cast<double>(weights.size())) / total;
  for (Index probe = 1; probe < probe_count; ++probe) {
    for (Index row = 0; probe > 1 && row < probes.rows(); ++row) {
      probes(row, probe) = unit * (rng.uniform() - 0.5);
    }
    const double mean = intercept ? dot(probes.col(probe), weights) / total : 0.0;
    centre_and_weigh(probes.col(probe).data(), mean, 1, span_of(weights));
  }
  return probes;
}

/// Sums a column again in a unit of its own size, which is returned. For columns that are not
/// finite, or whose squares leave the range of a double.
inline double resummarise(const Checks& check, std::string_view name, const Design& design,
                          Index column, const Matrix& probes, std::optional<Index> anchor,
                          Matrix& sums) {
  Matrix values = design.gather(indices_of({0, design.rows()}), {&column, 1});
  check_finite_column(check, name, values, column);
  const double greatest = std::max(values.cwiseAbs().maxCoeff(), 1e-300);
  const double unit = std::ldexp(1.0, std::ilogb(greatest));
  values /= unit;
  sums.col(column).setZero();
  sums(sum_count, column) = anchor ? values(*anchor) : 0.0;
  add_tile_sums(tile_of(values), probes, &sums(0, column));
  return unit;
}

/// @throws std::invalid_argument for an entry that is not finite, naming its row and column.
[[nodiscard]] inline ColumnStatistics column_statistics(const Checks& check, std::string_view name,
                                                        const Design& design, const Vector& weights,
                                                        const Vector& response, bool intercept) {
  const Matrix probes = make_probes(weights, response, intercept);
  std::optional<Index> anchor;
  if (intercept) {
    anchor = std::max_element(weights.begin(), weights.end()) - weights.begin();
  }
  Matrix sums = design.summarise(probes, anchor);
  const double per_weight = 1 / weights.sum();
  const Index count = design.columns();
  ColumnStatistics found{{Vector(count), Vector(count)}, Matrix(probe_count - 1, count)};
  for (Index column = 0; column < count; ++column) {
    const double squares = sums(probe_count, column);
    const bool safe = (squares > 1e-280 && squares < 1e280) ||
                      (squares == 0 && sums(probe_count - 1, column) == 0);
    const double unit = safe ? 1 : resummarise(check, name, design, column, probes, anchor, sums);
    const double offset = intercept ? sums(0, column) * per_weight : 0.0;
    const double mean = sums(sum_count, column) + offset;
    const double spread =
        std::sqrt(std::max(sums(probe_count, column) * per_weight - offset * offset, 0.0));
    const bool constant = is_rounding(spread, mean) || unit * spread < 1e-305;
    found.mean(column) = unit * mean;
    found.spread(column) = constant ? 0 : unit * spread;
    const double factor = constant ? 0 : 1 / spread;
    for (Index probe = 1; probe < probe_count; ++probe) {
      found.products(probe - 1, column) = factor * sums(probe, column);
    }
  }
  return found;
}

/// The columns that repeat an earlier one of `order`. `fingerprints` holds each standardised
/// column's products with two random vectors, of size about 1; copies share them up to a sign.
[[nodiscard]] inline std::vector<DuplicateColumn> find_duplicates(const Matrix& fingerprints,
                                                                  IndexSpan order) {
  constexpr double tolerance = 1e-9;
  const std::size_t cells = std::bit_ceil(2 * order.size());
  const auto cell_of = [&](double value) {
    return static_cast<std::size_t>((value + 1) * 1e7) & (cells - 1);
  };
  Indices first_in_cell(cells, -1);
  Indices next_in_cell(to_size(fingerprints.cols()), -1);
  const auto search = [&](std::size_t cell, Index column) {
    Index other = first_in_cell[cell];
    for (; other >= 0; other = at(next_in_cell, other)) {
      const double sign = fingerprints(0, column) * fingerprints(0, other) < 0 ? -1 : 1;
      if (std::abs(fingerprints(0, column) - sign * fingerprints(0, other)) < tolerance &&
          std::abs(fingerprints(1, column) - sign * fingerprints(1, other)) < tolerance) {
        break;
      }
    }
    return other;
  };
  std::vector<DuplicateColumn> duplicates;
  for (const Index column : order) {
    const double size = std::abs(fingerprints(0, column));
    const std::size_t low = cell_of(size - tolerance);
    const std::size_t high = cell_of(size + tolerance);
    const Index original = std::max(search(low, column), high == low ? -1 : search(high, column));
    if (original >= 0) {
      duplicates.push_back({column, original});
    } else {
      at(next_in_cell, column) = std::exchange(first_in_cell[cell_of(size)], column);
    }
  }
  return duplicates;
}

}  // namespace infolith::detail::regression
