#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include <boost/random/sobol.hpp>

#include <infolith/core/random.hpp>

namespace infolith::detail {

/// Sobol points under a random nested scramble. Each point alone is uniform, so means over them are
/// unbiased, and independent scrambles give their error.
class ScrambledSobol {
  using Word = std::uint32_t;

 public:
  /// The points from number `first` on, of the scramble that `key` selects.
  ScrambledSobol(Index dimension, std::uint64_t key, Index first)
      : engine_(to_size(dimension)), scrambles_(to_size(dimension)), at_origin_(first == 0) {
    Rng rng{key};
    for (Scramble& scramble : scrambles_) {
      for (Word& word : scramble) {
        word = static_cast<Word>(rng());
      }
    }
    if (first > 0) {
      engine_.seed(static_cast<Word>(first - 1));  // Boost's sequence leaves out the origin
    }
  }

  /// Writes the next point. `rng` fills in the digits below the sequence's 32.
  void next(Rng& rng, double* point) {
    for (std::size_t k = 0; k < scrambles_.size(); ++k) {
      const std::uint64_t digits = scrambled(at_origin_ ? 0 : engine_(), scrambles_[k]);
      point[k] = (static_cast<double>(digits << 20U | rng() >> 44U) + 0.5) * 0x1p-52;
    }
    at_origin_ = false;
  }

 private:
  using Scramble = std::array<Word, 4>;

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

  boost::random::sobol_engine<Word, 32> engine_;
  std::vector<Scramble> scrambles_;
  bool at_origin_;
};

}  // namespace infolith::detail
