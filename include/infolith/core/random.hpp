#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <utility>

#include <boost/random/normal_distribution.hpp>

#include <infolith/core/errors.hpp>

namespace infolith {

/// The library's random engine: xoshiro256++ of Blackman and Vigna, seeded through SplitMix64.
/// It is a standard UniformRandomBitGenerator, so every standard and Boost distribution takes it.
class Rng {
 public:
  using result_type = std::uint64_t;
  using State = std::array<std::uint64_t, 4>;

  constexpr explicit Rng(std::uint64_t seed = 0) {
    for (std::uint64_t& word : state_) {
      word = mix(seed += golden_gamma);
    }
  }

  /// The engine of work item `index` in a call whose key is `key`. Streams are independent for all
  /// practical purposes, so items may run in any order.
  [[nodiscard]] static constexpr Rng stream(std::uint64_t key, Index index) {
    return Rng{mix(mix(key + golden_gamma) + static_cast<std::uint64_t>(index))};
  }

  /// An engine that continues from a saved `state()`.
  /// @throws std::invalid_argument if the state is all zeros, which no engine ever has.
  [[nodiscard]] static Rng from_state(const State& state) {
    detail::Checks{"Rng::from_state"}.that(state != State{}, "state must not be all zeros");
    Rng rng;
    rng.state_ = state;
    return rng;
  }

  [[nodiscard]] constexpr State state() const { return state_; }

  [[nodiscard]] static constexpr result_type min() { return 0; }
  [[nodiscard]] static constexpr result_type max() {
    return std::numeric_limits<result_type>::max();
  }

  constexpr result_type operator()() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t bits = std::rotl(a + d, 23) + a;
    const std::uint64_t shifted = b << 17U;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = std::rotl(d, 45);
    return bits;
  }

  /// A uniform draw from the open interval (0, 1), so its logarithm and quantiles are finite.
  constexpr double uniform() { return (static_cast<double>((*this)() >> 12U) + 0.5) * 0x1p-52; }

  /// A standard normal draw, the same under every standard library.
  double normal() { return boost::random::normal_distribution<double>{}(*this); }

  /// A uniform draw from 0, ..., `count` - 1, for a positive `count`.
  constexpr Index below(Index count) {
    return std::min(count - 1, static_cast<Index>(uniform() * static_cast<double>(count)));
  }

  friend constexpr bool operator==(const Rng&, const Rng&) = default;

 private:
  static constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  State state_{};
};

namespace detail {

/// Fisher and Yates's shuffle. std::shuffle differs between standard libraries.
template <class Container>
void shuffle(Container& items, Rng& rng) {
  for (Index last = std::ssize(items) - 1; last > 0; --last) {
    std::swap(at(items, last), at(items, rng.below(last + 1)));
  }
}

/// A matrix of standard normal draws, filled column by column whatever the storage order.
[[nodiscard]] inline Eigen::MatrixXd normal_matrix(Index rows, Index columns, Rng& rng) {
  Eigen::MatrixXd draws(rows, columns);
  for (Index column = 0; column < columns; ++column) {
    for (Index row = 0; row < rows; ++row) {
      draws(row, column) = rng.normal();
    }
  }
  return draws;
}

[[nodiscard]] inline Eigen::VectorXd normal_vector(Index size, Rng& rng) {
  Eigen::VectorXd draws(size);
  for (double& draw : draws) {
    draw = rng.normal();
  }
  return draws;
}

}  // namespace detail
}  // namespace infolith
