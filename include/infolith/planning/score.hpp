#pragma once

// The information of one action over a pool: summed exactly where the outcomes can be listed, and
// otherwise over simulated outcomes, with an exact inner sum.

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <vector>

#include <infolith/information/mixture.hpp>
#include <infolith/information/outcome_table.hpp>
#include <infolith/planning/pool.hpp>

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
template <class Weights>
[[nodiscard]] Eigen::ArrayXd expected_terms(const MassTable& table, const Pool& pool,
                                            const Weights& weights) {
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

[[nodiscard]] inline Score tabulated_score(const MassTable& table, const Pool& pool) {
  Eigen::ArrayXd terms = expected_terms(table, pool, pool.weights);
  Score score{.value = (pool.weights * terms).sum(), .tabulated = true};
  if (!pool.exact) {
    terms = pool.weights * (terms - score.value);
    const Index rest = pool.size() % score_groups;
    for (Index begin = 0; begin < pool.size() - rest; begin += score_groups) {
      score.errors += terms.segment<score_groups>(begin);
    }
    score.errors.head(rest) += terms.tail(rest);
  }
  return score;
}

/// The random numbers that all actions share: which point gives each simulated outcome, and the key
/// of its noise. The last of `points` and of `samples` cover all classes together.
struct CommonDraws {
  std::vector<Index> sources;
  std::uint64_t key = 0;
  std::vector<std::vector<Index>> points;   ///< Of each class.
  std::vector<std::vector<Index>> samples;  ///< Of each class, as positions in `sources`.

  CommonDraws(const Pool& pool, Index count, Rng rng)
      : sources(systematic_indices(entries_of(pool.weights), count, rng.uniform())),
        key(rng()),
        points(to_size(pool.class_count + 1)),
        samples(points.size()) {
    const auto enter = [&](std::vector<std::vector<Index>>& lists, Index point, Index entry) {
      lists.back().push_back(entry);
      if (pool.class_count > 0) {
        at(lists, at(pool.classes, point)).push_back(entry);
      }
    };
    for (Index k = 0; k < pool.size(); ++k) {
      if (pool.weights[k] > negligible_weight ||
          std::binary_search(sources.begin(), sources.end(), k)) {
        enter(points, k, k);
      }
    }
    for (Index k = 0; k < count; ++k) {
      enter(samples, at(sources, k), k);
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(sources); }
};

/// The distinct outcomes among some, if they are few numbers, and otherwise all of them.
template <class Outcome>
struct DistinctOutcomes {
  std::vector<Outcome> values;
  std::vector<Index> places;  ///< Of each outcome in `values`.

  explicit DistinctOutcomes(const std::vector<Outcome>& outcomes) {
    for (const Outcome& y : outcomes) {
      Index place = std::ssize(values);
      if constexpr (Arithmetic<Outcome> || std::is_enum_v<Outcome>) {
        const auto end = values.begin() + std::min<Index>(place, 64);
        if (const auto found = std::find(values.begin(), end, y); found != end) {
          place = found - values.begin();
        }
      }
      if (place == std::ssize(values)) {
        values.push_back(y);
      }
      places.push_back(place);
    }
  }
};

/// For each simulated outcome, logarithms of its density: under its own point, and the weighted
/// sums over its class and over the pool.
struct OutcomeDensities {
  Eigen::ArrayXd own;
  Eigen::ArrayXd in_class;
  Eigen::ArrayXd in_pool;
};

template <class Channel, class Prediction>
[[nodiscard]] OutcomeDensities simulate_densities(const Channel& channel,
                                                  const std::vector<Prediction>& predictions,
                                                  const Pool& pool, const CommonDraws& draws) {
  const Eigen::ArrayXd zeros = Eigen::ArrayXd::Zero(draws.size());
  OutcomeDensities densities{zeros, zeros, zeros};
  std::vector<typename Channel::Outcome> outcomes;
  outcomes.reserve(draws.sources.size());
  for (Index k = 0; k < draws.size(); ++k) {
    Rng rng = Rng::stream(draws.key, k);
    const Prediction& prediction = at(predictions, at(draws.sources, k));
    outcomes.push_back(channel.sample(prediction, rng));
    densities.own[k] = channel.own_log_density(outcomes.back(), prediction);
  }
  const Index lists = pool.class_count + (pool.subject == Subject::latent_given_target ? 0 : 1);
  for (Index list = 0; list < lists; ++list) {
    const std::vector<Index>& samples = at(draws.samples, list);
    const std::vector<Index>& points = at(draws.points, list);
    if (samples.empty()) {
      continue;
    }
    const Eigen::ArrayXd log_weights = Eigen::ArrayXd::NullaryExpr(
        std::ssize(points), [&](Index k) { return std::log(pool.weights[at(points, k)]); });
    const DistinctOutcomes distinct(picked_items(outcomes, samples));
    const Mixture<Channel> mixture(channel, picked_items(predictions, points), log_weights);
    const Eigen::ArrayXd totals = mixture.sums(distinct.values).log_totals();
    Eigen::ArrayXd& sums = list < pool.class_count ? densities.in_class : densities.in_pool;
    for (std::size_t k = 0; k < samples.size(); ++k) {
      sums[samples[k]] = totals[distinct.places[k]];
    }
  }
  return densities;
}

/// A sum that holds the outcome's own point is too high by about half that point's share of it
/// (Miller and Madow), which is added back. Where the share is near 1, the bias may be any size.
[[nodiscard]] inline Score sampled_score(const OutcomeDensities& densities, const Pool& pool,
                                         const CommonDraws& draws) {
  const Eigen::ArrayXd class_weights = pool.class_sums(pool.weights);
  const Eigen::ArrayXd& sums =
      pool.subject == Subject::latent ? densities.in_pool : densities.in_class;
  const double each = 1 / static_cast<double>(draws.size());
  Score score;
  GroupErrors counts = GroupErrors::Zero();
  for (Index k = 0; k < draws.size(); ++k) {
    const Index point = at(draws.sources, k);
    const double weight = pool.weights[point];
    const double share =
        pool.chance[point] * std::min(1.0, weight * std::exp(densities.own[k] - sums[k]));
    const double whole = pool.class_count > 0 ? class_weights[at(pool.classes, point)] : 1;
    const double mean = sums[k] - std::log(whole);
    double term = densities.own[k] - mean + 0.5 * (share - pool.chance[point] * weight / whole);
    double doubt = share * share * share * share;
    if (pool.subject == Subject::target) {
      // Midway between counting the own point in its class and spreading it over all classes.
      const double half_gap = -0.5 * std::log1p(-share * (1 - std::max(whole, 1e-15)));
      term = mean - densities.in_pool[k] - half_gap;
      doubt = share * half_gap;
    }
    const Index group = (pool.exact ? k : point) % score_groups;
    score.errors[group] += each * term;
    counts[group] += each;
    score.doubt += each * doubt;
  }
  score.value = score.errors.sum();
  score.errors -= counts * score.value;
  return score;
}

template <class Channel, class Prediction>
[[nodiscard]] Score score_action(const Channel& channel, const std::vector<Prediction>& predictions,
                                 const Pool& pool, const CommonDraws& draws) {
  if constexpr (std::same_as<typename Channel::Family, BernoulliFamily>) {
    return tabulated_score(bernoulli_table(predictions), pool);
  } else {
    if (const std::optional<MassTable> table = tabulate(channel, predictions)) {
      return tabulated_score(*table, pool);
    }
    return sampled_score(simulate_densities(channel, predictions, pool, draws), pool, draws);
  }
}

/// `use(predictions)` with the predictions at `points`, which are the points themselves for a
/// likelihood that makes none.
template <class Channel, class Latent, class Use>
[[nodiscard]] auto with_predictions([[maybe_unused]] const Channel& channel,
                                    const std::vector<Latent>& points, const Use& use) {
  if constexpr (Channel::predictive) {
    const auto point = [&](Index k) -> decltype(auto) { return at(points, k); };
    return use(channel.predict_each(std::ssize(points), point));
  } else {
    return use(points);
  }
}

}  // namespace infolith::detail
