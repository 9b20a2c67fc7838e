#pragma once

// Another processor for the sums of Gaussian densities. This folder needs neither Eigen nor C++20,
// so that the device's compiler and flags may differ from those of the user's model.

#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include <infolith/detail/density/gauss_centres.hpp>

namespace infolith::detail::device {

using Index = std::ptrdiff_t;

template <class Real>
inline constexpr Real lowest = std::numeric_limits<Real>::lowest();

/// 2^x for x <= 0, and 0 for -infinity.
INFOLITH_ANYWHERE inline double power_of_two(double x) { return ::exp2(x); }

INFOLITH_ANYWHERE inline float power_of_two(float x) {
#ifdef __CUDA_ARCH__
  float power;  // one instruction, to two units in the last place
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
#else
  return ::exp2f(x);
#endif
}

INFOLITH_ANYWHERE inline double greater(double a, double b) { return ::fmax(a, b); }
INFOLITH_ANYWHERE inline float greater(float a, float b) { return ::fmaxf(a, b); }

/// A sum of powers of two, relative to the greatest exponent.
template <class Real>
struct PowerSum {
  /// Lower exponents count as this in a moment, where -infinity would give NaN.
  static constexpr Real least = -200;

  Real peak = lowest<Real>;
  Real sum = 0;
  Real moment = 0;  ///< The sum of each power times its exponent, both relative to the peak.

  /// Makes it relative to a peak that is no lower.
  INFOLITH_ANYWHERE void raise(Real higher) {
    const Real fall = greater(peak - higher, least);
    const Real shrink = power_of_two(fall);
    moment = (moment + sum * fall) * shrink;
    sum *= shrink;
    peak = higher;
  }

  INFOLITH_ANYWHERE void add(PowerSum other) {
    raise(greater(peak, other.peak));
    other.raise(peak);
    sum += other.sum;
    moment += other.moment;
  }
};

/// For outcomes that are columns of numbers, gives each one's sum over each block of centres,
/// outcome by outcome. It may be called concurrently.
class StoredCentres {
 public:
  virtual ~StoredCentres() = default;
  [[nodiscard]] virtual std::vector<PowerSum<double>> sums(const double* outcomes, Index count,
                                                           bool with_moments) const = 0;
};

class Device {
 public:
  using Stored = std::unique_ptr<const StoredCentres>;

  virtual ~Device() = default;

  /// Copies the centres, whose blocks end before `block_ends`.
  [[nodiscard]] virtual Stored store(GaussForm form, const GaussCentres<float>& centres,
                                     const std::vector<Index>& block_ends) const = 0;
  [[nodiscard]] virtual Stored store(GaussForm form, const GaussCentres<double>& centres,
                                     const std::vector<Index>& block_ends) const = 0;
};

}  // namespace infolith::detail::device
