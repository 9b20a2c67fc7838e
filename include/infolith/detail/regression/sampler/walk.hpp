#pragma once

// Weighted tempered Gibbs sampling (Zanella and Roberts 2019), in continuous time. With q a unit's
// probability given the others, it flips at the rate (q + extra) / (2 P(its present state)). So
// even a sure column leaves now and then, for an instant, and a near copy may take its place.

#include <infolith/detail/regression/sampler/system.hpp>

namespace infolith::detail::regression {

/// What a window's units and columns were on average during some walks, times their duration.
struct WindowSums {
  explicit WindowSums(const Window& window)
      : probabilities(Vector::Zero(window.size())),
        coefficients(Vector::Zero(std::ssize(window.columns))) {}

  Vector probabilities;
  Vector coefficients;
};

/// The rates at which a window's units flip, in a unit that keeps the greatest within a double.
class FlipRates {
 public:
  /// So many units of no promise are tried in two units of time.
  static constexpr double exploration = 10;

  FlipRates(const SupportPrior& prior, const WindowSystem& system)
      : rates_(Vector::Zero(system.window().size())), probabilities_(rates_) {
    const Window& window = system.window();
    const Index chosen = system.support_size() - prior.forced;
    const double extra = exploration / std::max(static_cast<double>(window.size()), exploration);
    const double to_add = chosen < prior.most ? prior.log_odds(chosen) : -infinity;
    const double to_keep = chosen > 0 ? prior.log_odds(chosen - 1) : 0.0;
    for (Index slot = prior.forced; slot < window.size(); ++slot) {
      const double log_odds = system.log_ratio(slot) + at(window.tilts, slot) +
                              prior.log_weights(at(window.units, slot));
      rates_(slot) = at(window.inside, slot) ? -(log_odds + to_keep) : log_odds + to_add;
      log_unit_ = std::max(log_unit_, rates_(slot));
    }
    const double one = std::exp(-log_unit_);
    for (Index slot = prior.forced; slot < window.size(); ++slot) {
      const bool inside = at(window.inside, slot);
      const double other = std::exp(std::max(rates_(slot) - log_unit_, exp_floor));
      const double with = inside ? one : other;
      const double without = inside ? other : one;
      probabilities_(slot) = with / (with + without);
      rates_(slot) = inside || chosen < prior.most ? ((1 + extra) * with + extra * without) / 2 : 0;
      total_ += rates_(slot);
    }
  }

  /// That each unit is in the support, given the others.
  [[nodiscard]] const Vector& probabilities() const { return probabilities_; }

  [[nodiscard]] double draw_wait(Rng& rng) const {
    return total_ > 0 ? -std::log(rng.uniform()) / total_ * std::exp(-log_unit_) : infinity;
  }

  [[nodiscard]] Index draw_slot(Rng& rng) const {
    double rest = rng.uniform() * total_;
    Index drawn = 0;
    for (Index slot = 0; slot < rates_.size() && rest >= 0; ++slot) {
      drawn = rates_(slot) > 0 ? slot : drawn;
      rest -= rates_(slot);
    }
    return drawn;
  }

 private:
  Vector rates_;
  Vector probabilities_;
  double total_ = 0;
  double log_unit_ = 0;
};

/// Lets the support move for `duration`, and adds to `sums`, if there are any.
inline void walk(const SupportPrior& prior, WindowSystem& system, double duration, Rng& rng,
                 WindowSums* sums) {
  FlipRates rates{prior, system};
  std::optional<FlipRates> before;  // the last flip, which is usually taken back next
  for (Index last = -1;;) {
    const double wait = std::min(rates.draw_wait(rng), duration);
    if (sums != nullptr && wait > epsilon) {
      add_scaled(sums->probabilities, wait, rates.probabilities());
      const Indices slots = system.window().support_slots();
      const Vector means = system.means(slots);
      for (Index index = 0; index < means.size(); ++index) {
        sums->coefficients(at(slots, index)) += wait * means(index);
      }
    }
    if ((duration -= wait) <= 0) {
      return;
    }
    const Index slot = rates.draw_slot(rng);
    system.flip(slot);
    if (std::exchange(last, slot) == slot) {
      std::swap(rates, *before);
    } else {
      before = std::exchange(rates, FlipRates{prior, system});
    }
  }
}

}  // namespace infolith::detail::regression
