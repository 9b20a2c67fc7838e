#pragma once

// The routes that take the entropy of a whole set of latents' outcomes: the sum over a countable
// outcome, and the grid. Over a finite prior they run once. Otherwise they grow independent
// replicates of the set until the bracket is narrow enough.

#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/numeric/sobol.hpp>
#include <infolith/detail/routes/estimation.hpp>
#include <infolith/detail/routes/grid.hpp>
#include <infolith/detail/routes/outcome_table.hpp>
#include <infolith/detail/routes/outer_draws.hpp>
#include <infolith/model/target.hpp>

namespace infolith::detail {

inline constexpr Index plug_in_replicates = 16;

/// Adds up outcome distributions. Like `GridAccumulator`, it turns a chunk of latents into a `Part`
/// on any thread, and takes the parts in order on the calling one.
template <class Channel, class Prior>
class OutcomeAccumulator {
 public:
  static constexpr Route route = Route::outcome_sum;
  using Part = std::optional<OutcomeTable>;

  OutcomeAccumulator(const Channel& channel, const Prior& prior)
      : channel_(channel), prior_(prior), tables_(plug_in_replicates) {}

  /// A custom likelihood runs once for each outcome that it lists. A family's number of outcomes
  /// varies, so this is the mean so far.
  [[nodiscard]] Cost point_cost() const {
    double outcomes = 1;
    if constexpr (ListedChannel<Channel>) {
      outcomes = static_cast<double>(listed_outcome_count(channel_));
    } else if (const OutcomeTable& table = tables_.front(); table.weight > 0) {
      outcomes = static_cast<double>(table.terms) / table.weight;
    }
    return prediction_cost<Channel>(1) + density_cost<Channel>(outcomes);
  }

  [[nodiscard]] Part part(const std::vector<typename Channel::Latent>& latents) const {
    const auto predictions = predict_all(channel_, latents);
    OutcomeTable table;
    OutcomeMasses masses;
    for (Index k = 0; k < std::ssize(latents); ++k) {
      if (!outcome_masses(channel_, at(predictions, k), masses)) {
        return std::nullopt;
      }
      if constexpr (TargetPrior<Prior>) {
        table.add(masses, 1, static_cast<Index>(prior_.target(at(latents, k))));
      } else {
        table.add(masses);
      }
    }
    return table;
  }

  [[nodiscard]] bool add(const std::vector<Part>& parts) {
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (!parts[k]) {
        return false;
      }
      tables_[k % tables_.size()].add(*parts[k]);
    }
    return true;
  }

  [[nodiscard]] std::optional<ReplicateBracket> information(double points,
                                                            Estimation& /*all*/) const {
    return table_information(tables_, points, TargetPrior<Prior>);
  }

 private:
  const Channel& channel_;
  const Prior& prior_;
  std::vector<OutcomeTable> tables_;
};

/// Predictions as columns in the noise's units, measured from `origin`.
template <class Channel>
[[nodiscard]] PointColumns<double> grid_points(
    const Channel& channel, const std::vector<typename Channel::Prediction>& predictions,
    const Eigen::VectorXd& origin) {
  PointColumns<double> points = centred_columns(channel.function(), predictions, origin);
  channel.family().whiten_columns(points);
  return points;
}

/// A grid for predictions of `length` outputs, if that many and the noise suit one.
template <class Channel>
[[nodiscard]] std::optional<Grid> make_grid(const Channel& channel, Index length, Index replicates,
                                            double tolerance) {
  if (length < 1 || length > 2) {
    return std::nullopt;
  }
  auto noise = grid_noise(channel.family(), tolerance / static_cast<double>(length));
  return noise ? std::optional<Grid>(std::in_place, std::move(*noise), length, replicates)
               : std::nullopt;
}

[[nodiscard]] inline std::optional<ReplicateBracket> grid_information(const Grid& grid,
                                                                      double points,
                                                                      Estimation& estimation) {
  if (!estimation.affords({0, grid.work()})) {
    return std::nullopt;
  }
  estimation.spend({0, grid.work()});
  return grid.information(points, estimation.options().executor);
}

