#pragma once

// A belief's densities: at its particles, where a fault of the model is an error, and at points
// that were only proposed, where it rules the point out.

#include <exception>
#include <span>
#include <stdexcept>

#include <infolith/detail/belief/update.hpp>
#include <infolith/detail/numeric/filled.hpp>
#include <infolith/detail/problem/calls.hpp>

namespace infolith::detail {

inline constexpr Checks belief_update{"ParticleBelief::update"};

/// The log likelihood of all the observations at a run of latents.
[[nodiscard]] inline Eigen::ArrayXd log_likelihoods(ObservationSpan all, const Stored& latents,
                                                    Chunk run) {
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(run.size);
  for (const auto& seen : all) {
    sums += log_densities(*seen->channel, *seen->outcome, 0, *seen->channel->predict(latents, run));
  }
  return sums;
}

/// The columns that `work(run)` gives for all `chunks`, side by side.
[[nodiscard]] inline Columns map_particles(Chunks chunks, const BeliefOptions& options,
                                           std::string_view stage,
                                           const std::function<Columns(Chunk)>& work) {
  const auto parts = options.executor.map(
      chunks.count(), [&](Index chunk) { return work(chunks[chunk]); }, options.progress, stage);
  Columns all(parts.front().rows(), chunks.total);
  double* end = all.data();
  for (const Columns& part : parts) {
    end = std::copy_n(part.data(), part.size(), end);
  }
  return all;
}

/// A prior's log density at coordinates that it may never have been meant for.
struct ProbedDensity {
  const Source& prior;
  const Store& shape;

  /// -infinity where it fails.
  [[nodiscard]] std::vector<double> at_columns(const Columns& coordinates) const {
    std::vector<double> logs(to_size(coordinates.cols()), -infinity);
    for (Index k = 0; k < coordinates.cols(); ++k) {
      try {
        const Columns one = columns_at(coordinates, {&k, 1});
        at(logs, k) = within_support(belief_update, prior, shape, one).log_priors[0];
      } catch (const std::exception&) {
        continue;
      }
    }
    return logs;
  }
};

/// The prior times the likelihood of the `earlier` observations, and that of the `newest`, which
/// tempering brings in by degrees.
class TemperedDensity {
 public:
  /// The rows of what `at_proposals` gives.
  enum Row : Index { earlier_row, newest_row, refused_row, rows };

  /// `particles` are the belief's own.
  TemperedDensity(const Source& given, ObservationSpan before, ObservationSpan last,
                  Stored particles)
      : prior(given), earlier(before), newest(last), particles_(std::move(particles)) {}

  /// A column for each column of coordinates: the two log densities, and 1 if the model refused it.
  [[nodiscard]] Columns at_proposals(const Columns& points) const {
    Columns found(Index{rows}, points.cols());
    for (Index k = 0; k < points.cols(); ++k) {
      found(earlier_row, k) = found(newest_row, k) = -infinity;
      found(refused_row, k) = 0;
    }
    std::ignore = fill_or_refuse(points, {0, points.cols()}, found);
    return found;
  }

  /// Latents of the belief's type, at coordinates that it can hold.
  [[nodiscard]] Stored latents_at(const Columns& points) const {
    Indices kept;
    Stored latents = particles_->with_coordinates(points, kept);
    belief_update.that(std::ssize(kept) == points.cols(), "every particle must be finite");
    return latents;
  }

  const Source& prior;
  ObservationSpan earlier;
  ObservationSpan newest;

 private:
  void fill(const Columns& points, Chunk run, Columns& found) const {
    const auto supported = [&](const Columns& some) {
      return within_support(belief_update, prior, *particles_, some);
    };
    const Supported inside = run.size == points.cols()
                                 ? supported(points)
                                 : supported(columns_at(points, indices_of(run)));
    const Chunk all{0, inside.latents->size()};
    const Eigen::ArrayXd before = log_likelihoods(earlier, inside.latents, all);
    const Eigen::ArrayXd last = log_likelihoods(newest, inside.latents, all);
    for (Index k = 0; k < all.size; ++k) {
      const Index column = at(inside.columns, k);
      found(earlier_row, run.begin + column) = inside.log_priors[column] + before[k];
      found(newest_row, run.begin + column) = last[k];
    }
  }

  /// Halves a run that fails until it has the points at fault. Returns whether there were any.
  [[nodiscard]] bool fill_or_refuse(const Columns& points, Chunk run, Columns& found) const {
    try {
      fill(points, run, found);
      return false;
    } catch (const std::exception& fault) {
      if (run.size == 1 && (is_range_fault(fault) || is_remote(fault, &points(0, run.begin)))) {
        found(refused_row, run.begin) = 1;
        return true;
      }
      if (run.size <= 1) {
        throw;
      }
      const Index half = run.size / 2;
      const bool first = fill_or_refuse(points, {run.begin, half}, found);
      if (!fill_or_refuse(points, {run.begin + half, run.size - half}, found) && !first) {
        throw;  // it did not recur, so no point is to blame
      }
      return true;
    }
  }

  /// Whether a fault, such as a solver's failure, arose beyond the range of all the particles.
  [[nodiscard]] bool is_remote(const std::exception& fault, const double* point) const {
    if (is_any_of<Cancelled, std::bad_alloc>(fault)) {
      return false;
    }
    const Columns all = particles_->coordinates(belief_update);
    for (Index row = 0; row < all.rows(); ++row) {
      if (point[row] < all.row(row).minCoeff() || point[row] > all.row(row).maxCoeff()) {
        return true;
      }
    }
    return false;
  }

  Stored particles_;
};

/// At latents that were only proposed, where a fault of the model rules one out, as in a move.
/// `sound` are some at which the model must work.
[[nodiscard]] inline Eigen::ArrayXd proposed_log_likelihoods(const Source& source,
                                                             ObservationSpan seen,
                                                             const Stored& proposed,
                                                             const Stored& sound) {
  try {
    return log_likelihoods(seen, proposed, {0, proposed->size()});
  } catch (const std::exception&) {
    const Columns found =
        TemperedDensity(source, {}, seen, sound).at_proposals(proposed->coordinates(belief_update));
    return filled_vector(found.cols(),
                         [&](Index k) { return found(TemperedDensity::newest_row, k); });
  }
}

}  // namespace infolith::detail
