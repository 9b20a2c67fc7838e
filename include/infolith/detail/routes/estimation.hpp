#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <infolith/detail/problem/channel.hpp>
#include <infolith/detail/routes/margins.hpp>
#include <infolith/information/options.hpp>

namespace infolith::detail {

/// Counts as `MutualInformationOptions` defines them. They are doubles, so a plan cannot overflow.
struct Cost {
  double evaluations = 0;
  double pairs = 0;

  [[nodiscard]] auto tied() const { return std::tie(evaluations, pairs); }
  friend Cost operator+(Cost a, Cost b) {
    return {a.evaluations + b.evaluations, a.pairs + b.pairs};
  }
  friend Cost operator*(double n, Cost a) { return {n * a.evaluations, n * a.pairs}; }
};

/// The cost of `count` densities of a channel: stored predictions serve them, or the user's code.
[[nodiscard]] inline Cost density_cost(const Channel& channel, double count) {
  return channel.traits.predictive ? Cost{0, count} : Cost{count, 0};
}

/// The cost of `count` predictions of a channel.
[[nodiscard]] inline Cost prediction_cost(const Channel& channel, double count) {
  return {channel.traits.predictive ? count : 0, 0};
}

/// The rough time of an evaluation and of a pair, in units of 0.1 us.
[[nodiscard]] inline Cost channel_effort(const Channel& channel) {
  return {channel.traits.predictive ? 1 : 0.15, channel.is_gaussian() ? 0.015 : 0.15};
}

/// What rounding can add to an exact sum over a finite prior, in nats.
inline constexpr double sum_rounding = 1e-11;

/// The larger distance from an estimate to the ends of its interval.
[[nodiscard]] inline double reach_of(const Information& estimate) {
  return std::max(estimate.value - estimate.lower, estimate.upper - estimate.value);
}

/// The state that the routes of one call share: its goal, its budget, its random keys and the best
/// answer so far.
class Estimation {
 public:
  /// `z` is the normal quantile that intervals use.
  Estimation(const MutualInformationOptions& options, Index max_pairs, double z, std::uint64_t key)
      : options_(options),
        budget_{static_cast<double>(options.max_evaluations), static_cast<double>(max_pairs)},
        z_(z),
        keys_(key) {}

  [[nodiscard]] const MutualInformationOptions& options() const { return options_; }
  [[nodiscard]] double tolerance() const { return options_.tolerance; }
  [[nodiscard]] double z() const { return z_; }
  [[nodiscard]] std::uint64_t next_key() { return keys_(); }

  /// Whether `route` is still worth trying and the options permit it.
  [[nodiscard]] bool wants(Route route) const {
    return !best_.converged && !best_.guaranteed &&
           (options_.route == Route::automatic || options_.route == route);
  }

  [[nodiscard]] bool affords(Cost cost) const {
    const Cost total = spent_ + cost;
    return total.evaluations <= budget_.evaluations && total.pairs <= budget_.pairs;
  }

  void spend(Cost cost) { spent_ = spent_ + cost; }

  /// Records that a route suits the model, whether or not the budget lets it give an answer.
  void note_route(Route route) {
    best_.route = best_.route == Route::automatic ? route : best_.route;
  }

  /// Records that the information cannot exceed `most`.
  void cap(double most) { cap_ = std::min(cap_, most); }

  /// Records that the latent can move the outcome in up to this many directions.
  void note_directions(Index count) { directions_ = std::max(directions_, count); }

  /// Records that a sampler starts a tally, which is one more chance to overlook a rare event.
  void note_tally() { ++tallies_; }

  /// What an event too rare to show up in `count` draws could add if its outcome then read the
  /// latent sharply in every direction. `unseen_gain` allows for the first direction.
  [[nodiscard]] double unseen_reading(double count) const {
    if (directions_ <= 1) {
      return 0;
    }
    const double rarity = std::log(std::max(tallies_, 1.0) / (1 - options_.confidence)) / count;
    return rarity *
           (1 + std::log1p(1 / rarity) + sharp_reading * static_cast<double>(directions_ - 1));
  }

  /// A margin that covers that, and also the `error` of a mean that met such an event once or
  /// twice.
  [[nodiscard]] double reading_margin(double error, double count) const {
    constexpr double left_when_met = 0.7;
    const double reading = unseen_reading(count);
    return std::max(reading, std::hypot(error, left_when_met * reading));
  }

  /// How far the information may lie above a mean of `count` draws with this margin of `error`.
  [[nodiscard]] double upper_margin(double error, double count) const {
    return std::max(score_margin(error, unseen_gain(z_, count)), reading_margin(error, count));
  }

  /// The same below a mean of `value`.
  [[nodiscard]] double lower_margin(double error, double count, double value) const {
    return score_margin(error, unseen_loss(z_, count, value));
  }

  /// Keeps `estimate` if it converges or is the narrowest so far.
  void offer(Information estimate, Route route, bool sobol = false) {
    estimate.upper = std::clamp(estimate.upper, 0.0, cap_);
    estimate.lower = std::clamp(estimate.lower, 0.0, estimate.upper);
    estimate.value = std::clamp(estimate.value, estimate.lower, estimate.upper);
    const bool converged = reach_of(estimate) <= tolerance();
    const double width = estimate.upper - estimate.lower;
    const double best_width = best_.upper - best_.lower;
    if (converged || width < best_width || (width == best_width && estimate.lower >= best_.lower)) {
      best_ = {estimate, converged, route, sobol};
    }
  }

  [[nodiscard]] bool converged() const { return best_.converged; }

  [[nodiscard]] MutualInformation result() const {
    MutualInformation result = best_;
    result.upper = std::min(result.upper, cap_);
    result.evaluations = static_cast<Index>(spent_.evaluations);
    result.pairs = static_cast<Index>(spent_.pairs);
    return result;
  }

  /// The estimate from the means of lower and upper terms over `count` draws. The two are biased
  /// about equally once they are close, so the value lies midway.
  [[nodiscard]] Information bracket(Mean low, Mean high, double degrees, double count) const {
    const double t = student_quantile(z_, degrees);
    const bool close = high.value - low.value <= plain_gap;
    const double value = close ? (low.value + high.value) / 2 : low.value;
    return {value, close ? (low.error + high.error) / 2 : low.error,
            std::min(value, low.value) - lower_margin(t * low.error, count, value),
            std::max(value, high.value) + upper_margin(t * high.error, count)};
  }

 private:
  static constexpr double sharp_reading = 7;  // nats: one part in a thousand

  const MutualInformationOptions& options_;
  Cost budget_;
  Cost spent_;
  double z_;
  double cap_ = infinity;
  Index directions_ = 1;
  double tallies_ = 0;
  Rng keys_;
  MutualInformation best_;
};

}  // namespace infolith::detail
