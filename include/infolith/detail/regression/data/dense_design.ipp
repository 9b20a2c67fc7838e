#pragma once

#include <infolith/detail/regression/data/dense_design.hpp>
#include <infolith/detail/regression/data/kernels.hpp>

namespace infolith::detail::regression {

/// Cuts the columns into work items. The kernels take 4, 6 or 8 at a time.
[[nodiscard]] inline Chunks strips_of(Index columns) {
  return {columns, columns > 2048 ? 240 : 24};
}

template <class Visit>
void DenseDesign::for_each_tile(Chunk strip, std::span<const double> centres,
                                const Visit& visit) const {
  const bool copies = in_place_ == nullptr || !centres.empty();
  const Chunks heights{rows_, by_rows_ ? 120 : 2040};
  const Chunks widths{strip.size, by_rows_ || !copies ? strip.size : 24};
  Vector buffer(copies ? heights[0].size * widths[0].size : 0);
  for (Index down = 0; down < heights.count(); ++down) {
    for (Index across = 0; across < widths.count(); ++across) {
      const Chunk rows = heights[down];
      const Chunk columns{strip.begin + widths[across].begin, widths[across].size};
      if (!copies) {
        visit(Tile{in_place_ + rows.begin + columns.begin * column_stride_, column_stride_, rows,
                   columns});
        continue;
      }
      copy(rows, columns, buffer.data());
      for (Index column = 0; !centres.empty() && column < columns.size; ++column) {
        buffer.segment(column * rows.size, rows.size).array() -=
            at(centres, columns.begin + column);
      }
      visit(Tile{buffer.data(), rows.size, rows, columns});
    }
  }
}

INFOLITH_ENGINE Matrix DenseDesign::summarise(const Matrix& probes,
                                              std::optional<Index> anchor) const {
  Matrix sums(sum_count + 1, columns_);
  const Chunks strips = strips_of(columns_);
  for_each_local(executor_, strips.count(), [&](Index strip) {
    std::fill_n(&sums(0, strips[strip].begin), sums.rows() * strips[strip].size, 0.0);
    for_each_tile(strips[strip], {}, [&](const Tile& tile) {
      for (Index offset = 0; anchor && tile.rows.begin == 0 && offset < tile.columns.size;
           ++offset) {
        const Index column = tile.columns.begin + offset;
        copy({*anchor, 1}, {column, 1}, &sums(sum_count, column));
      }
      add_tile_sums(tile, probes, &sums(0, tile.columns.begin));
    });
  });
  return sums;
}

INFOLITH_ENGINE void DenseDesign::multiply(const Product& product, Targets targets) const {
  const Chunks groups{product.vectors.cols(), panel_width};
  const auto panels = mapped(indices_of({0, groups.count()}), [&](Index group) {
    return pack_panel(product.vectors, groups[group]);
  });
  const Index tallest = panels.empty() ? 0 : panels.front().rows();
  const Chunks strips = strips_of(columns_);
  for_each_local(executor_, strips.count(), [&](Index item) {
    const Chunk strip = strips[item];
    Matrix sums = Matrix::Zero(tallest * strip.size, std::ssize(panels));
    for_each_tile(strip, product.centres, [&](const Tile& tile) {
      for (Index index = 0; index < sums.cols(); ++index) {
        const Matrix& panel = at(panels, index);
        const Index first = (tile.columns.begin - strip.begin) * panel.rows();
        multiply_tile(tile, product.rows, panel, &sums(first, index));
      }
    });
    for (Index vector = 0; vector < std::ssize(targets); ++vector) {
      const Index height = at(panels, vector / panel_width).rows();
      const double* sum = &sums(vector % panel_width, vector / panel_width);
      for (Index column = strip.begin; column < strip.begin + strip.size; ++column) {
        at(targets, vector)[column] =
            sum[(column - strip.begin) * height] * at(product.factors, column);
      }
    }
  });
}

}  // namespace infolith::detail::regression
