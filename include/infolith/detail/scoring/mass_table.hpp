#pragma once

// The probabilities of an outcome that can be listed, under each of some points.

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/scoring/pool.hpp>

namespace infolith::detail {

/// Counts beyond this are left to sampling.
inline constexpr Index most_outcomes = Index{1} << 18;
inline constexpr Index most_table_entries = Index{1} << 24;  // 128 MB

[[nodiscard]] inline double total_of(const OutcomeMasses& masses) {
  return std::accumulate(masses.values.begin(), masses.values.end(), 0.0);
}

[[nodiscard]] inline double entropy_of(const OutcomeMasses& masses) {
  return entropy(Eigen::ArrayXd::Map(masses.values.data(), std::ssize(masses.values)));
}

/// The probabilities come in blocks, each with a row for some consecutive points and a column for
/// some consecutive outcomes. One block serves all points unless it would be mostly zeros.
struct MassTable {
  std::vector<Columns> blocks{};
  Indices first_outcomes{};    ///< Of each block.
  Eigen::ArrayXd entropies{};  ///< Of each point's outcome.

  [[nodiscard]] auto tied() const { return std::tie(blocks, first_outcomes, entropies); }

  [[nodiscard]] Index entries() const {
    Index count = 0;
    for (const Columns& block : blocks) {
      count += block.size();
    }
    return count;
  }

  /// Calls `visit(run, outcomes, masses, stride)` for each run, or each part of one that lies in
  /// one block. The probability of the m-th of `outcomes` at its j-th point is masses[j + m *
  /// stride].
  template <class Visit>
  void for_each_part(std::span<const ClassRun> runs, const Visit& visit) const {
    for (const ClassRun& run : runs) {
      if (blocks.size() == 1) {
        const Columns& block = blocks.front();
        visit(run, Chunk{first_outcomes.front(), block.cols()}, &block(run.points.begin, 0),
              block.rows());
        continue;
      }
      for (Index k = run.points.begin; k < run.points.begin + run.points.size; ++k) {
        visit(ClassRun{{k, 1}, run.label}, Chunk{at(first_outcomes, k), at(blocks, k).cols()},
              at(blocks, k).data(), 1);
      }
    }
  }
};

[[nodiscard]] inline MassTable binary_table(const Columns& probabilities) {
  const Eigen::ArrayXd p = Eigen::ArrayXd::Map(probabilities.data(), probabilities.size());
  MassTable table{std::vector<Columns>(1), {0}};
  table.blocks.front().resize(p.size(), 2);
  Eigen::ArrayXd::Map(table.blocks.front().data(), p.size()) = 1 - p;
  std::copy_n(p.data(), p.size(), &table.blocks.front()(0, 1));
  constexpr double least = std::numeric_limits<double>::min();
  table.entropies = -p * p.max(least).log() - (1 - p) * (1 - p).max(least).log();
  return table;
}

/// Joins blocks of one point each, unless that would take many times their room.
inline void join_blocks(MassTable& table) {
  constexpr Index most_growth = 4;  // about what SIMD wins back
  const Index first = *std::min_element(table.first_outcomes.begin(), table.first_outcomes.end());
  const Index points = std::ssize(table.blocks);
  Index end = 0;
  for (Index k = 0; k < points; ++k) {
    end = std::max(end, at(table.first_outcomes, k) + at(table.blocks, k).cols());
  }
  if (points * (end - first) <= std::min(most_growth * table.entries(), most_table_entries)) {
    Columns joined = Columns::Zero(points, end - first);
    for (Index k = 0; k < points; ++k) {
      for (Index m = 0; m < at(table.blocks, k).cols(); ++m) {
        joined(k, at(table.first_outcomes, k) - first + m) = at(table.blocks, k)(0, m);
      }
    }
    table.blocks.assign(1, {});
    table.blocks.front() = std::move(joined);
    table.first_outcomes.assign(1, first);
  }
}

/// The table of all `predictions`. Nothing if their outcomes cannot be listed, or if one has more
/// than `widest` of them.
[[nodiscard]] inline std::optional<MassTable> tabulate(const Channel& channel,
                                                       const Store& predictions, Index widest) {
  if (channel.traits.kind == OutcomeKind::binary) {
    return binary_table(predictions.coordinates(channel.traits.check));
  }
  if (!channel.is_countable()) {
    return std::nullopt;
  }
  const bool listed = channel.traits.kind == OutcomeKind::listed;
  MassTable table{.entropies = Eigen::ArrayXd(predictions.size())};
  OutcomeMasses masses;
  for (Index k = 0; k < predictions.size(); ++k) {
    if ((k == 0 || !listed) && channel.outcome_limit(predictions, k) > most_outcomes) {
      return std::nullopt;
    }
    channel.masses(predictions, k, masses);
    const Index width = std::ssize(masses.values);
    if (width > widest) {
      return std::nullopt;
    }
    const double total = listed ? total_of(masses) : 1;
    if (!(std::abs(total - 1) <= 1e-6)) {
      throw_model_fault(channel.traits.check.function(),
                        "the probabilities of the likelihood's outcomes must ",
                        "sum to 1, but sum to ", total);
    }
    std::copy_n(masses.values.data(), width, table.blocks.emplace_back(1, width).data());
    table.first_outcomes.push_back(masses.first);
    table.entropies[k] = entropy_of(masses);
  }
  join_blocks(table);
  return table;
}

}  // namespace infolith::detail
