#pragma once

#include <infolith/detail/regression/sampler/chain.hpp>
#include <infolith/detail/regression/tuning/shortlist.hpp>

namespace infolith::detail::regression {

/// Chains run so many rounds between two looks at their agreement.
inline constexpr Index stage_rounds = 32;

/// The warm-up has short stages, with a scan after each. It lasts until so many in a row found no
/// better state.
inline constexpr Index warm_up_rounds = 8;
inline constexpr Index quiet_stages = 2;
inline constexpr Index most_warm_up_stages = 30;

/// A chain this many nats behind the best after a stage of the warm-up is in a mode of no weight.
inline constexpr double hopeless_lag = 25;

/// Errors are believed after so many stages.
inline constexpr Index least_stages = 3;

/// Beyond so many draws, every other one is dropped.
inline constexpr Index most_draws = 8192;

struct ChainLimits {
  Index chains = 0;
  double tolerance = 0;
  Index max_rounds = 0;
};

/// What all chains found together.
struct Pooled {
  Tally means;
  Vector errors;  ///< Of the probabilities.
  Index rounds = 0;
  bool converged = false;
};

/// The chains start apart: from the shortlist, from nothing, from the whole greedy path, and from
/// random halves of it.
[[nodiscard]] inline Indices starting_support(const Shortlist& list, Index forced, Index chain,
                                              Rng& rng) {
  Indices support;
  for (Index step = forced; step < std::ssize(list.units); ++step) {
    if (chain == 0 ? step < list.size : chain == 2 || (chain > 2 && rng.below(2) == 0)) {
      support.push_back(at(list.units, step));
    }
  }
  std::sort(support.begin(), support.end());
  return support;
}

/// Runs chains side by side until they agree on every inclusion probability.
class Chains {
 public:
  /// `start` gives every chain its settings.
  Chains(const Task& task, Rounds& rounds, const Shortlist& list, const ChainState& start,
         const ChainLimits& limits, std::uint64_t key)
      : task_(task),
        rounds_(rounds),
        limits_(limits),
        key_(key),
        states_(to_size(limits.chains), start),
        scanned_(Vector::Zero(task.space.size())) {
    Rng rng = Rng::stream(key, streams_++);
    for (Index chain = 0; chain < limits.chains; ++chain) {
      at(states_, chain).support =
          starting_support(list, std::ssize(task.space.forced), chain, rng);
    }
    for (const Index unit : list.units) {
      scanned_(unit) = 1;
    }
    chances_ = window_chances(task.space, scanned_, 0);
  }

  [[nodiscard]] Pooled run() {
    warm_up();
    const Index units = task_.space.size();
    Pooled pooled{empty_tally(), Vector::Zero(units)};
    Matrix by_chain = Matrix::Zero(units, limits_.chains);
    Vector squares = Vector::Zero(units);
    for (Index stage = 1; !pooled.converged && pooled.rounds < limits_.max_rounds; ++stage) {
      const Index length = std::min(stage_rounds, limits_.max_rounds);
      std::vector<Tally> tallies = advance("sampling", length);
      for (Index chain = 0; chain < limits_.chains; ++chain) {
        const Vector batch = at(tallies, chain).probabilities / static_cast<double>(length);
        add_scaled(by_chain.col(chain), 1, batch);
        squares += batch.cwiseAbs2();
        pool(std::move(at(tallies, chain)), pooled.means);
      }
      tallies.clear();
      pooled.rounds += length;
      pooled.errors = errors_of(by_chain, squares, stage);
      pooled.converged = stage >= least_stages && pooled.errors.maxCoeff() <= limits_.tolerance;
      if (!pooled.converged && std::has_single_bit(to_size(stage))) {
        refocus(pooled.means.probabilities / static_cast<double>(pooled.rounds * limits_.chains));
      }
    }
    const auto count = static_cast<double>(pooled.rounds * limits_.chains);
    for (Vector* sums :
         {&pooled.means.probabilities, &pooled.means.coefficients, &pooled.means.background}) {
      *sums /= count;
    }
    pooled.means.intercept /= count;
    return pooled;
  }

 private:
  [[nodiscard]] Tally empty_tally() const {
    return {Vector::Zero(task_.space.size()), Vector::Zero(std::ssize(task_.space.unit_of)),
            Vector::Zero(rounds_.background_components())};
  }

