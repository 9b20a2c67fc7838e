#pragma once

// The work of one thread of a device. Threads share no memory and never wait for each other, so
// their order changes no bit, and a plain loop can run them too.

#include <infolith/detail/device/device.hpp>

#ifdef __CUDA_ARCH__
#define INFOLITH_UNROLL _Pragma("unroll")
#else
#define INFOLITH_UNROLL
#endif

namespace infolith::detail::device {

/// A thread keeps the exponents of so many outcomes and centres in its registers. For each
/// coordinate it then loads 20 numbers, for 64 multiply-adds.
inline constexpr int thread_outcomes = 4;
inline constexpr int group_centres = 16;

/// Numbers that are loaded together.
template <class Real, int size>
struct alignas(16) Pack {
  Real values[static_cast<unsigned>(size)];
};

template <class Real>
using OutcomePack = Pack<Real, thread_outcomes>;

/// A group of centres is stored as one pack of biases, then for each coordinate one of positions
/// and, if the form has them, one of precisions.
template <class Real>
using CentrePack = Pack<Real, group_centres>;

template <GaussForm form>
inline constexpr Index packs_per_coordinate = has_precisions<form> ? 2 : 1;

/// Consecutive groups or slices.
struct Range {
  Index begin = 0;
  Index end = 0;
};

/// Thread t sums one slice of the centres for pack t % `packs` of the outcomes. So the threads of a
/// warp read the same centres, and neighbouring outcomes.
template <class Real, GaussForm form, bool with_moments>
struct SumSlices {
  const OutcomePack<Real>* outcomes;  ///< `packs` for each coordinate in turn.
  Index packs;
  Index dimension;
  const CentrePack<Real>* centres;  ///< From the first slice on.
  const Range* slices;              ///< Of groups.
  PowerSum<Real>* sums;             ///< By slice, and within that by outcome.

  using Exponents = Real[thread_outcomes][group_centres];

  INFOLITH_ANYWHERE void operator()(Index thread) const {
    const Range slice = slices[thread / packs];
    const Index group_size = 1 + dimension * packs_per_coordinate<form>;
    PowerSum<Real> totals[thread_outcomes];
    for (Index group = slice.begin; group < slice.end; ++group) {
      Exponents exponents;
      form_exponents(outcomes + thread % packs, centres + (group - slices[0].begin) * group_size,
                     exponents);
      INFOLITH_UNROLL
      for (int i = 0; i < thread_outcomes; ++i) {
        add_powers(exponents[i], totals[i]);
      }
    }
    INFOLITH_UNROLL
    for (int i = 0; i < thread_outcomes; ++i) {
      sums[thread * thread_outcomes + i] = totals[i];
    }
  }

  INFOLITH_ANYWHERE void form_exponents(const OutcomePack<Real>* own, const CentrePack<Real>* group,
                                        Exponents& exponents) const {
    const CentrePack<Real> biases = *group++;
    INFOLITH_UNROLL
    for (int entry = 0; entry < thread_outcomes * group_centres; ++entry) {
      exponents[entry % thread_outcomes][entry / thread_outcomes] =
          biases.values[entry / thread_outcomes];
    }
    for (Index k = 0; k < dimension; ++k, own += packs, group += packs_per_coordinate<form>) {
      const OutcomePack<Real> y = *own;
      const CentrePack<Real> positions = group[0];
      const CentrePack<Real> precisions = group[packs_per_coordinate<form> - 1];
      INFOLITH_UNROLL
      for (int entry = 0; entry < thread_outcomes * group_centres; ++entry) {
        const int i = entry % thread_outcomes;
        const int j = entry / thread_outcomes;
        add_coordinate<form>(exponents[i][j], y.values[i], positions.values[j],
                             precisions.values[j]);
      }
    }
  }

  INFOLITH_ANYWHERE static void add_powers(const Real* exponents, PowerSum<Real>& total) {
    Real peak = total.peak;
    INFOLITH_UNROLL
    for (int j = 0; j < group_centres; ++j) {
      peak = greater(peak, exponents[j]);
    }
    total.raise(peak);
    Real sum = 0;
    Real moment = 0;
    INFOLITH_UNROLL
    for (int j = 0; j < group_centres; ++j) {
      const Real power = power_of_two(exponents[j] - peak);
      sum += power;
      if constexpr (with_moments) {
        moment += power * greater(exponents[j] - peak, PowerSum<Real>::least);
      }
    }
    total.sum += sum;
    total.moment += moment;
  }
};

/// Thread t joins the slices of block t / `width`, for outcome t % `width`.
template <class Real>
struct JoinSlices {
  const PowerSum<Real>* by_slice;  ///< `width` for each.
  Index width;
  const Range* blocks;  ///< Of slices.
  Index block_count;
  PowerSum<double>* sums;  ///< By outcome, and within that by block.

  INFOLITH_ANYWHERE void operator()(Index thread) const {
    const Index block = thread / width;
    const Index outcome = thread % width;
    PowerSum<double> total;
    for (Index slice = blocks[block].begin; slice < blocks[block].end; ++slice) {
      const PowerSum<Real> part = by_slice[slice * width + outcome];
      total.add(PowerSum<double>{part.peak, part.sum, part.moment});
    }
    sums[outcome * block_count + block] = total;
  }
};

}  // namespace infolith::detail::device
