#pragma once

// The information of one action over a pool, summed exactly over outcomes that can be listed.

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <vector>

#include <infolith/detail/routes/outcome_table.hpp>
#include <infolith/detail/scoring/pool.hpp>

namespace infolith::detail {

/// Point k belongs to group k mod 32. The groups are independent, and the same for every action.
inline constexpr Index score_groups = 32;
using GroupErrors = Eigen::Array<double, score_groups, 1>;

struct Score {
  double value = 0;
  /// What each group adds to the error. The squares sum to its variance, and for two actions the
  /// squared differences sum to the variance of their difference.
  GroupErrors errors = GroupErrors::Zero();
  double doubt = 0;  ///< The size of any bias that a pool too small may have left.
  bool tabulated = false;

  [[nodiscard]] auto tied() const { return std::tie(value, errors, doubt, tabulated); }
};

/// Each point's probabilities of all outcomes, as a row, and their entropy.
struct MassTable {
  Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::ColMajor> masses;
  Eigen::ArrayXd entropies;

  [[nodiscard]] auto tied() const { return std::tie(masses, entropies); }
};

[[nodiscard]] inline MassTable bernoulli_table(const std::vector<double>& probabilities) {
  const Eigen::ArrayXd p = Eigen::ArrayXd::Map(probabilities.data(), std::ssize(probabilities));
  MassTable table;
  table.masses.resize(p.size(), 2);
  table.masses.col(0) = 1 - p;
  table.masses.col(1) = p;
  constexpr double least = std::numeric_limits<double>::min();
  table.entropies = -p * p.max(least).log() - (1 - p) * (1 - p).max(least).log();
  return table;
}

template <class Channel, class Prediction>
[[nodiscard]] std::optional<MassTable> listed_table(const Channel& channel,
                                                    const std::vector<Prediction>& predictions) {
  const Index count = std::ssize(predictions);
  const Index widest = std::clamp<Index>((Index{1} << 24) / count, 16, 4096);
  std::vector<OutcomeMasses> rows(predictions.size());
  Index begin = std::numeric_limits<Index>::max();
  Index end = 0;
  for (Index k = 0; k < count; ++k) {
    OutcomeMasses& row = at(rows, k);
    const bool listed = outcome_masses(channel, at(predictions, k), row);
    begin = std::min(begin, row.first);
    end = std::max(end, row.first + std::ssize(row.values));
    if (!listed || end - begin > widest) {
      return std::nullopt;
    }
  }
  MassTable table;
  table.masses.setZero(count, end - begin);
  table.entropies.resize(count);
  for (Index k = 0; k < count; ++k) {
    const OutcomeMasses& row = at(rows, k);
    const auto values = Eigen::ArrayXd::Map(row.values.data(), std::ssize(row.values));
    table.masses.row(k).segment(row.first - begin, values.size()) = values.transpose();
    table.entropies[k] = entropy(values);
  }
  return table;
}

/// Nothing if the outcomes cannot be listed, or are too many.
template <class Channel, class Prediction>
[[nodiscard]] std::optional<MassTable> tabulate(
    [[maybe_unused]] const Channel& channel,
    [[maybe_unused]] const std::vector<Prediction>& predictions) {
  if constexpr (std::same_as<typename Channel::Family, BernoulliFamily>) {
    return bernoulli_table(predictions);
  } else if constexpr (CountableChannel<Channel>) {
    return listed_table(channel, predictions);
  } else {
    return std::nullopt;
  }
}

/// Each point's expected log ratio. Their weighted mean is the information, and each one less that
/// mean is the point's influence on it.
[[nodiscard]] inline Eigen::ArrayXd expected_terms(const MassTable& table, const Pool& pool,
                                                   const Eigen::ArrayXd& weights) {
  const auto safe_log = [](double mass) { return mass > 0 ? std::log(mass) : 0.0; };
  Eigen::ArrayXd terms = (pool.subject == Subject::target ? 0.0 : -1.0) * table.entropies;
  const Eigen::ArrayXd log_class_weights = pool.class_sums(weights).unaryExpr(safe_log);
  for (Index y = 0; y < table.masses.cols(); ++y) {
    const auto masses = table.masses.col(y);
    if (pool.subject == Subject::latent) {
      terms -= safe_log((weights * masses).sum()) * masses;
      continue;
    }
    Eigen::ArrayXd logs = pool.class_sums(weights * masses);
    const double log_marginal = safe_log(logs.sum());
    logs = logs.unaryExpr(safe_log) - log_class_weights;
    for (const auto [begin, size] : pool.runs) {
      const double given = logs[at(pool.classes, begin)];
      terms.segment(begin, size) +=
          (pool.subject == Subject::target ? given - log_marginal : -given) *
          masses.segment(begin, size);
    }
  }
  return terms;
}

[[nodiscard]] inline GroupErrors group_sums(const Eigen::ArrayXd& terms) {
  GroupErrors sums = GroupErrors::Zero();
  const Index whole = terms.size() - terms.size() % score_groups;
  for (Index begin = 0; begin < whole; begin += score_groups) {
    sums += GroupErrors::Map(&terms[begin]);
  }
  for (Index k = whole; k < terms.size(); ++k) {
    sums[k - whole] += terms[k];
  }
  return sums;
}

[[nodiscard]] inline Score tabulated_score(const MassTable& table, const Pool& pool) {
  Eigen::ArrayXd terms = expected_terms(table, pool, pool.weights);
  Score score{.value = (pool.weights * terms).sum(), .tabulated = true};
  if (!pool.exact) {
    terms = pool.weights * (terms - score.value);
    score.errors = group_sums(terms);
  }
  return score;
}

}  // namespace infolith::detail
