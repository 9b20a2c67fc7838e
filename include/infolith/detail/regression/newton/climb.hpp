#pragma once

// The greedy search for any outcome. At a mode the log likelihood is nearly that of a weighted
// least-squares problem, whose gains rank the columns; the best are then refitted.

#include <infolith/detail/regression/newton/mode.hpp>

namespace infolith::detail::regression {

/// A greedy path of modes.
struct ModePath {
  RowMode mode;
  double dispersion = 1;
  Indices candidates{};    ///< Units, from the last pass over X.
  Index screened_at = -1;  ///< The size at that pass.
  Index steps = 0;
  bool has_ended = false;
};

/// A pass over X keeps about so many columns for the next few steps to choose among.
inline constexpr Index candidate_columns = 24;

/// How many units enter between two refits. It grows with the support, whose refits cost more while
/// each unit changes less.
[[nodiscard]] inline Index stride_at(Index columns) { return columns < 24 ? 1 : columns / 8; }

/// Twice what one coefficient gains, from the `pull` on it and its `pivot`, within its bounds.
[[nodiscard]] inline double bounded_gain(const OutcomeTask& job, Index column, double pull,
                                         double pivot) {
  const double value = std::clamp(pull / pivot, job.bounds.lower(column), job.bounds.upper(column));
  return value * (2 * pull - pivot * value);
}

/// Chooses a path's candidates from `pulls`, the gradient of its log likelihood for every column.
inline void choose_candidates(const OutcomeTask& job, Vector pulls, ModePath& path) {
  const Problem& problem = job.task.problem;
  const RowMode& mode = path.mode;
  for (Index slot = 0; problem.shape != nullptr && slot < std::ssize(mode.columns); ++slot) {
    for (SparseMatrix::InnerIterator entry(*problem.shape, at(mode.columns, slot)); entry;
         ++entry) {
      pulls(entry.row()) -= mode.penalty * entry.value() * mode.coefficients(job.shared() + slot);
    }
  }
  const double curvature = mode.slope.curvatures.sum() / problem.gram.weight;
  const Index wanted = candidate_columns + 2 * stride_at(std::ssize(mode.columns));
  const Index units = std::max<Index>(problem.space.size(), 1);
  const Index count = std::max<Index>(wanted * units / (std::ssize(problem.space.members) + 1), 6);
  Leaders leaders{units <= 2 * count ? units : count, -infinity};
  std::vector<bool> taken(to_size(problem.space.size()), false);
  for (const Index unit : mode.units) {
    at(taken, unit) = true;
  }
  for (Index unit = 0; unit < problem.space.size(); ++unit) {
    double score = 0;
    for (const Index column : problem.space.columns(unit)) {
      const double pivot =
          curvature * problem.gram.diagonal(column) + problem.ridge(mode.penalty, column);
      score += bounded_gain(job, column, pulls(column), pivot) / path.dispersion - 1;
    }
    if (!at(taken, unit)) {
      leaders.offer({unit, score});
    }
  }
  path.candidates = mapped(leaders.list(), [](const Contender& leader) { return leader.unit; });
  path.screened_at = mode.size();
}

/// Gives each path fresh candidates, in one pass over X.
inline void screen(ModeFinder& finder, const std::vector<ModePath*>& paths) {
  const OutcomeTask& job = finder.job();
  Matrix gradients(std::ssize(job.rows.rows), std::ssize(paths));
  for (Index index = 0; index < gradients.cols(); ++index) {
    gradients.col(index) = at(paths, index)->mode.slope.gradient;
    if (job.task.options.intercept) {
      gradients.col(index).array() -= gradients.col(index).mean();
    }
  }
  std::vector<Vector> pulls = job.rows.pass(std::move(gradients));
  Indices needed;
  for (Index index = 0; index < std::ssize(paths); ++index) {
    ModePath& path = *at(paths, index);
    choose_candidates(job, std::move(at(pulls, index)), path);
    needed.insert(needed.end(), path.candidates.begin(), path.candidates.end());
    needed.insert(needed.end(), path.mode.units.begin(), path.mode.units.end());
  }
  finder.keep_only(job.task.space.columns_of(needed));
}

/// The weighted least-squares problem at a path's mode, on its support and its candidates.
class LocalProblem {
 public:
  LocalProblem(ModeFinder& finder, const ModePath& path)
      : job_(finder.job()), path_(path), units_(path.mode.units) {
    units_.insert(units_.end(), path.candidates.begin(), path.candidates.end());
    columns_ = job_.task.space.columns_of(units_);
    places_ = job_.task.space.places(units_);
    const RowMode& mode = path.mode;
    const ColumnList list = finder.read(columns_);
    const Index width = std::ssize(list);
    const Matrix prior = prior_of(job_, columns_, mode.penalty);
    start_.setZero(width);
    start_.head(mode.coefficients.size()) = mode.coefficients;
    Matrix system = Matrix::Zero(width + 1, width + 1);
    system.topLeftCorner(width, width) = prior + mode.slope.information(list);
    for (Index slot = 0; slot < width; ++slot) {
      system(slot, width) = system(width, slot) =
          dot(Vector::Map(at(list, slot), mode.predictors.size()), mode.slope.gradient) -
          dot(prior.col(slot), start_);
    }
    system_.emplace(system);
    const Bounds room = room_of(job_, mode);
    for (Index slot = 0; slot < mode.coefficients.size(); ++slot) {
      if (room.lower(slot) < 0 && room.upper(slot) > 0) {
        free_up({slot, 1});
      }
    }
  }

