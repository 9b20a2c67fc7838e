#pragma once

#include <infolith/detail/regression/tuning/doubts.hpp>
#include <infolith/detail/regression/tuning/validation.hpp>

namespace infolith::detail::regression {

/// About how many nats of held-out log likelihood the error `score` lies behind `lowest`.
[[nodiscard]] inline double nats_behind(const Task& task, double score, double lowest) {
  if (task.nats_per_error) {
    return *task.nats_per_error * (score - lowest);
  }
  const Gram& gram = task.problem.gram;
  return static_cast<double>(gram.rows * gram.total.size()) / 2 *
         std::log((std::max(score, 0.0) + score_rounding) / (lowest + score_rounding));
}

/// Held-out errors that differ by so many nats are about as good: one row can move them so far.
inline constexpr double validation_noise = 6;

/// What a unit must gain in held-out log likelihood, where the errors are deviances. Without this
/// charge a yes-or-no outcome takes many times the columns, and predicts no better.
inline constexpr double nats_per_unit = 0.1;

/// Whether a curve's best size is near its end, and it falls fast enough to rival `lowest` soon.
[[nodiscard]] inline bool is_promising(const Task& task, const Curve& curve, SizeRange range,
                                       double lowest) {
  const Index span = range.most - range.least;
  if (4 * (curve.best - range.least) <= 3 * span) {
    return false;
  }
  const double score = curve.scores(curve.best);
  const double fall = curve.scores(range.least + span / 2) - score;
  const double hope = score - 2 * fall;
  if (task.nats_per_error && task.data.fold_count > 0) {
    return nats_behind(task, hope, lowest) < -nats_per_unit * static_cast<double>(span);
  }
  return task.data.fold_count > 0 ? nats_behind(task, hope, 0.99 * lowest) <= validation_noise
                                  : hope <= lowest;
}

/// Among many like effects the error hardly falls before nearly all are in. So while the `best`
/// curve trails a fit on all columns, another goes on unless its prior is clearly too strong. A
/// deviance cannot be compared with that fit's mean square, and counts as trailing.
[[nodiscard]] inline bool may_reach_full_fit(const Task& task, const Doubts& doubts,
                                             const Curve& curve, const Curve& best) {
  constexpr double clearly = 1.5;
  const double lowest = best.scores(best.best);
  return doubts.full_error && (task.nats_per_error || lowest > *doubts.full_error) &&
         (curve.penalty <= best.penalty || curve.scores(curve.best) < clearly * lowest);
}

struct Tuned {
  Index size = 0;
  double penalty = 0;
  std::vector<Curve> curves;
  std::optional<Vector> errors;  ///< Held-out mean squares of the choice, by standardised response.
  bool at_limit = false;
};

/// The curve that is lowest at `size`.
[[nodiscard]] inline Index best_curve_at(const std::vector<Curve>& curves, Index size) {
  Index best = 0;
  double lowest = infinity;
  for (Index index = 0; index < std::ssize(curves); ++index) {
    const Vector& scores = at(curves, index).scores;
    if (size < scores.size() && scores(size) < lowest - score_rounding) {
      lowest = scores(size);
      best = index;
    }
  }
  return best;
}

/// An error below this share of y's variance is rounding.
inline constexpr double exact_fit = 1e-9;

/// A fifth of a standard error is a tie. It goes to the strongest prior that spreads the fit over
/// more columns, or `all`, since that choice depends less on the rows at hand.
[[nodiscard]] inline Index steadiest_curve(const std::vector<Curve>& curves, Index best,
                                           Index all) {
  const Curve& leader = at(curves, best);
  const double allowed = leader.scores(leader.best) + leader.standard_errors(leader.best) / 5;
  for (Index index = std::ssize(curves) - 1; index > best; --index) {
    const Curve& curve = at(curves, index);
    if ((curve.best > leader.best || curve.best == all) && curve.scores(curve.best) < allowed) {
      return index;
    }
  }
  return best;
}

/// The `best` size jumps between distant sizes that do about as well. So where it is far from their
/// mean, the best size within a fifth of that mean is taken. Far larger sizes count less, the less
/// the evidence suggests many effects.
[[nodiscard]] inline Index steady_size(const Task& task, const std::vector<Curve>& curves,
                                       SizeRange range, Index best, const Doubts& doubts) {
  const Vector envelope = filled_vector(range.most - range.least + 1, [&](Index added) {
    const Index size = range.least + added;
    return at(curves, best_curve_at(curves, size)).scores(size);
  });
  const auto far_above = [](double size, double other) { return size > 1.5 * other + 5; };
  const auto own = static_cast<double>(best - range.least);
  const double lowest = envelope.minCoeff();
  double total = 0;
  double mean = 0;
  for (Index added = 0; added < envelope.size(); ++added) {
    const auto size = static_cast<double>(added);
    const double lag = nats_behind(task, envelope(added), lowest) / validation_noise;
    const double doubt = far_above(size, own) ? std::max(many_effects - doubts.excess, 0.0) : 0;
    const double weight = std::exp(-lag * lag - 2 * doubt);
    total += weight;
    mean += weight * size;
  }
  mean /= total;
  if (lowest < exact_fit || !(far_above(mean, own) || far_above(own, mean))) {
    return best;
  }
  const Index last = std::min(static_cast<Index>(1.2 * mean), envelope.size() - 1);
  return range.least +
         first_near_lowest(envelope.head(last + 1), static_cast<Index>(mean / 1.2), score_rounding);
}

/// The size of least held-out deviance, with `nats_per_unit` charged for each.
[[nodiscard]] inline Index thrifty_size(const Task& task, const std::vector<Curve>& curves,
                                        SizeRange range) {
  const Vector charged = filled_vector(range.most + 1, [&](Index size) {
    const double score = at(curves, best_curve_at(curves, size)).scores(size);
    return nats_behind(task, std::max(score, exact_fit), 0) +
           nats_per_unit * static_cast<double>(size);
  });
  return first_near_lowest(charged, range.least, score_rounding);
}

/// The least size within one standard error of the best, under the penalty that is best there.
inline void step_back_one_standard_error(const std::vector<Curve>& curves, Index least,
                                         Index& chosen, Index& size) {
  const double allowed = at(curves, chosen).scores(size) + at(curves, chosen).standard_errors(size);
  for (Index smaller = size - 1; smaller >= least; --smaller) {
    double lowest = allowed;
    for (Index index = 0; index < std::ssize(curves); ++index) {
      const Vector& scores = at(curves, index).scores;
      if (smaller < scores.size() && scores(smaller) < lowest) {
        lowest = scores(smaller);
        chosen = index;
        size = smaller;
      }
    }
  }
}

/// Where the evidence sees only noise, the held-out error must show this many nats of gain. A
/// column that is lucky in every fold easily gives five. Less will do, the more the columns
/// together explain, and none once noise would explain so much in one run of fifty.
[[nodiscard]] inline double lead_over_noise(double excess) {
  return std::clamp(16 * (2.1 - excess), 0.0, 8.0);
}

/// A curve for each penalty, over a range of sizes.
using CurveMaker = std::function<std::vector<Curve>(const std::vector<double>&, SizeRange)>;

/// Chooses the size and one of `penalties`. The range of sizes starts at `first_span`, and doubles
/// for the penalties that could profit, until none could.
[[nodiscard]] inline Tuned tune(const Task& task, const std::vector<double>& penalties,
                                SizeRange limits, Index first_span, const Doubts& doubts,
                                const CurveMaker& curves_for) {
  Tuned tuned;
  tuned.curves.resize(penalties.size());
  SizeRange range{limits.least, std::min(limits.most, limits.least + first_span)};
  for (Indices open = indices_of({0, std::ssize(penalties)}); !open.empty();) {
    const auto tried = mapped(open, [&](Index index) { return at(penalties, index); });
    std::vector<Curve> curves = curves_for(tried, range);
    for (Index index = 0; index < std::ssize(open); ++index) {
      at(tuned.curves, at(open, index)) = std::move(at(curves, index));
    }
    const Curve& best = at(tuned.curves, best_curve(tuned.curves));
    std::erase_if(open, [&](Index index) {
      const Curve& curve = at(tuned.curves, index);
      return !is_promising(task, curve, range, best.scores(best.best)) &&
             !may_reach_full_fit(task, doubts, curve, best);
    });
    if (range.most == limits.most) {
      tuned.at_limit = !open.empty() && limits.most < task.space.size();
      break;
    }
    range.most = open.empty() ? range.most : std::min(limits.most, 2 * range.most - range.least);
  }
  Index chosen = best_curve(tuned.curves);
  tuned.size = at(tuned.curves, chosen).best;
  if (task.options.size_rule == SizeRule::one_standard_error) {
    step_back_one_standard_error(tuned.curves, limits.least, chosen, tuned.size);
  } else if (task.data.fold_count > 0) {
    const double lead = nats_behind(
        task, at(tuned.curves, best_curve_at(tuned.curves, limits.least)).scores(limits.least),
        at(tuned.curves, chosen).scores(tuned.size));
    const bool is_noise = doubts.favours_none && lead < lead_over_noise(doubts.excess);
    chosen =
        steadiest_curve(tuned.curves, chosen, limits.least < limits.most ? task.space.size() : -1);
    const Index best = at(tuned.curves, chosen).best;
    tuned.size = is_noise              ? limits.least
                 : task.nats_per_error ? thrifty_size(task, tuned.curves, range)
                                       : steady_size(task, tuned.curves, range, best, doubts);
    chosen = tuned.size == best && !task.nats_per_error ? chosen
                                                        : best_curve_at(tuned.curves, tuned.size);
  }
  tuned.at_limit = tuned.at_limit && 2 * tuned.size > limits.most;
  tuned.penalty = at(penalties, chosen);
  if (task.data.fold_count > 0) {
    tuned.errors = at(tuned.curves, chosen).errors.row(tuned.size);
  }
  return tuned;
}

}  // namespace infolith::detail::regression
