#pragma once

// The two loops that read X. Every entry of a result is summed over the rows in order, so its bits
// do not depend on the threads, or on which other columns are computed beside it.

#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/numeric/simd.hpp>
#include <infolith/detail/regression/data/design.hpp>

namespace infolith::detail::regression {

using Packet = SimdVector<double>;
inline constexpr Index lanes = simd_lanes<double>;

/// How many vectors one sweep over X multiplies.
inline constexpr Index panel_width = 3 * lanes;

/// How many packets of running sums fit in the registers, beside their factors.
inline constexpr Index accumulators = simd_bytes == 64 ? 24 : 12;

[[nodiscard]] inline std::span<const double> span_of(const Vector& values) {
  return {values.data(), to_size(values.size())};
}

/// Some consecutive entries of contiguous `values`.
[[nodiscard]] auto part_of(const auto& values, Chunk part) {
  return std::span(values.data() + part.begin, to_size(part.size));
}

/// The rows and columns `indices` of a square matrix.
[[nodiscard]] inline Matrix submatrix(const Matrix& matrix, IndexSpan indices) {
  return filled_matrix(std::ssize(indices), std::ssize(indices), [&](Index row, Index column) {
    return matrix(at(indices, row), at(indices, column));
  });
}

[[nodiscard]] inline Matrix rows_of(const Matrix& matrix, IndexSpan rows) {
  return filled_matrix(std::ssize(rows), matrix.cols(),
                       [&](Index row, Index column) { return matrix(at(rows, row), column); });
}

/// Turns a column into (values - centre) x factor x roots, entry by entry.
inline void centre_and_weigh(double* values, double centre, double factor,
                             std::span<const double> roots) {
  Eigen::Map<Eigen::ArrayXd> column(values, std::ssize(roots));
  column = (column - centre) * factor * Eigen::ArrayXd::Map(roots.data(), column.size());
}

/// A block of X in column-major doubles. `data` points to its first entry.
struct Tile {
  const double* data = nullptr;
  Index stride = 0;
  Chunk rows{};
  Chunk columns{};
};

/// The tile that holds all of `matrix`.
[[nodiscard]] inline Tile tile_of(const Matrix& matrix) {
  return {matrix.data(), matrix.rows(), {0, matrix.rows()}, {0, matrix.cols()}};
}

/// A panel: up to `panel_width` columns of `all` as rows, padded to whole packets.
[[nodiscard]] inline Matrix pack_panel(const Matrix& all, Chunk vectors) {
  Matrix panel = Matrix::Zero(Chunks{vectors.size, lanes}.count() * lanes, all.rows());
  for (Index row = 0; row < all.rows(); ++row) {
    for (Index vector = 0; vector < vectors.size; ++vector) {
      panel(vector, row) = all(row, vectors.begin + vector);
    }
  }
  return panel;
}

/// Adds the products of `Columns` columns of a tile, from `first`, with a panel to `sums`.
template <Index Packets, Index Columns>
void multiply_columns(const Tile& tile, Index first, IndexSpan rows, const double* panel,
                      double* sums) {
  constexpr auto streams = static_cast<Index>(std::bit_ceil(to_size(Columns)));
  const double* x = tile.data + first * tile.stride;
  Packet totals[to_size(Columns * Packets)];
#pragma GCC unroll 24
  for (Index slot = 0; slot < Columns * Packets; ++slot) {
    totals[slot] = simd_load(sums + slot * lanes);
  }
  for (const Index absolute_row : rows) {
    const Index row = absolute_row - tile.rows.begin;
    prefetch_ahead(x, (Columns + (row & (streams - 1))) * tile.stride + row);
    Packet factors[to_size(Packets)];
#pragma GCC unroll 3
    for (Index packet = 0; packet < Packets; ++packet) {
      factors[packet] = simd_load_once(panel + packet * lanes);
    }
#pragma GCC unroll 8
    for (Index column = 0; column < Columns; ++column) {
      const Packet entry = simd_fill(x[column * tile.stride + row]);
#pragma GCC unroll 3
      for (Index packet = 0; packet < Packets; ++packet) {
        Packet& total = totals[column * Packets + packet];
        total = simd_multiply_add(entry, factors[packet], total);
      }
    }
    panel += Packets * lanes;
  }
#pragma GCC unroll 24
  for (Index slot = 0; slot < Columns * Packets; ++slot) {
    simd_store(sums + slot * lanes, totals[slot]);
  }
}

template <Index Packets>
void multiply_tile_by(const Tile& tile, IndexSpan rows, const double* panel, double* sums) {
  constexpr Index together = std::min<Index>(accumulators / Packets, 8);
  Index first = 0;
  for (; first + together <= tile.columns.size; first += together) {
    multiply_columns<Packets, together>(tile, first, rows, panel, sums + first * Packets * lanes);
  }
  for (; first < tile.columns.size; ++first) {
    multiply_columns<Packets, 1>(tile, first, rows, panel, sums + first * Packets * lanes);
  }
}

/// Adds a tile's products with a panel to `sums`, which has a panel's height for each column. The
/// panel has an entry for each of the ascending `rows`; those outside the tile are skipped.
inline void multiply_tile(const Tile& tile, IndexSpan rows, const Matrix& panel, double* sums) {
  const auto begin = std::lower_bound(rows.begin(), rows.end(), tile.rows.begin);
  const IndexSpan inside(begin,
                         std::lower_bound(begin, rows.end(), tile.rows.begin + tile.rows.size));
  const Index height = panel.rows();
  const double* values = panel.data() + (begin - rows.begin()) * height;
  if (height == lanes) {
    multiply_tile_by<1>(tile, inside, values, sums);
  } else if (height == 2 * lanes) {
    multiply_tile_by<2>(tile, inside, values, sums);
  } else {
    multiply_tile_by<3>(tile, inside, values, sums);
  }
}

/// Adds AᵀA to the symmetric `sums`, without Eigen's threading, whose bits vary.
inline void add_self_product(const Matrix& a, Matrix& sums, const Executor& executor) {
  const Indices rows = indices_of({0, a.rows()});
  const Chunks panels{a.cols(), panel_width};
  for_each_local(executor, panels.count(), [&](Index item) {
    const Chunk own = panels[item];
    const Matrix panel = pack_panel(a, own);
    const Chunk rest{own.begin, a.cols() - own.begin};
    Matrix block = Matrix::Zero(panel.rows(), rest.size);
    multiply_tile({a.data() + rest.begin * a.rows(), a.rows(), {0, a.rows()}, rest}, rows, panel,
                  block.data());
    for (Index column = 0; column < rest.size; ++column) {
      for (Index row = 0; row < std::min(column + 1, own.size); ++row) {
        double& sum = sums(rest.begin + row, rest.begin + column);
        sum += block(row, column);
        sums(rest.begin + column, rest.begin + row) = sum;
      }
    }
  });
}

/// Adds the `sum_count` sums of `Columns` columns of a tile, from `first`, to `sums`, where each
/// column's are followed by its shift. The first probe is the weights.
///
/// A core reads several streams from memory faster than one, so it asks for four columns side by
/// side.
template <Index Columns>
void add_column_sums(const Tile& tile, Index first, const Matrix& probes, double* sums) {
  constexpr Index streams = 4;
  constexpr Index height = sum_count + 1;
  const Chunk rows = tile.rows;
  const double* x = tile.data + first * tile.stride;
  const Index turn = first % streams;
  const Index next = (streams - turn) * tile.stride + turn * rows.size / streams;
  const double* probe = probes.data() + rows.begin;
  const Index stride = probes.rows();
  Packet totals[to_size(Columns)][sum_count] = {};
  Index row = 0;
  for (Index step = 0; row + lanes <= rows.size; row += lanes) {
#pragma GCC unroll 4
    for (Index column = 0; column < Columns; ++column, ++step) {
      prefetch_ahead(x, next + (step & (streams - 1)) * tile.stride + step * lanes / streams);
      const Packet entry =
          simd_load(x + column * tile.stride + row) - sums[column * height + sum_count];
      const Packet weighted = entry * simd_load(probe + row);
      Packet* own = totals[column];
      own[0] += weighted;
      own[probe_count] = simd_multiply_add(entry, weighted, own[probe_count]);
#pragma GCC unroll 3
      for (Index slot = 1; slot < probe_count; ++slot) {
        own[slot] = simd_multiply_add(entry, simd_load(probe + slot * stride + row), own[slot]);
      }
    }
  }
#pragma GCC unroll 4
  for (Index column = 0; column < Columns; ++column, x += tile.stride, sums += height) {
#pragma GCC unroll 5
    for (Index slot = 0; slot < sum_count; ++slot) {
      sums[slot] += simd_sum(totals[column][slot]);
    }
    for (Index rest = row; rest < rows.size; ++rest) {
      add_entry_sums(x[rest] - sums[sum_count], probe + rest, stride, sums);
    }
  }
}

/// The same for all columns of a tile.
inline void add_tile_sums(const Tile& tile, const Matrix& probes, double* sums) {
  constexpr Index together = accumulators / (sum_count + 1);
  Index first = 0;
  for (; first + together <= tile.columns.size; first += together) {
    add_column_sums<together>(tile, first, probes, sums + first * (sum_count + 1));
  }
  for (; first < tile.columns.size; ++first) {
    add_column_sums<1>(tile, first, probes, sums + first * (sum_count + 1));
  }
}

/// A weighted sum of long vectors.
struct WeightedSum {
  std::vector<const double*> vectors{};
  std::span<const double> weights{};

