#pragma once

#include <infolith/detail/regression/search/greedy.hpp>

namespace infolith::detail::regression {

/// What taking one unit out of the support would undo.
struct Removal {
  Index position = 0;
  Chunk directions{};  ///< Its share of a batch.
  double score = 0;    ///< That the unit would get for entering again.
};

/// Removals that are tried together, with the factor's columns had each unit entered last.
struct RemovalBatch {
  std::vector<Removal> removals;
  std::vector<Direction> directions;
  std::vector<Vector> whitened;
};

inline void add_removal(const SupportPath& path, const Matrix& cross, const Scoring& scoring,
                        Index position, Chunk place, RemovalBatch& batch) {
  const Chunk share{std::ssize(batch.directions), place.size};
  BlockTerms terms;
  for (const Index slot : indices_of(place)) {
    // A column of A⁻¹, once the unit's earlier columns are out.
    Vector weights = path.factor.inverse_column(slot);
    for (Index earlier = share.begin; earlier < std::ssize(batch.directions); ++earlier) {
      const Vector& other = at(batch.directions, earlier).weights;
      add_scaled(weights, -other(slot), other);
    }
    terms.log_determinant -= std::log(weights(slot));
    weights /= std::sqrt(weights(slot));
    Vector& whitened = batch.whitened.emplace_back(cross.cols());
    for (Index response = 0; response < cross.cols(); ++response) {
      whitened(response) = dot(cross.col(response), weights);
      terms.quadratic += scoring.precisions(response) * whitened(response) * whitened(response);
    }
    batch.directions.push_back({path.columns, std::move(weights)});
  }
  batch.removals.push_back({position, share, scoring.score(terms, place.size)});
}

/// Calls `visit` with each removal of a unit at `positions`, and with the remainders without it.
inline void try_removals(const Problem& problem, const Scoring& scoring, Chunk positions,
                         const SupportPath& path,
                         const std::function<void(const Removal&, Remainders&)>& visit,
                         Index batch_width = panel_width) {
  const Matrix cross = rows_of(problem.gram.cross, path.columns);
  const std::vector<Chunk> places = problem.space.places(path.units);
  const Chunks batches{positions.size, batch_width};
  Remainders trial;
  for (Index index = 0; index < batches.count(); ++index) {
    RemovalBatch batch;
    for (const Index offset : indices_of(batches[index])) {
      const Index position = positions.begin + offset;
      add_removal(path, cross, scoring, position, at(places, position), batch);
    }
    const std::vector<Vector> columns =
        problem.times(batch.directions, std::vector(batch.directions.size(), path.penalty), {});
    for (const Removal& removal : batch.removals) {
      trial = path.left;
      for (const Index slot : indices_of(removal.directions)) {
        trial.eliminate(problem.space, at(columns, slot), at(batch.whitened, slot), -1);
      }
      visit(removal, trial);
    }
  }
}

/// Makes the best exchange that takes out one of the units at `positions`, if any raises J.
inline bool swap_one(const Problem& problem, const Scoring& scoring, Chunk positions,
                     SupportPath& path) {
  Remainders best_left;
  Index best_position = -1;
  Contender best;
  try_removals(problem, scoring, positions, path, [&](const Removal& removal, Remainders& trial) {
    for (const Contender& contender : best_units(problem, path, trial, scoring, 1, removal.score)) {
      const double gain = contender.score - removal.score;
      if (gain > best.score + 1e-9 * (1 + std::abs(removal.score))) {
        best = {contender.unit, gain};
        best_position = removal.position;
        std::swap(trial, best_left);
      }
    }
  });
  if (best_position < 0) {
    return false;
  }
  path.remove(problem, best_position, std::move(best_left));
  path.add(problem, best.unit);
  return true;
}

/// Exchanges units until no single exchange raises J.
inline void improve_by_swaps(const Problem& problem, const Vector& precisions, SupportPath& path,
                             const Tick& tick) {
  const Scoring scoring = scoring_of(problem, path, precisions);
  const Index first = std::ssize(problem.space.forced);
  const Chunks batches{path.size() - first, panel_width};
  // Every swap raises J, so only rounding could reach this limit.
  const Index most_swaps = 100 + 20 * path.size();
  Index swaps = 0;
  for (Index turn = 0, quiet = 0; quiet < batches.count() && swaps < most_swaps; ++turn) {
    catch_up(problem, {&path}, {});
    const Chunk batch = batches[turn % batches.count()];
    const bool swapped = swap_one(problem, scoring, {first + batch.begin, batch.size}, path);
    swaps += swapped ? 1 : 0;
    quiet = swapped ? 0 : quiet + 1;
    tick(std::min(quiet * panel_width, path.size()));
  }
}

}  // namespace infolith::detail::regression
