#pragma once

#include <infolith/core/types.hpp>

namespace infolith::detail {

/// Sums of densities for several outcomes (rows) over blocks of predictions (columns): the sum is
/// exp(shift) times the entry. An entry is accurate relative to its row's total.
struct BlockSums {
  Eigen::ArrayXd shift;
  Eigen::ArrayXXd sums;
  Eigen::ArrayXd entropies{};  ///< If asked for: of each row's terms, as shares of their sum.

  [[nodiscard]] Eigen::ArrayXd log_totals() const { return shift + sums.rowwise().sum().log(); }
};

/// The part of `count` items that falls to one of `blocks` nearly equal blocks.
[[nodiscard]] constexpr Chunk block_of(Index count, Index blocks, Index block) {
  const Index begin = count * block / blocks;
  return {begin, count * (block + 1) / blocks - begin};
}

}  // namespace infolith::detail
