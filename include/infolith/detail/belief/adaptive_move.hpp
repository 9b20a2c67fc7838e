#pragma once

// The built-in move: Metropolis sweeps over all particles until they have forgotten their start.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/belief/cloud_memory.hpp>
#include <infolith/detail/belief/cloud_sweep.hpp>

namespace infolith::detail {

/// How well a move went.
struct MoveResult {
  Index sweeps = 0;
  double acceptance = 0;  ///< Summed over the sweeps.
  Index refused = 0;      ///< Proposals at which the model failed.
  double memory = 0;      ///< The greatest correlation of a coordinate with its start.
  double unmoved = 0;     ///< The share of particles that are still resampling's copies.
  Index cells = 1;        ///< At least as many as the modes that it could tell apart.
  bool lagged = false;    ///< The particles were no true sample at the start.
  bool settled = true;    ///< Nothing shows that they are none at the end.
};

/// Lives for one update, so that a resumed belief needs no tuning to be saved.
class AdaptiveMove {
 public:
  /// `earlier` are the particles before any resampling.
  AdaptiveMove(const TemperedDensity& density, const PriorSupport& support,
               const BeliefOptions& options, Columns earlier)
      : density_(density),
        support_(support),
        options_(options),
        earlier_(std::move(earlier)),
        size_(static_cast<double>(std::max<std::size_t>(support.free.size(), 1))),
        mix_{most_jumps, 2.38 / std::sqrt(size_)} {}

  /// Makes the options' number of sweeps, or by default as many as the particles need.
  [[nodiscard]] MoveResult run(Cloud& cloud, double temperature, Rng& rng) {
    const MoveFrame frame(support_, cloud.latents, earlier_, rng);
    MoveResult result;
    if (frame.size() == 0) {
      return result;
    }
    CloudSweep sweep(density_, frame, cloud, temperature);
    std::vector<CloudMemory> memories;
    for (Index k = 0; k < frame.size(); ++k) {
      memories.emplace_back(sweep.coordinate(k));
    }
    const Index most = options_.move_steps.value_or(std::min<Index>(20 + 10 * frame.size(), 600));
    const double allowed =
        std::min(0.2 + 2 / std::sqrt(static_cast<double>(cloud.latents.cols())), 0.9);
    const bool straddles = straddles_an_atom(cloud.latents);
    CloudLag lag(sweep.heights());
    // The half that ends a round starts the next, which saves a fit.
    for (Index round = 1, first = 0; round > 0; first = 1 - first) {
      for (const Index side : {first, 1 - first}) {
        result.cells = sweep.turn_to(side, mix_, options_.executor, rng);
        for (Index step = 0; step < round; ++step) {
          const SweepTally tally = sweep.run(mix_, options_, rng);
          tune(tally, result.cells);
          result.acceptance += 0.5 * tally.all.rate();
          result.refused += tally.refused;
        }
      }
      result.sweeps += round;
      result.unmoved = sweep.unmoved();
      result.memory = memory(memories, frame, sweep, straddles);
      lag.add(sweep.heights());
      round = std::min(next_round(result, allowed), most - result.sweeps);
      if (lag.has_lagged() && !options_.move_steps && (lag.is_lagging() || round > 0)) {
        round = std::min(result.sweeps, patience * most - result.sweeps);
      }
    }
    result.lagged = lag.has_lagged();
    result.settled = !lag.is_lagging();
    cloud = sweep.cloud();
    result.memory = straddles ? 1 : result.memory;
    return result;
  }

 private:
  /// A cloud that lags doubles its sweeps until it settles, up to this multiple of the usual most.
  static constexpr Index patience = 8;
  static constexpr double most_unmoved = 0.15;
  /// Some of each kind of proposal are always made, to see when they start to pay.
  static constexpr double least_jumps = 0.1;
  static constexpr double most_jumps = 0.95;
  /// A mode that no cell fits well moves only by the other proposals.
  static constexpr double most_jumps_among_cells = 0.7;

  /// The sweeps to make before the halves are fitted again: as many as seem to be needed, but not
  /// many more than so far, since the fits improve as the copies part.
  [[nodiscard]] Index next_round(const MoveResult& so_far, double allowed_memory) const {
    const auto shortfall = [](double left, double allowed) {
      return left < allowed ? 0 : std::log(allowed) / std::log(std::min(left, 0.99)) - 1;
    };
    // The particles that are left unmoved tend to be those of the smallest modes.
    const double allowed_unmoved = std::min(most_unmoved, 1 / static_cast<double>(so_far.cells));
    const double more = options_.move_steps ? infinity
                                            : std::max(shortfall(so_far.memory, allowed_memory),
                                                       shortfall(so_far.unmoved, allowed_unmoved));
    return static_cast<Index>(std::ceil(std::min(more, 2.0) * static_cast<double>(so_far.sweeps)));
  }

  /// An accepted jump forgets all, and a well-tuned walk about 0.3 / dimension.
  void tune(const SweepTally& tally, Index cells) {
    constexpr double best_walk_rate = 0.35;
    constexpr double good_jump_rate = 0.55;
    const double rate = tally.jumps.rate();
    mix_.jump_share = std::clamp(rate / (rate + 0.3 / size_), least_jumps,
                                 cells > 1 ? most_jumps_among_cells : most_jumps);
    // The rate that one normal achieves on a normal cloud falls with the error of its fit.
    const double error = size_ / std::sqrt(0.5 * static_cast<double>(earlier_.cols()));
    mix_.may_cut = mix_.may_cut || rate < good_jump_rate * std::exp(-error);
    if (tally.walks.made > 0) {
      const double factor = std::exp(3 * (tally.walks.rate() - best_walk_rate));
      mix_.walk_scale = std::clamp(mix_.walk_scale * factor, 1e-12, 100.0);
    }
  }

  /// Whether only some particles have a real value with mass of its own. No step leads to or from
  /// one, so their share keeps all the noise of resampling.
  [[nodiscard]] bool straddles_an_atom(const Columns& latents) const {
    for (const FreeCoordinate& coordinate : support_.free) {
      const double first = latents(coordinate.row, 0);
      for (Index k = 1; coordinate.has_atoms() && k < latents.cols(); ++k) {
        if (const double own = latents(coordinate.row, k);
            own != first && !(coordinate.can_leave(own) && coordinate.can_leave(first))) {
          return true;
        }
      }
    }
    return false;
  }

  /// With `straddles` it leaves out the coordinates with atoms, which no number of sweeps would
  /// mix.
  [[nodiscard]] double memory(const std::vector<CloudMemory>& memories, const MoveFrame& frame,
                              const CloudSweep& sweep, bool straddles) const {
    double greatest = 0;
    for (Index k = 0; k < frame.size(); ++k) {
      if (straddles && at(support_.free, k).has_atoms()) {
        continue;
      }
      const double if_alike = frame.is_collapsed(k) ? 1 : 0;
      greatest =
          std::max(greatest, at(memories, k).correlation(sweep.coordinate(k)).value_or(if_alike));
    }
    return greatest;
  }

  const TemperedDensity& density_;
  const PriorSupport& support_;
  const BeliefOptions& options_;
  Columns earlier_;
  double size_;
  ProposalMix mix_;
};

}  // namespace infolith::detail
