#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <infolith/detail/density/block_sums.hpp>
#include <infolith/detail/density/gauss_forms.hpp>
#include <infolith/detail/density/gauss_kernel.hpp>

namespace infolith::detail {

/// sum_j exp(bias_j - |(y - c_j) * precision_j|^2 / 2) for many outcomes y, in memory that grows as
/// the number of centres. Without precisions, all are 1.
///
/// Where the centres spread far along one axis, they and the outcomes are sorted along it, and
/// tiles that cannot contribute are skipped.
class GaussTransform {
 public:
  /// The biases are finite. There is at least one centre for each block.
  GaussTransform(const Columns& centres, const Columns& precisions, const Eigen::ArrayXd& biases,
                 Index blocks) {
    choose_axis(centres, precisions);
    forms_ = GaussForms(centres, precisions, biases, lay_out(centres, blocks));
    for (Tile& tile : tiles_) {
      bound(tile);
      greatest_bias_ = std::max(greatest_bias_, tile.greatest_bias);
    }
  }

  /// Entropies need a single block.
  [[nodiscard]] BlockSums operator()(const Columns& outcomes, bool with_entropies = false) const {
    Indices order = indices_of({0, outcomes.cols()});
    sort_along_axis(outcomes, order.begin(), order.end());

    BlockSums result{Eigen::ArrayXd(outcomes.cols()), Eigen::ArrayXXd(outcomes.cols(), blocks()),
                     Eigen::ArrayXd(with_entropies ? outcomes.cols() : 0)};
    const Chunks panels{outcomes.cols(), GaussPanel<float, GaussForm::product>::rows};
    for (Index panel = 0; panel < panels.count(); ++panel) {
      const auto rows = std::span<const Index>(order).subspan(to_size(panels[panel].begin),
                                                              to_size(panels[panel].size));
      forms_.with_form_for(
          outcomes, rows, [&]<class Real>(auto form, const GaussCentres<Real>& centres) {
            const Chunks parts{std::ssize(rows), GaussPanel<Real, form()>::rows};
            for (Index part = 0; part < parts.count(); ++part) {
              sweep<form()>(centres, outcomes,
                            rows.subspan(to_size(parts[part].begin), to_size(parts[part].size)),
                            result);
            }
          });
    }
    return result;
  }

 private:
  struct Tile {
    Chunk span;
    double low = 0;  // the extent along the axis
    double high = 0;
    double least_precision = infinity;
    double greatest_bias = -infinity;
  };

  [[nodiscard]] Index blocks() const { return std::ssize(first_tile_) - 1; }

  void choose_axis(const Columns& centres, const Columns& precisions) {
    Eigen::VectorXd spread = Eigen::VectorXd::Zero(centres.rows());
    const Index looked_at = std::min<Index>(centres.cols(), 256);
    for (Index look = 0; look < looked_at; ++look) {
      const Index j = look * centres.cols() / looked_at;
      for (Index k = 0; k < centres.rows(); ++k) {
        spread[k] += std::abs(centres(k, j) * (precisions.size() > 0 ? precisions(k, j) : 1));
      }
    }
    axis_ = std::max_element(spread.data(), spread.data() + spread.size()) - spread.data();
    sorted_ = spread[axis_] > 5 * static_cast<double>(looked_at);
  }

  template <class Iterator>
  void sort_along_axis(const Columns& points, Iterator first, Iterator last) const {
    if (sorted_) {
      std::sort(first, last, [&](Index a, Index b) { return points(axis_, a) < points(axis_, b); });
    }
  }

  /// Cuts each block into tiles and returns the centres' order. A block repeats its last centre as
  /// padding up to a multiple of the kernel's unrolling.
  std::vector<Index> lay_out(const Columns& centres, Index block_count) {
    std::vector<Index> order;
    for (Index block = 0; block < block_count; ++block) {
      const Chunk members = block_of(centres.cols(), block_count, block);
      const Index begin = std::ssize(order);
      order.resize(to_size(begin + members.size));
      std::iota(order.begin() + begin, order.end(), members.begin);
      sort_along_axis(centres, order.begin() + begin, order.end());
      while (std::ssize(order) % gauss_unroll != 0) {
        order.push_back(order.back());
      }
      first_tile_.push_back(std::ssize(tiles_));
      const Chunks cut{std::ssize(order) - begin, gauss_longest_tile / (sorted_ ? 2 : 1)};
      for (Index tile = 0; tile < cut.count(); ++tile) {
        tiles_.push_back({{begin + cut[tile].begin, cut[tile].size}});
      }
    }
    first_tile_.push_back(std::ssize(tiles_));
    return order;
  }

  void bound(Tile& tile) const {
    const auto [begin, size] = tile.span;
    tile.low = forms_.position(axis_, begin);
    tile.high = forms_.position(axis_, begin + size - 1);
    for (Index j = begin; j < begin + size; ++j) {
      tile.greatest_bias = std::max(tile.greatest_bias, forms_.bias(j));
      tile.least_precision = std::min(tile.least_precision, forms_.precision(axis_, j));
    }
  }

