#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <boost/random/sobol.hpp>

#include <infolith/model/prior.hpp>

namespace infolith::detail {

/// Sobol points under a random nested scramble. Each point alone is uniform, so means over them are
/// unbiased, and independent scrambles give their error.
template <class Word = std::uint32_t>
class ScrambledSobol {
 public:
  /// The points from number `first` on, of the scramble that `key` selects.
  ScrambledSobol(Index dimension, std::uint64_t key, Index first)
      : engine_(to_size(dimension)),
        scrambles_(to_size(dimension)),
        point_(to_size(dimension)),
        at_origin_(first == 0) {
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

  /// `rng` fills in the digits below the sequence's 32.
  [[nodiscard]] std::span<const double> next(Rng& rng) {
    for (std::size_t k = 0; k < point_.size(); ++k) {
      const std::uint64_t digits = scrambled(at_origin_ ? 0 : engine_(), scrambles_[k]);
      point_[k] = (static_cast<double>(digits << 20U | rng() >> 44U) + 0.5) * 0x1p-52;
    }
    at_origin_ = false;
    return point_;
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
  std::vector<double> point_;
  bool at_origin_;
};

/// Whether a prior can take Sobol points. In more dimensions they gain nothing.
template <class Prior>
[[nodiscard]] bool takes_sobol(const Prior& prior) {
  if constexpr (QuantilePrior<Prior>) {
    return prior.uniform_count() >= 1 && prior.uniform_count() <= 256;
  }
  return false;
}

/// The latents numbered `chunk` of the Sobol sequence that `scramble` selects, or independent draws
/// if there is no scramble.
template <class Prior>
[[nodiscard]] std::vector<LatentOf<Prior>> draw_latents(const Prior& prior, Chunk chunk,
                                                        std::optional<std::uint64_t> scramble,
                                                        Rng& rng) {
  std::vector<LatentOf<Prior>> latents;
  latents.reserve(to_size(chunk.size));
  if constexpr (QuantilePrior<Prior>) {
    if (scramble) {
      ScrambledSobol<> sobol(prior.uniform_count(), *scramble, chunk.begin);
      while (std::ssize(latents) < chunk.size) {
        latents.push_back(prior.from_uniforms(sobol.next(rng)));
      }
    }
  }
  while (std::ssize(latents) < chunk.size) {
    latents.push_back(prior.sample(rng));
  }
  return latents;
}

template <class Channel>
[[nodiscard]] auto predict_all(const Channel& channel,
                               const std::vector<typename Channel::Latent>& latents) {
  return channel.predict_each(std::ssize(latents),
                              [&](Index k) -> decltype(auto) { return at(latents, k); });
}

}  // namespace infolith::detail