  [[nodiscard]] std::vector<Tally> advance(std::string_view stage, Index length) {
    auto results = task_.map(stage, limits_.chains, [&](Index chain) {
      Rng rng = Rng::stream(key_, streams_ + chain);
      std::pair result{at(states_, chain), empty_tally()};
      for (Index round = 0; round < length; ++round) {
        rounds_.run(draw_window(task_.space, result.first.support, chances_, rng), result.first,
                    rng, result.second);
      }
      return result;
    });
    streams_ += limits_.chains;
    std::vector<Tally> tallies;
    for (Index chain = 0; chain < limits_.chains; ++chain) {
      at(states_, chain) = std::move(at(results, chain).first);
      tallies.push_back(std::move(at(results, chain).second));
    }
    return tallies;
  }

  /// Points the windows at the units that have been in the support, or could be.
  void refocus(const Vector& probabilities) {
    if (std::ssize(task_.space.members) <= whole_window) {
      return;
    }
    scanned_ /= 2;
    rounds_.scan(states_, scanned_);
    double columns = 0;
    for (Index unit = 0; unit < probabilities.size(); ++unit) {
      columns += probabilities(unit) * static_cast<double>(task_.space.columns(unit).size());
    }
    chances_ = window_chances(task_.space, probabilities + scanned_ / 4, columns);
  }

  void warm_up() {
    double best = -infinity;
    for (Index stage = 0, quiet = 0; quiet < quiet_stages && stage < most_warm_up_stages; ++stage) {
      std::vector<Tally> tallies = advance("warm-up", warm_up_rounds);
      const Vector heights = filled_vector(
          limits_.chains, [&](Index chain) { return at(tallies, chain).best_log_density; });
      Index leader = 0;
      const double height = heights.maxCoeff(&leader);
      quiet = height > best + 5 ? 0 : quiet + 1;
      best = std::max(best, height);
      Tally sum = empty_tally();
      for (Index chain = 0; chain < limits_.chains; ++chain) {
        if (stage > 0 && heights(chain) < height - hopeless_lag) {
          at(states_, chain) = at(states_, leader);
        }
        at(tallies, chain).draws.clear();
        pool(std::move(at(tallies, chain)), sum);
      }
      tallies.clear();
      const auto count = static_cast<double>(warm_up_rounds * limits_.chains);
      rounds_.adapt(sum.coefficients / count, sum.intercept / count);
      refocus(sum.probabilities / count);
    }
  }

  void pool(Tally part, Tally& sum) {
    sum.probabilities += part.probabilities;
    sum.coefficients += part.coefficients;
    sum.background += part.background;
    sum.intercept += part.intercept;
    for (Draw& draw : part.draws) {
      if (draws_seen_++ % thinning_ == 0) {
        sum.draws.push_back(std::move(draw));
      }
    }
    if (std::ssize(sum.draws) > most_draws) {
      std::erase_if(sum.draws, [index = 0](const Draw&) mutable { return index++ % 2 == 1; });
      thinning_ *= 2;
    }
  }

  /// The greater of two standard errors: from the spread between the chains, which shows a chain
  /// that is stuck, and from that between all their stages, which is less noisy.
  [[nodiscard]] static Vector errors_of(const Matrix& by_chain, const Vector& squares,
                                        Index stages) {
    const auto chains = static_cast<double>(by_chain.cols());
    const auto length = static_cast<double>(stages);
    return filled_vector(squares.size(), [&](Index unit) {
      const double mean = by_chain.row(unit).sum() / (chains * length);
      const double of_chains = by_chain.row(unit).squaredNorm() / (chains * length * length);
      const double of_stages = squares(unit) / (chains * length);
      return std::sqrt(std::max({(of_chains - mean * mean) / (chains - 1),
                                 (of_stages - mean * mean) / (chains * length - 1), 0.0}));
    });
  }

  const Task& task_;
  Rounds& rounds_;
  ChainLimits limits_;
  std::uint64_t key_;
  Index streams_ = 0;
  std::vector<ChainState> states_;
  Vector scanned_;  ///< By unit: its interest from the scans, in which older ones count less.
  Vector chances_;
  Index draws_seen_ = 0;
  Index thinning_ = 1;
};

}  // namespace infolith::detail::regression
