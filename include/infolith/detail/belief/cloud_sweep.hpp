#pragma once

// Metropolis steps for one half of a cloud at a time, with proposals made from the other half. If
// both moved at once, the last particles of a small mode could leave it together.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/belief/cloud_proposal.hpp>
#include <infolith/detail/belief/densities.hpp>
#include <infolith/detail/belief/funnel.hpp>

namespace infolith::detail {

/// Particles as columns, with the two log densities of a TemperedDensity.
struct Cloud {
  Columns latents;
  Eigen::ArrayXd earlier;
  Eigen::ArrayXd newest;
};

struct ProposalMix {
  double jump_share = 0;
  double walk_scale = 1;
  bool may_cut = false;  ///< Whether to fit more than one normal.
};

struct SweepTally {
  struct Proposals {
    double made = 0;
    double accepted = 0;

    void add(double was_accepted) {
      ++made;
      accepted += was_accepted;
    }
    [[nodiscard]] double rate() const { return accepted / std::max(made, 1.0); }
  };

  Proposals all{};
  Proposals jumps{};
  Proposals walks{};
  Index refused = 0;
};

class CloudSweep {
 public:
  CloudSweep(const TemperedDensity& density, const MoveFrame& frame, const Cloud& cloud,
             double temperature)
      : density_(density),
        frame_(frame),
        temperature_(temperature),
        latent_size_(cloud.latents.rows()),
        state_(first_coordinate + frame.size() + latent_size_, cloud.latents.cols()) {
    for (Index k = 0; k < count(); ++k) {
      double* own = &state_(0, k);
      std::fill_n(own, first_coordinate, 0.0);
      std::copy_n(&frame.start()(0, k), frame.size(), point_in(own));
      std::copy_n(&cloud.latents(0, k), latent_size_, latent_in(own));
      own[earlier] = cloud.earlier[k];
      own[newest] = cloud.newest[k];
      own[jacobian] = frame.log_jacobian(point_in(own));
    }
  }

  /// Makes half 0 or 1 the one that moves, and fits the other. Returns the number of cells.
  Index turn_to(Index side, const ProposalMix& mix, const Executor& executor, Rng& rng) {
    if (const std::pair wanted{side, mix.may_cut}; std::exchange(fitted_for_, wanted) == wanted) {
      return tree_->size();
    }
    const Chunk first{0, count() / 2};
    const Chunk second{first.size, count() - first.size};
    moving_ = side == 0 ? first : second;
    const Chunk resting = side == 0 ? second : first;
    others_ = filled_matrix(frame_.size(), resting.size, [&](Index row, Index k) {
      return state_(first_coordinate + row, resting.begin + k);
    });
    const std::uint64_t key = rng();
    const std::vector<double> all = heights();
    const auto latent = [&](Index row, Index k) {
      return state_(first_coordinate + frame_.size() + row, resting.begin + k);
    };
    funnel_ =
        Funnel::fitted(frame_.support(), filled_matrix(latent_size_, resting.size, latent),
                       {all.begin() + resting.begin, all.begin() + resting.begin + resting.size},
                       Rng::stream(key, 1));
    return tree_.emplace(others_, mix.may_cut, gaps_, Rng{key}, executor).size();
  }

  /// One step for each particle of the half that moves.
  [[nodiscard]] SweepTally run(const ProposalMix& mix, const BeliefOptions& options, Rng& rng) {
    const Chunks chunks{moving_.size, particle_chunks(count()).length};
    const Columns next =
        map_particles(chunks, options, "moving particles", [&, key = rng()](Chunk chunk) {
          return step({moving_.begin + chunk.begin, chunk.size}, mix,
                      Rng::stream(key, chunk.begin));
        });
    std::copy_n(next.data(), next.size(), &state_(0, moving_.begin));
    SweepTally tally;
    for (Index k = 0; k < next.cols(); ++k) {
      const double* own = &next(0, k);
      tally.all.add(own[accepted]);
      if (own[jumped] + own[walked] > 0) {
        (own[jumped] > 0 ? tally.jumps : tally.walks).add(own[accepted]);
      }
      tally.refused += static_cast<Index>(own[refused]);
    }
    return tally;
  }

  /// The share of the particles that no step has moved.
  [[nodiscard]] double unmoved() const {
    return 1 - mean_and_spread(row_values(state_, moved)).mean;
  }

  /// One coordinate of the frame, for every particle.
  [[nodiscard]] std::vector<double> coordinate(Index k) const {
    return row_values(state_, first_coordinate + k);
  }

  /// The tempered log density of every particle's latent.
  [[nodiscard]] std::vector<double> heights() const {
    std::vector<double> logs(to_size(count()));
    for (Index k = 0; k < count(); ++k) {
      at(logs, k) = state_(earlier, k) + temperature_ * state_(newest, k);
    }
    return logs;
  }

  [[nodiscard]] Cloud cloud() const {
    const Index first = first_coordinate + frame_.size();
    const auto entry = [&](Index row, Index k) { return state_(first + row, k); };
    return {filled_matrix(latent_size_, count(), entry),
            filled_vector(count(), [&](Index k) { return state_(earlier, k); }),
            filled_vector(count(), [&](Index k) { return state_(newest, k); })};
  }

