#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

// The direction numbers alone. Boost's engine around them takes longer to parse than Eigen does.
#include <boost/random/detail/sobol_table.hpp>

#include <infolith/core/random.hpp>

namespace infolith::detail {

/// Sobol points under a random nested scramble. Each point alone is uniform, so means over them are
/// unbiased, and independent scrambles give their error.
class ScrambledSobol {
  using Word = std::uint32_t;

 public:
  /// The points from number `first` on, of the scramble that `key` selects.
  ScrambledSobol(Index dimension, std::uint64_t key, Index first)
      : axes_(to_size(dimension)), number_(static_cast<Word>(first)) {
    Rng rng{key};
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      Axis& axis = axes_[k];
      std::generate(axis.scramble.begin(), axis.scramble.end(),
                    [&] { return static_cast<Word>(rng()); });
      axis.directions = directions_of(k);
      for (Word gray = number_ ^ (number_ >> 1U); gray != 0; gray &= gray - 1) {
        axis.digits ^= at(axis.directions, std::countr_zero(gray));
      }
    }
  }

  /// Writes the next point. `rng` fills in the digits below the sequence's 32.
  void next(Rng& rng, double* point) {
    const int changed = std::countr_zero(++number_);  // the bit in which the Gray code changes
    for (Axis& axis : axes_) {
      const std::uint64_t digits = scrambled(axis.digits, axis.scramble);
      *point++ = (static_cast<double>(digits << 20U | rng() >> 44U) + 0.5) * 0x1p-52;
      axis.digits ^= at(axis.directions, changed);
    }
  }

 private:
  using Scramble = std::array<Word, 4>;
  using Directions = std::array<Word, 32>;

  struct Axis {
    Scramble scramble{};
    Directions directions{};
    Word digits = 0;
  };

  /// By the recurrence of Bratley and Fox (1988), from Joe and Kuo's polynomials and first numbers.
  [[nodiscard]] static Directions directions_of(std::size_t axis) {
    using Table = boost::random::detail::qrng_tables::sobol;
    const Word polynomial = axis == 0 ? 1 : Table::polynomial(axis - 1);
    const auto degree = static_cast<std::size_t>(std::bit_width(polynomial)) - 1;
    Directions numbers{};
    for (std::size_t j = 0; j < numbers.size(); ++j) {
      if (axis == 0 || j < degree) {
        numbers[j] = Word{axis == 0 ? 1U : Table::minit(axis - 1, j)} << (31 - j);
        continue;
      }
      numbers[j] = numbers[j - degree] >> degree;
      for (std::size_t back = 1; back <= degree; ++back) {
        numbers[j] ^= (polynomial >> (degree - back) & 1U) * numbers[j - back];
      }
    }
    return numbers;
  }

  [[nodiscard]] static Word reversed(Word bits) {
    bits = (bits & 0x55555555U) << 1U | (bits >> 1U & 0x55555555U);
    bits = (bits & 0x33333333U) << 2U | (bits >> 2U & 0x33333333U);
    bits = (bits & 0x0f0f0f0fU) << 4U | (bits >> 4U & 0x0f0f0f0fU);
    return std::rotl(bits & 0x00ff00ffU, 24) | std::rotl(bits & 0xff00ff00U, 8);
  }

  /// Flips each digit by a hash of the digits before it, as Laine and Karras do: on reversed bits,
  /// sums and products carry only towards later digits.
  [[nodiscard]] static Word scrambled(Word digits, const Scramble& scramble) {
    Word bits = reversed(digits) + scramble[0];
    bits ^= bits * (scramble[1] << 1U);
    bits *= scramble[2] | 1U;
    bits ^= bits * (scramble[3] << 1U);
    return reversed(bits);
  }

  std::vector<Axis> axes_;
  Word number_;  // of the next point
};

}  // namespace infolith::detail