  /// The `count` best candidates, by their position here. Their scores are those of `Scoring`.
  [[nodiscard]] std::vector<Contender> best(Index count) const {
    const Scoring scoring{Vector::Ones(1),
                          std::log(path_.mode.penalty) + job_.task.problem.log_typical_shape};
    Leaders leaders{count, -infinity};
    for (Index position = path_.mode.size(); position < std::ssize(units_); ++position) {
      if (std::find(entered_.begin(), entered_.end(), position) != entered_.end()) {
        continue;
      }
      const Chunk place = place_of(position);
      BlockTerms terms = system_->terms(place);
      if (job_.is_bounded) {
        double gain = 0;
        for (const Index slot : indices_of(place)) {
          gain += bounded_gain(job_, at(columns_, slot - job_.shared()), system_->solution(slot),
                               system_->column_terms(slot).second);
        }
        terms.quadratic = std::min(terms.quadratic, gain);
      }
      terms.quadratic /= path_.dispersion;
      if (!job_.is_bounded || terms.quadratic > 1e-9) {
        leaders.offer(scoring.contender(position, terms, place.size));
      }
    }
    return leaders.list();
  }

  void enter(Index position) {
    entered_.push_back(position);
    free_up(place_of(position));
  }

  /// The support with the units that have entered, and Newton's first step on it.
  [[nodiscard]] Mode guess() const {
    Mode mode{path_.mode.units, columns_, start_};
    for (const Index position : entered_) {
      mode.units.push_back(at(units_, position));
    }
    for (const Index slot : free_) {
      mode.coefficients(slot) += system_->solution(slot);
    }
    return mode;
  }

 private:
  [[nodiscard]] Chunk place_of(Index position) const {
    return {job_.shared() + at(places_, position).begin, at(places_, position).size};
  }

  void free_up(Chunk place) {
    system_->flip(place);
    for (const Index slot : indices_of(place)) {
      free_.push_back(slot);
    }
  }

