#pragma once

// Among very many supports, a search can find a false one that no single change improves. These are
// the signs of that.

#include <infolith/detail/regression/tuning/shortlist.hpp>

namespace infolith::detail::regression {

/// Among many columns, some always fit half of the rows closely.
[[nodiscard]] inline bool may_fit_by_chance(const Task& task, const SupportFactor& support) {
  const Index rows = task.problem.gram.rows;
  return task.space.size() > rows && 2 * support.factor.size() >= rows;
}

/// Whether the evidence may be surer of the `list` than it should be. It counts noise that several
/// responses share once for each. And if a wide table's columns lie in a few rows each, as rare
/// classes do, one of them fits any row by chance.
[[nodiscard]] inline bool may_mislead(const Task& task, const Shortlist& list) {
  const Gram& gram = task.problem.gram;
  if (gram.cross.cols() > 1) {
    return true;
  }
  if (task.space.size() <= gram.rows || !task.data.gather) {
    return false;
  }
  // A normal column has 20 times its mean square in one row of 100,000.
  const double most_share = std::max(0.25, 20 / static_cast<double>(gram.rows));
  const Matrix chosen =
      task.data.gather(task.space.columns_of(list.support().subspan(task.space.forced.size())));
  for (Index index = 0; index < chosen.cols(); ++index) {
    if (const Vector squares = chosen.col(index).cwiseAbs2();
        squares.maxCoeff() > most_share * squares.sum()) {
      return true;
    }
  }
  return false;
}

/// A search goes on until it leaves no more than a given noise, with false columns if it misses the
/// true ones. With the noise left open, the evidence then prefers far fewer.
[[nodiscard]] inline bool rests_on_given_noise(Task task, const SupportFactor& support) {
  if (!task.precisions) {
    return false;
  }
  task.precisions.reset();
  const Curve curve =
      evidence_curve(task, support, {std::ssize(task.space.forced), support.size()});
  return curve.scores(support.size()) > curve.scores(curve.best) + misleading_lead;
}

/// Where y follows a factor that most columns share, any few of them measure that, and some few
/// also fit the rest by chance. So the `support` must be likelier than the factor alone, which the
/// first component of partial least squares on a sample of the columns stands for.
[[nodiscard]] inline bool may_be_proxies(Task task, const SupportFactor& support) {
  constexpr double least_shared = 0.05;  // y's mean squared correlation, beyond chance
  const Gram& gram = task.problem.gram;
  const Indices& members = task.space.members;
  const Index width = std::ssize(members);
  const auto slope = [&](Index column) { return gram.cross(column, 0) / gram.diagonal(column); };
  double shared = 0;
  for (const Index column : members) {
    shared += slope(column) * gram.cross(column, 0) / gram.total(0) / static_cast<double>(width);
  }
  if (shared < least_shared + 1 / task.problem.free_rows) {
    return false;
  }
  const Index count = std::min<Index>(width, 128);
  const Indices sample =
      mapped(indices_of({0, count}), [&](Index slot) { return at(members, slot * width / count); });
  const Vector weights = filled_vector(count, [&](Index slot) { return slope(at(sample, slot)); });
  const Matrix products = gram.block(sample);
  const Vector fitted =
      filled_vector(count, [&](Index slot) { return dot(products.col(slot), weights); });
  const double explained =
      std::pow(dot(rows_of(gram.cross, sample), weights), 2) / dot(fitted, weights);
  task.precisions.reset();
  const Index size = support.size();
  return evidence_curve(task, support, {size, size}).scores(size) >
         task.problem.free_rows / 2 * std::log(gram.total(0) - explained);
}

/// Whether a wide table's `support` shows either sign, so that only folds can judge it.
[[nodiscard]] inline bool may_be_false(const Task& task, const SupportFactor& support) {
  return task.space.size() > task.problem.gram.rows &&
         (rests_on_given_noise(task, support) || may_be_proxies(task, support));
}

}  // namespace infolith::detail::regression