 private:
  /// A particle is one column, so that it can travel between processes: three log densities, flags
  /// of 0 or 1, its point in the frame and its latent. All flags but `moved` are of the last sweep.
  enum Row : Index {
    earlier,
    newest,
    jacobian,
    moved,
    jumped,
    walked,
    accepted,
    refused,
    first_coordinate
  };

  /// Of the proposals, where there is a funnel.
  static constexpr double slide_share = 0.35;

  [[nodiscard]] Index count() const { return state_.cols(); }
  [[nodiscard]] static double* point_in(double* own) { return own + first_coordinate; }
  [[nodiscard]] double* latent_in(double* own) const { return point_in(own) + frame_.size(); }

  /// Writes a proposal for the particle `own` to `to`, and returns Hastings's correction.
  [[nodiscard]] double propose(double* own, double* to, CloudProposer& proposer,
                               const ProposalMix& mix, Rng& rng) const {
    const double* from = point_in(own);
    const Index changeable = frame_.changeable(latent_in(own));
    if (changeable == 0) {
      own[moved] = 1;  // as far as it ever can
      return -infinity;
    }
    if (funnel_ && changeable == frame_.size() && rng.uniform() < slide_share) {
      return slide(own, to, rng);
    }
    if (changeable == frame_.size() && rng.uniform() < mix.jump_share) {
      own[jumped] = 1;
      return proposer.jump(from, to, rng);
    }
    // Half are walks, and most of each kind use the particle's own cell.
    constexpr double local_share = 0.6;
    const bool local = rng.uniform() < local_share;
    if (rng.uniform() < 0.5) {
      own[walked] = 1;
      proposer.walk(from, to, local, mix.walk_scale, rng);
    } else if (!local && tree_->size() > 1 && rng.uniform() < 0.5) {
      proposer.shift(from, to, rng);
    } else {
      proposer.difference(from, to, local, rng);
    }
    for (Index k = 0; k < frame_.size() && changeable < frame_.size(); ++k) {
      to[k] = frame_.can_change(latent_in(own), k) ? to[k] : from[k];
    }
    const bool stays = std::equal(from, from + frame_.size(), to);
    return stays || (local && !proposer.in_one_cell(from, to)) ? -infinity : 0;
  }

  /// Along the funnel, which is fitted to the latents since curved charts would bend it.
  [[nodiscard]] double slide(double* own, double* to, Rng& rng) const {
    std::vector<double> latent(latent_in(own), latent_in(own) + latent_size_);
    const double log_factor = funnel_->slide(latent.data(), rng);
    std::copy_n(point_in(own), frame_.size(), to);
    const bool is_reached = frame_.place_reals(latent.data(), to);
    return is_reached ? log_factor + own[jacobian] - frame_.log_jacobian(to) : -infinity;
  }

  /// The particles of a chunk after one step.
  [[nodiscard]] Columns step(Chunk chunk, const ProposalMix& mix, Rng rng) const {
    Columns state(state_.rows(), chunk.size);
    std::copy_n(&state_(0, chunk.begin), state.size(), state.data());
    CloudProposer proposer(*tree_, others_);
    Columns points(frame_.size(), chunk.size);
    Columns latents(latent_size_, chunk.size);
    std::vector<double> log_ratios;
    Indices owners;
    log_ratios.reserve(to_size(chunk.size));
    owners.reserve(to_size(chunk.size));
    for (Index k = 0; k < chunk.size; ++k) {
      double* own = &state(0, k);
      std::fill(own + jumped, own + first_coordinate, 0.0);
      const Index slot = std::ssize(owners);
      const double log_ratio = propose(own, &points(0, slot), proposer, mix, rng);
      std::copy_n(latent_in(own), latent_size_, &latents(0, slot));
      if (log_ratio > -infinity &&
          frame_.carry(&latents(0, slot), point_in(own), &points(0, slot))) {
        owners.push_back(k);
        log_ratios.push_back(log_ratio);
      }
    }
    latents.conservativeResize(Eigen::NoChange, std::ssize(owners));
    const Columns found = density_.at_proposals(latents);
    for (Index slot = 0; slot < found.cols(); ++slot) {
      double* own = &state(0, at(owners, slot));
      const std::array fresh{found(TemperedDensity::earlier_row, slot),
                             found(TemperedDensity::newest_row, slot),
                             frame_.log_jacobian(&points(0, slot))};
      const double log_odds = (fresh[earlier] - own[earlier]) + (fresh[jacobian] - own[jacobian]) +
                              temperature_ * (fresh[newest] - own[newest]) + at(log_ratios, slot);
      own[refused] = found(TemperedDensity::refused_row, slot);
      if (log_odds >= 0 || rng.uniform() < std::exp(log_odds)) {
        std::copy(fresh.begin(), fresh.end(), own);
        std::copy_n(&points(0, slot), frame_.size(), point_in(own));
        std::copy_n(&latents(0, slot), latent_size_, latent_in(own));
        own[accepted] = own[moved] = 1;
      }
    }
    return state;
  }

  const TemperedDensity& density_;
  const MoveFrame& frame_;
  double temperature_;
  Index latent_size_;
  Columns state_;
  Chunk moving_;
  Columns others_;  // the points of the half that rests
  std::optional<CellTree> tree_;
  std::optional<Funnel> funnel_;
  std::optional<std::pair<Index, bool>> fitted_for_;  // the side that moves, and `may_cut`
  std::vector<CutDirection> gaps_;
};

}  // namespace infolith::detail