  /// Writes one stretch of the sum.
  void write(Chunk stretch, double* result) const {
    const Index end = stretch.begin + stretch.size;
    Index row = stretch.begin;
    for (; row + 8 * lanes <= end; row += 8 * lanes) {
      write_packets<8>(row, result);
    }
    for (; row + 2 * lanes <= end; row += 2 * lanes) {
      write_packets<2>(row, result);
    }
    // The last packet may overlap the one before it.
    for (; stretch.size >= lanes && row < end; row += lanes) {
      write_packets<1>(std::min(row, end - lanes), result);
    }
    for (; row < end; ++row) {
      double sum = 0;
      for (Index index = 0; index < std::ssize(vectors); ++index) {
        sum += at(weights, index) * at(vectors, index)[row];
      }
      result[row] = sum;
    }
  }

  /// The sums stay in registers until all vectors are added.
  template <Index Packets>
  void write_packets(Index row, double* result) const {
    Packet sums[to_size(Packets)] = {};
    for (Index index = 0; index < std::ssize(vectors); ++index) {
      const Packet weight = simd_fill(at(weights, index));
      const double* values = at(vectors, index) + row;
#pragma GCC unroll 8
      for (Index packet = 0; packet < Packets; ++packet) {
        sums[packet] = simd_multiply_add(weight, simd_load(values + packet * lanes), sums[packet]);
      }
    }
#pragma GCC unroll 8
    for (Index packet = 0; packet < Packets; ++packet) {
      simd_store(result + row + packet * lanes, sums[packet]);
    }
  }
};

}  // namespace infolith::detail::regression