/// Bins predictions.
template <class Channel>
class GridAccumulator {
 public:
  static constexpr Route route = Route::grid;
  using Part = PointColumns<double>;

  GridAccumulator(const Channel& channel, Grid grid, Eigen::VectorXd origin)
      : channel_(channel), grid_(std::move(grid)), origin_(std::move(origin)) {}

  [[nodiscard]] static Cost point_cost() { return {1, 0}; }

  [[nodiscard]] Part part(const std::vector<typename Channel::Latent>& latents) const {
    return grid_points(channel_, predict_all(channel_, latents), origin_);
  }

  [[nodiscard]] bool add(const std::vector<Part>& parts) {
    Part corners(origin_.size(), 2 * std::ssize(parts));
    for (Index k = 0; k < std::ssize(parts); ++k) {
      for (Index axis = 0; axis < corners.rows(); ++axis) {
        corners(axis, 2 * k) = at(parts, k).row(axis).minCoeff();
        corners(axis, 2 * k + 1) = at(parts, k).row(axis).maxCoeff();
      }
    }
    if (!grid_.cover(corners)) {
      return false;
    }
    for (Index k = 0; k < std::ssize(parts); ++k) {
      grid_.add(k % plug_in_replicates, at(parts, k));
    }
    return true;
  }

  [[nodiscard]] std::optional<ReplicateBracket> information(double points, Estimation& all) const {
    return grid_information(grid_, points, all);
  }

 private:
  const Channel& channel_;
  Grid grid_;
  Eigen::VectorXd origin_;
};

/// Adds the latents numbered `range` to every replicate; false if the accumulator gives up.
template <class Accumulator, class Prior>
[[nodiscard]] bool extend_replicates(Accumulator& accumulator, const Prior& prior, Chunk range,
                                     std::optional<std::uint64_t> scramble,
                                     Estimation& estimation) {
  constexpr Index chunk_length = 1024;
  const MutualInformationOptions& options = estimation.options();
  const Chunks batches{range.size, 16 * chunk_length};  // bounds the parts held at once
  for (Index batch = 0; batch < batches.count(); ++batch) {
    const Chunks chunks{batches[batch].size, chunk_length};
    const std::uint64_t key = estimation.next_key();
    const auto work = [&](Index item) {
      Rng rng = Rng::stream(key, item);
      Chunk chunk = chunks[item / plug_in_replicates];
      chunk.begin += range.begin + batches[batch].begin;
      const auto own_scramble =
          scramble ? std::optional(Rng::stream(*scramble, item % plug_in_replicates)()) : scramble;
      return accumulator.part(draw_latents(prior, chunk, own_scramble, rng));
    };
    const auto parts = options.executor.map(chunks.count() * plug_in_replicates, work,
                                            options.progress, to_string(Accumulator::route));
    const bool added = accumulator.add(parts);
    estimation.spend(static_cast<double>(chunks.total * plug_in_replicates) *
                     accumulator.point_cost());
    if (!added) {
      return false;
    }
  }
  return true;
}

/// Grows the replicates until the estimate converges or the budget ends. False if the accumulator
/// gives up first, so that another route should try.
template <class Accumulator, class Prior>
bool grow_replicates(Accumulator accumulator, const Prior& prior, Estimation& estimation) {
  constexpr double replicates = plug_in_replicates;
  constexpr Index longest = Index{1} << 31;  // of a Sobol sequence
  const bool sobol = estimation.options().sobol && takes_sobol(prior);
  const auto scramble = sobol ? std::optional(estimation.next_key()) : std::nullopt;
  estimation.note_route(Accumulator::route);

  Index goal = 16;
  while (goal < (1 << 14) && unseen_gain(estimation.z(), replicates * static_cast<double>(goal)) >
                                 0.6 * estimation.tolerance()) {
    goal *= 2;
  }
  for (Index size = 0; !estimation.converged();) {
    while (goal > size && !estimation.affords(replicates * static_cast<double>(goal - size) *
                                              accumulator.point_cost())) {
      goal = size + (goal - size) / 2;
    }
    if (goal <= size + size / 8) {
      return true;
    }
    if (!extend_replicates(accumulator, prior, {size, goal - size}, scramble, estimation)) {
      return false;
    }
    size = goal;
    const double points = replicates * static_cast<double>(size);
    const std::optional<ReplicateBracket> terms = accumulator.information(points, estimation);
    if (!terms) {
      return false;
    }
    const Information estimate =
        estimation.bracket(mean_of(terms->lower), mean_of(terms->upper), replicates - 1, points);
    estimation.offer(estimate, Accumulator::route, sobol);
    goal = std::min(longest, size * (reach_of(estimate) > 3 * estimation.tolerance() ? 4 : 2));
  }
  return true;
}

