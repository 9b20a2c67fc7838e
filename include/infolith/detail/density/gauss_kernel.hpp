#pragma once

// The inner loops of the Gauss transform. Each SIMD lane is one outcome, and the centres stream
// past in tiles: one pass writes a tile's exponents to the L1 cache and finds their maximum, and a
// second adds their powers of two. The lanes never mix, so there is no horizontal work.

#include <array>
#include <limits>

#include <infolith/detail/density/gauss_centres.hpp>
#include <infolith/detail/numeric/simd.hpp>

namespace infolith::detail {

inline constexpr Index gauss_vectors = 3;  // with four centres, twelve accumulators in registers
inline constexpr Index gauss_unroll = 4;
inline constexpr Index gauss_longest_tile = 64;

/// The running log-sum-exp, in base 2, of one panel of outcomes. On request it also keeps the sum
/// of each power times its exponent, from which the entropy of the terms follows.
template <class Real, GaussForm form>
class GaussPanel {
 public:
  static constexpr Index lanes = simd_lanes<Real>;
  static constexpr Index rows = gauss_vectors * lanes;

  /// `outcomes` holds `rows` numbers for each coordinate in turn.
  GaussPanel(const GaussCentres<Real>& centres, const Real* outcomes)
      : centres_(centres), outcomes_(outcomes) {
    for (Vector& peak : peaks_) {
      peak = simd_fill(std::numeric_limits<Real>::lowest());
    }
  }

  /// Adds a tile of centres, whose size is a multiple of `gauss_unroll`.
  template <bool with_moments>
  void add(Chunk tile) {
    Vector exponents[gauss_longest_tile][gauss_vectors];
    Vector peaks[gauss_vectors] = {peaks_[0], peaks_[1], peaks_[2]};
    for (Index j = 0; j < tile.size; j += gauss_unroll) {
      form_exponents(tile.begin + j, &exponents[j], peaks);
    }
    Vector sums[gauss_vectors] = {};
    Vector moments[gauss_vectors] = {};
    for (Index j = 0; j < tile.size; ++j) {
#pragma GCC unroll 3
      for (Index v = 0; v < gauss_vectors; ++v) {
        add_power<with_moments>(exponents[j][v] - peaks[v], sums[v], moments[v]);
      }
    }
#pragma GCC unroll 3
    for (Index v = 0; v < gauss_vectors; ++v) {
      const Vector fall = simd_max(peaks_[v] - peaks[v], simd_fill<Real>(least_exp2));
      const Vector shrink = simd_exp2<Real>(fall);
      if constexpr (with_moments) {
        moments_[v] = (moments_[v] + sums_[v] * fall) * shrink + moments[v];
      }
      sums_[v] = sums_[v] * shrink + sums[v];
      peaks_[v] = peaks[v];
    }
  }

  /// Sets the peaks to known ceilings on the exponents, for `add_below_ceilings`.
  void set_ceilings(const Real* ceilings) {
    for (Index v = 0; v < gauss_vectors; ++v) {
      peaks_[v] = simd_load(ceilings + v * lanes);
    }
  }

  /// Adds any number of centres in a single pass, with no search for their maximum.
  void add_below_ceilings(Chunk span) {
    const Index dimension = centres_.dimension;
    Vector sums[gauss_vectors] = {};
    for (Index j = span.begin; j < span.begin + span.size; ++j) {
      const Real bias = centres_.biases[j];
      Vector terms[gauss_vectors] = {bias - peaks_[0], bias - peaks_[1], bias - peaks_[2]};
      Index k = 0;
      do {
#pragma GCC unroll 3
        for (Index v = 0; v < gauss_vectors; ++v) {
          accumulate(terms[v], simd_load(outcomes_ + k * rows + v * lanes), j * dimension + k);
        }
      } while (++k < dimension);
#pragma GCC unroll 3
      for (Index v = 0; v < gauss_vectors; ++v) {
        sums[v] += simd_exp2<Real>(terms[v]);
      }
    }
    for (Index v = 0; v < gauss_vectors; ++v) {
      sums_[v] += sums[v];
    }
  }

  /// The greatest exponent of each row so far.
  void store_peaks(Real* peaks) const {
    for (Index v = 0; v < gauss_vectors; ++v) {
      simd_store(peaks + v * lanes, peaks_[v]);
    }
  }

  /// Hands over the sums since the last call, relative to the present peaks.
  void take_sums(Real* sums) {
    for (Index v = 0; v < gauss_vectors; ++v) {
      simd_store(sums + v * lanes, sums_[v]);
      sums_[v] = Vector{};
    }
  }

  /// Relative to the present peaks, like the sums.
  [[nodiscard]] Real moment(Index row) const { return moments_[row / lanes][row % lanes]; }

  /// Makes sums that were taken at `earlier_peaks` relative to the present ones.
  void rebase(Real* sums, const Real* earlier_peaks) const {
    for (Index v = 0; v < gauss_vectors; ++v) {
      const Vector shrink = simd_exp2<Real>(simd_load(earlier_peaks + v * lanes) - peaks_[v]);
      simd_store(sums + v * lanes, simd_load(sums + v * lanes) * shrink);
    }
  }

 private:
  using Vector = SimdVector<Real>;

  template <bool with_moments>
  [[gnu::always_inline]] static void add_power(Vector exponent, Vector& sum, Vector& moment) {
    const Vector power = simd_exp2<Real>(exponent);
    sum += power;
    if constexpr (with_moments) {
      moment += power * simd_max(exponent, simd_fill<Real>(least_exp2));
    }
  }

  [[gnu::always_inline]] void form_exponents(Index first, Vector (*exponents)[gauss_vectors],
                                             Vector* peaks) const {
    const Index dimension = centres_.dimension;
    Vector terms[gauss_unroll][gauss_vectors];
#pragma GCC unroll 4
    for (Index j = 0; j < gauss_unroll; ++j) {
      terms[j][0] = terms[j][1] = terms[j][2] = simd_fill(centres_.biases[first + j]);
    }
    Index k = 0;
    do {
#pragma GCC unroll 4
      for (Index j = 0; j < gauss_unroll; ++j) {
        const Index entry = (first + j) * dimension + k;
#pragma GCC unroll 3
        for (Index v = 0; v < gauss_vectors; ++v) {
          accumulate(terms[j][v], simd_load(outcomes_ + k * rows + v * lanes), entry);
        }
      }
    } while (++k < dimension);
#pragma GCC unroll 4
    for (Index j = 0; j < gauss_unroll; ++j) {
#pragma GCC unroll 3
      for (Index v = 0; v < gauss_vectors; ++v) {
        exponents[j][v] = terms[j][v];
        peaks[v] = simd_max(peaks[v], terms[j][v]);
      }
    }
  }

  [[gnu::always_inline]] void accumulate(Vector& term, Vector y, Index entry) const {
    add_coordinate<form>(term, y, centres_.positions[entry],
                         has_precisions<form> ? centres_.precisions[entry] : Real{1});
  }

  GaussCentres<Real> centres_;
  const Real* outcomes_;
  Vector peaks_[gauss_vectors];
  Vector sums_[gauss_vectors] = {};
  Vector moments_[gauss_vectors] = {};
};

}  // namespace infolith::detail