  const OutcomeTask& job_;
  const ModePath& path_;
  Indices units_;
  Indices columns_;
  std::vector<Chunk> places_;
  Vector start_;
  std::optional<SweptMatrix> system_;
  Indices free_;
  Indices entered_;
};

/// The log posterior density that every other coefficient is 0, up to a constant: J of the linear
/// model, by Laplace's approximation, with the same allowance for a group's size as in `Scoring`.
[[nodiscard]] inline double objective_of(const OutcomeTask& job, const Mode& mode,
                                         double dispersion) {
  const Cholesky factor(prior_of(job, mode.columns, mode.penalty) + mode.information);
  const double pivot = std::log(mode.penalty) + job.task.problem.log_typical_shape;
  return mode.peak / dispersion +
         (static_cast<double>(mode.columns.size()) * pivot - factor.log_determinant()) / 2;
}

/// A mode's units, without the free ones whose coefficients have all been pushed to a bound of 0.
[[nodiscard]] inline Indices units_in_use(const OutcomeTask& job, const Mode& mode) {
  const std::vector<Chunk> places = job.task.space.places(mode.units);
  Indices used;
  for (Index position = 0; position < mode.size(); ++position) {
    const Chunk place = at(places, position);
    if (position < std::ssize(job.task.space.forced) ||
        !mode.coefficients.segment(job.shared() + place.begin, place.size).isZero(0)) {
      used.push_back(at(mode.units, position));
    }
  }
  return used;
}

/// Adds up to `most` units to a path. Of up to `rivals` single units whose scores are close, it
/// refits each and keeps the best.
inline void step_up(ModeFinder& finder, ModePath& path, Index most, Index rivals) {
  const OutcomeTask& job = finder.job();
  const LocalProblem local{finder, path};
  const Index stride = std::min(most, stride_at(std::ssize(path.mode.columns)));
  const std::vector<Contender> contenders = local.best(stride == 1 ? rivals : 1);
  std::optional<RowMode> best;
  for (const Contender& contender : contenders) {
    if (contender.score < contenders.front().score - 1 - contenders.front().quadratic / 5) {
      break;
    }
    LocalProblem trial = local;
    trial.enter(contender.unit);
    for (Index added = 1; added < stride; ++added) {
      for (const Contender& next : trial.best(1)) {
        trial.enter(next.unit);
      }
    }
    const Mode guess = trial.guess();
    RowMode mode = finder.find(guess.units, guess, path.mode.penalty, rough);
    if (!best || beats(objective_of(job, mode, path.dispersion),
                       objective_of(job, *best, path.dispersion))) {
      best = std::move(mode);
    }
  }
  if (!best) {
    path.has_ended = path.screened_at == path.mode.size();
    path.screened_at = -1;
    return;
  }
  std::erase_if(path.candidates, [&](Index unit) {
    return std::find(best->units.begin(), best->units.end(), unit) != best->units.end();
  });
  if (best->log_likelihood > path.mode.log_likelihood / 2) {
    path.screened_at = -1;  // a step that explains so much uncovers other candidates
  }
  const Indices used = job.is_bounded ? units_in_use(job, *best) : best->units;
  if (used == best->units) {
    path.mode = std::move(*best);
  } else {
    path.mode = finder.find(used, *best, best->penalty, rough);
    path.screened_at = -1;
  }
  // Under bounds a step may push others out, and rounding could make that go round for ever.
  path.has_ended = ++path.steps > 20 + 4 * path.mode.size();
}

/// Grows the paths to `size` units, or until none can enter. They advance in step, so that they
/// share the passes over X. `visit` is told of each path's every step.
inline void climb(ModeFinder& finder, std::vector<ModePath*> paths, Index size, Index rivals,
                  const std::function<void(ModePath&)>& visit) {
  const auto is_done = [&](const ModePath* path) {
    return path->has_ended || path->mode.size() >= size;
  };
  const auto is_stale = [](const ModePath* path) {
    return path->screened_at < 0 || path->mode.size() >= path->screened_at + 3;
  };
  for (std::erase_if(paths, is_done); !paths.empty(); std::erase_if(paths, is_done)) {
    if (std::any_of(paths.begin(), paths.end(), is_stale)) {
      screen(finder, paths);
    }
    for (ModePath* path : paths) {
      step_up(finder, *path, size - path->mode.size(), rivals);
      visit(*path);
    }
  }
}

[[nodiscard]] inline ModePath path_from_forced(ModeFinder& finder, double strength,
                                               double dispersion) {
  return {finder.find(finder.job().task.space.forced, {}, strength * dispersion, rough),
          dispersion};
}

/// Exchanges one unit for a candidate while that raises the objective.
inline void swap_units(ModeFinder& finder, ModePath& path, const Tick& tick) {
  const OutcomeTask& job = finder.job();
  const Index first = std::ssize(job.task.space.forced);
  const Index size = path.mode.size();
  for (Index quiet = 0, turn = 0; quiet < size - first && turn < 10 * size; ++turn, tick(quiet)) {
    Indices units = path.mode.units;
    units.erase(units.begin() + first + turn % (size - first));
    ModePath trial{finder.find(std::move(units), path.mode, path.mode.penalty, rough),
                   path.dispersion};
    screen(finder, {&trial});
    step_up(finder, trial, 1, 2);
    const bool improves = trial.mode.size() == size &&
                          objective_of(job, trial.mode, path.dispersion) >
                              objective_of(job, path.mode, path.dispersion) + 10 * rough &&
                          !std::is_permutation(trial.mode.units.begin(), trial.mode.units.end(),
                                               path.mode.units.begin());
    quiet = improves ? 0 : quiet + 1;
    if (improves) {
      path = std::move(trial);
    }
  }
}

}  // namespace infolith::detail::regression