/// The grid over a sampled prior. False if it does not suit the model.
template <class Channel, class Prior>
bool sampled_grid(const Channel& channel, const Prior& prior, Estimation& estimation) {
  if (!estimation.affords({1, 0})) {
    estimation.note_route(Route::grid);
    return true;
  }
  estimation.spend({1, 0});
  const auto predict_one = [&, key = estimation.next_key()](Index) {
    Rng rng{key};
    return Eigen::VectorXd(as_column(channel.predict(prior.sample(rng))));
  };
  Eigen::VectorXd origin = estimation.options().executor.map(1, predict_one).front();
  std::optional<Grid> grid =
      make_grid(channel, origin.size(), plug_in_replicates, estimation.tolerance());
  return grid && grow_replicates(GridAccumulator(channel, std::move(*grid), std::move(origin)),
                                 prior, estimation);
}

/// The grid over a finite prior, whose only error is that of its cells.
template <class Channel>
void finite_grid(const Channel& channel, const FiniteSupport<Channel>& support,
                 Estimation& estimation) {
  const Eigen::VectorXd origin = as_column(support.predictions.front());
  std::optional<Grid> grid = make_grid(channel, origin.size(), 1, estimation.tolerance());
  if (!grid) {
    return;
  }
  const PointColumns<double> points = grid_points(channel, support.predictions, origin);
  if (!grid->cover(points)) {
    return;
  }
  estimation.note_route(Route::grid);
  grid->add(0, points, support.weights);
  if (const auto terms = grid_information(*grid, 1, estimation)) {
    const double lower = terms->lower[0];
    const double upper = terms->upper[0];
    estimation.offer({(lower + upper) / 2, 0, lower, upper}, Route::grid);
  }
}

/// The exact sum over a finite prior and a countable outcome. `labels` is empty without a target.
template <class Channel>
void finite_outcome_sum(const Channel& channel, const FiniteSupport<Channel>& support,
                        const std::vector<Index>& labels, Estimation& estimation) {
  constexpr double rounding = 1e-11;
  double most_terms = 0;
  for (const auto& prediction : support.predictions) {
    const Index limit = outcome_limit(channel, prediction);
    if (limit > most_outcomes) {
      return;
    }
    most_terms += static_cast<double>(limit);
  }
  estimation.note_route(Route::outcome_sum);
  if (!estimation.affords(density_cost<Channel>(most_terms))) {
    return;
  }
  const Index points = support.weights.size();
  const Chunks chunks{points, std::max<Index>(256, points / 64)};
  const auto sum_chunk = [&](Index chunk) {
    OutcomeTable part;
    OutcomeMasses masses;
    for (Index j = chunks[chunk].begin; j < chunks[chunk].begin + chunks[chunk].size; ++j) {
      std::ignore = outcome_masses(channel, at(support.predictions, j), masses);
      part.add(masses, support.weights[j], labels.empty() ? 0 : at(labels, j));
    }
    return part;
  };
  const MutualInformationOptions& options = estimation.options();
  std::vector<OutcomeTable> table(1);
  for (const OutcomeTable& part : options.executor.map(chunks.count(), sum_chunk, options.progress,
                                                       to_string(Route::outcome_sum))) {
    table.front().add(part);
  }
  estimation.spend(density_cost<Channel>(static_cast<double>(table.front().terms)));
  const double value = table_information(table, 1, !labels.empty()).lower[0];
  estimation.offer({value, 0, value - rounding, value + rounding, true}, Route::outcome_sum);
}

}  // namespace infolith::detail
