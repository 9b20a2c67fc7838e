#pragma once

// Weighted normal distributions of one number, merged where they nearly coincide. The number of
// groups depends on how much the outcome tells, and not on how many points there are.

#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include <infolith/detail/problem/channel.hpp>

namespace infolith::detail {

/// A normal with the mean and the variance of its members' mixture.
struct NormalGroup {
  double mean = 0;
  double deviation = 0;
  double weight = 0;
  Index members = 0;
};

class NormalGroups {
 public:
  /// Groups the columns `members` of `moments`, whose `weights` are positive.
  NormalGroups(const Columns& moments, const Eigen::ArrayXd& weights, IndexSpan members)
      : group_of(members.size()),
        first_deviation_(std::bit_cast<std::int64_t>(moments(1, members.front()))),
        slots_(std::bit_ceil(2 * members.size()), -1) {
    // The first point lies in the middle of its cell, so that a narrow cloud is one group.
    const double first = moments(0, members.front()) / (cell_width * moments(1, members.front()));
    phase_ = std::isfinite(first) ? 0.5 - (first - std::floor(first)) : 0;
    for (std::size_t k = 0; k < members.size(); ++k) {
      const double mean = moments(0, members[k]);
      const double deviation = moments(1, members[k]);
      const double weight = weights[members[k]];
      Cell& cell = at(cells_, group_of[k] = cell_for(mean, deviation));
      const double offset = (mean - cell.origin) * cell.per_unit;
      const double ratio = deviation * cell.per_unit;
      cell.weight += weight;
      cell.offsets += weight * offset;
      cell.squares += weight * (offset * offset + ratio * ratio);
      ++cell.members;
    }
    groups.reserve(cells_.size());
    for (const Cell& cell : cells_) {
      const double offset = cell.offsets / cell.weight;
      groups.push_back({cell.origin + offset / cell.per_unit,
                        std::sqrt(cell.squares / cell.weight - offset * offset) / cell.per_unit,
                        cell.weight, cell.members});
    }
  }

  std::vector<NormalGroup> groups;
  Indices group_of;  ///< Each member.

 private:
  /// In standard deviations. A group's third cumulant then moves an entropy by under 0.001 nats.
  static constexpr double cell_width = 0.6;
  /// A double's bits grow by 2^52 as it doubles, so this makes two levels of noise to an octave.
  static constexpr int level_bits = 51;

  /// Its sums are in units of its level's noise, about the mean of its first member.
  struct Cell {
    std::int64_t level = 0;
    double place = 0;
    double origin = 0;
    double per_unit = 0;
    double weight = 0;
    double offsets = 0;
    double squares = 0;
    Index members = 0;
  };

  /// By open addressing in `slots_`.
  [[nodiscard]] Index cell_for(double mean, double deviation) {
    constexpr std::int64_t half_level = std::int64_t{1} << (level_bits - 1);
    const std::int64_t level =
        (std::bit_cast<std::int64_t>(deviation) - first_deviation_ + half_level) >> level_bits;
    const auto unit = std::bit_cast<double>(first_deviation_ + (level << level_bits));
    const double number = std::floor(mean / (cell_width * unit) + phase_);
    const double place = std::isfinite(number) ? number + 0.0 : mean;  // -0 becomes 0
    constexpr std::uint64_t scramble = 0x9e3779b97f4a7c15;
    const std::uint64_t bits = std::bit_cast<std::uint64_t>(place);
    std::size_t slot = ((bits ^ (bits >> 32U)) + static_cast<std::uint64_t>(level)) * scramble >>
                       (64 - std::countr_zero(slots_.size()));
    for (; slots_[slot] >= 0; slot = (slot + 1) & (slots_.size() - 1)) {
      if (const Cell& cell = at(cells_, slots_[slot]); cell.place == place && cell.level == level) {
        return slots_[slot];
      }
    }
    cells_.push_back({level, place, mean, 1 / unit});
    return slots_[slot] = std::ssize(cells_) - 1;
  }

  std::int64_t first_deviation_;
  double phase_ = 0;
  Indices slots_;
  std::vector<Cell> cells_;
};

}  // namespace infolith::detail