  /// Runs one panel of outcomes past all blocks, and writes its rows of the result.
  template <GaussForm form, class Real>
  void sweep(const GaussCentres<Real>& centres, const Columns& outcomes,
             std::span<const Index> rows, BlockSums& result) const {
    using Panel = GaussPanel<Real, form>;
    PointColumns<Real> packed(Panel::rows, outcomes.rows());
    std::array<double, Panel::rows> offsets{};
    for (Index lane = 0; lane < Panel::rows; ++lane) {
      const Index column = at(rows, std::min(lane, std::ssize(rows) - 1));
      for (Index k = 0; k < outcomes.rows(); ++k) {
        packed(lane, k) = static_cast<Real>(GaussForms::unit * outcomes(k, column));
      }
      at(offsets, lane) = GaussForms::offset(form, outcomes, column);
    }
    PointColumns<Real> sums(Panel::rows, blocks());
    PointColumns<Real> peaks(Panel::rows, blocks());
    const bool with_entropies = result.entropies.size() > 0;
    if (sorted_ || with_entropies || centres.dimension > 2 ||
        !sum_below_ceilings(Panel(centres, packed.data()), offsets, sums, peaks)) {
      Panel panel(centres, packed.data());
      for (Index block = 0; block < blocks(); ++block) {
        add_block(panel, block, packed(0, axis_), packed(Panel::rows - 1, axis_), offsets,
                  &peaks(0, block), with_entropies);
        panel.take_sums(&sums(0, block));
      }
      for (Index block = 0; block < blocks(); ++block) {
        panel.rebase(&sums(0, block), &peaks(0, block));
      }
      for (Index lane = 0; with_entropies && lane < std::ssize(rows); ++lane) {
        result.entropies[at(rows, lane)] = GaussForms::entropy(sums(lane, 0), panel.moment(lane));
      }
    }
    for (Index lane = 0; lane < std::ssize(rows); ++lane) {
      result.shift[at(rows, lane)] =
          GaussForms::shift(peaks(lane, blocks() - 1) + at(offsets, lane));
      for (Index block = 0; block < blocks(); ++block) {
        result.sums(at(rows, lane), block) = sums(lane, block);
      }
    }
  }

  /// In few dimensions some centre is usually near each outcome, so the greatest bias serves as
  /// its peak. False if a row's sum then comes too close to the floor of the exponential.
  template <class Panel, class Offsets, class Real>
  [[nodiscard]] bool sum_below_ceilings(Panel panel, const Offsets& offsets,
                                        PointColumns<Real>& sums, PointColumns<Real>& peaks) const {
    for (Index lane = 0; lane < Panel::rows; ++lane) {
      peaks(lane, blocks() - 1) = static_cast<Real>(greatest_bias_ - at(offsets, lane));
    }
    panel.set_ceilings(&peaks(0, blocks() - 1));
    for (Index block = 0; block < blocks(); ++block) {
      for (Index tile = at(first_tile_, block); tile < at(first_tile_, block + 1); ++tile) {
        panel.add_below_ceilings(at(tiles_, tile).span);
      }
      panel.take_sums(&sums(0, block));
    }
    const auto least = static_cast<Real>(forms_.size()) * Real{0x1p-32};
    for (Index lane = 0; lane < Panel::rows; ++lane) {
      Real sum = 0;
      for (Index block = 0; block < blocks(); ++block) {
        sum += sums(lane, block);
      }
      if (sum < least) {
        return false;
      }
    }
    return true;
  }

  /// Adds a block's tiles, starting next to the outcomes in [low, high] so that their peaks rise
  /// early. Together the skipped tiles hold less than 2^-30 of any row's sum.
  template <class Panel, class Offsets, class Real>
  void add_block(Panel& panel, Index block, double low, double high, const Offsets& offsets,
                 Real* peaks, bool with_moments) const {
    const auto first = tiles_.begin() + at(first_tile_, block);
    const auto last = tiles_.begin() + at(first_tile_, block + 1);
    const double margin = 30 + std::log2(static_cast<double>(forms_.size()));
    double negligible = -infinity;
    const auto raise_threshold = [&] {
      panel.store_peaks(peaks);
      const auto lanes = Eigen::Array<Real, Panel::rows, 1>::Map(peaks);
      negligible = (lanes.template cast<double>() +
                    Eigen::Array<double, Panel::rows, 1>::Map(offsets.data()))
                       .minCoeff() -
                   margin;
    };
    const auto visit = [&](const Tile& tile) {
      const double gap = std::max({0.0, tile.low - high, low - tile.high}) * tile.least_precision;
      if (!sorted_ || tile.greatest_bias - gap * gap >= negligible) {
        with_moments ? panel.template add<true>(tile.span) : panel.template add<false>(tile.span);
        if (sorted_) {
          raise_threshold();
        }
      }
    };
    raise_threshold();
    const auto start =
        std::partition_point(first, last, [&](const Tile& t) { return sorted_ && t.high < low; });
    std::for_each(start, last, visit);
    std::for_each(std::reverse_iterator(start), std::reverse_iterator(first), visit);
    panel.store_peaks(peaks);
  }

  Index axis_ = 0;
  bool sorted_ = false;
  std::vector<Tile> tiles_;
  std::vector<Index> first_tile_;  // of each block, and one past the last
  GaussForms forms_;
  double greatest_bias_ = -infinity;
};

}  // namespace infolith::detail
