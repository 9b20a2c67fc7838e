#pragma once

// The information of one action over a pool. Outcomes that cannot be listed are simulated, and
// their densities summed exactly over the pool.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/scoring/tabulated_score.hpp>

namespace infolith::detail {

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
    places.reserve(outcomes.size());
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

/// What the simulated outcomes of one action show.
struct SimulatedTerms {
  Eigen::ArrayXd terms;   ///< For each outcome; their mean is the pool's information.
  Eigen::ArrayXd shares;  ///< Of its own point in the posterior, within its class if it has one.
  /// The part of the points' influence on the information that the terms do not show.
  GroupErrors hidden_errors = GroupErrors::Zero();
};

/// Bayes's rule over a pool, for one outcome.
struct PoolPosterior {
  Eigen::ArrayXd weights;
  Eigen::ArrayXd class_weights;
  Eigen::ArrayXd class_ratios;  ///< For each point, the factor by which its class's weight changed.
  Eigen::ArrayXd log_ratios;    ///< The same for the pool's subject, as logarithms.

  /// `logs` are the log likelihoods, less that of a point that could have given the outcome.
  PoolPosterior(const Pool& pool, const Eigen::ArrayXd& before, const Eigen::ArrayXd& logs)
      : log_ratios(logs.max(-200.0).min(200.0)) {
    weights = before * log_ratios.exp();
    const double total = weights.sum();
    weights *= 1 / total;
    log_ratios -= std::log(total);
    if (pool.subject == Subject::latent) {
      return;
    }
    class_weights = pool.class_sums(weights);
    const Eigen::ArrayXd ratios = class_weights.max(1e-100) / pool.class_sums(before).max(1e-100);
    const Eigen::ArrayXd class_logs = ratios.log();
    class_ratios.resize(pool.size());
    for (Index k = 0; k < pool.size(); ++k) {
      const double of_class = class_logs[at(pool.classes, k)];
      class_ratios[k] = ratios[at(pool.classes, k)];
      log_ratios[k] = pool.subject == Subject::target ? of_class : log_ratios[k] - of_class;
    }
  }

  /// The divergence from the weights before. Its mean over outcomes is the information.
  [[nodiscard]] double divergence() const { return (weights * log_ratios).sum(); }

  [[nodiscard]] double share(const Pool& pool, Index point) const {
    return weights[point] / (pool.class_count > 0 ? class_weights[at(pool.classes, point)] : 1);
  }

  /// Adds `times` each point's log ratio less the divergence, by its posterior weight. A control
  /// variate of mean 0 takes out the noise of first order.
  void add_influence(Eigen::ArrayXd& sums, const Pool& pool, double times) const {
    const double shift = divergence() + (pool.subject == Subject::target ? 0 : 1);
    sums += times * weights * (log_ratios - shift);
    if (pool.subject != Subject::latent_given_target) {
      sums += times * pool.weights;
    }
    if (pool.subject != Subject::latent) {
      sums += (pool.subject == Subject::target ? -times : times) * pool.weights * class_ratios;
    }
  }
};

template <class Channel, class Prediction>
[[nodiscard]] auto simulate_outcomes(const Channel& channel,
                                     const std::vector<Prediction>& predictions,
                                     const CommonDraws& draws) {
  std::vector<typename Channel::Outcome> outcomes;
  outcomes.reserve(draws.sources.size());
  for (Index k = 0; k < draws.size(); ++k) {
    Rng rng = Rng::stream(draws.key, k);
    outcomes.push_back(channel.sample(at(predictions, at(draws.sources, k)), rng));
  }
  return outcomes;
}

/// For any likelihood. An outcome's term is the divergence of its posterior, which is far steadier
/// than its own point's log ratio where the information is small, as it is late in an experiment.
template <class Channel, class Prediction>
[[nodiscard]] SimulatedTerms divergence_terms(const Channel& channel,
                                              const std::vector<Prediction>& predictions,
                                              const Pool& pool, const CommonDraws& draws) {
  const DistinctOutcomes distinct(simulate_outcomes(channel, predictions, draws));
  std::vector<std::vector<Index>> samples(distinct.values.size());
  for (Index k = 0; k < draws.size(); ++k) {
    at(samples, at(distinct.places, k)).push_back(k);
  }
  SimulatedTerms result{Eigen::ArrayXd(draws.size()), Eigen::ArrayXd(draws.size())};
  Eigen::ArrayXd influences = Eigen::ArrayXd::Zero(pool.size());
  for (Index place = 0; place < std::ssize(samples); ++place) {
    const std::vector<Index>& alike = at(samples, place);
    const typename Channel::Outcome& y = at(distinct.values, place);
    Eigen::ArrayXd logs = log_densities(channel, y, predictions, {0, pool.size()});
    logs -= channel.own_log_density(y, at(predictions, at(draws.sources, alike.front())));
    const PoolPosterior posterior(pool, pool.weights, logs);
    const double divergence = posterior.divergence();
    for (const Index k : alike) {
      result.terms[k] = divergence;
      result.shares[k] = posterior.share(pool, at(draws.sources, k));
    }
    if (!pool.exact) {
      posterior.add_influence(influences, pool, static_cast<double>(alike.size()));
    }
  }
  result.hidden_errors = group_sums(influences) / static_cast<double>(draws.size());
  return result;
}

/// The logarithms of the weighted densities of the outcomes, summed over one of the draws' lists.
template <class Channel, class Prediction>
void sum_over_list(Eigen::ArrayXd& sums, const Channel& channel,
                   const std::vector<Prediction>& predictions,
                   const std::vector<Prediction>& outcomes, const Pool& pool,
                   const CommonDraws& draws, Index list) {
  const std::vector<Index>& samples = at(draws.samples, list);
  const std::vector<Index>& points = at(draws.points, list);
  if (samples.empty()) {
    return;
  }
  Eigen::ArrayXd log_weights(std::ssize(points));
  std::transform(points.begin(), points.end(), log_weights.data(),
                 [&](Index point) { return std::log(pool.weights[point]); });
  const Mixture<Channel> mixture(channel, picked_items(predictions, points), log_weights);
  const Eigen::ArrayXd totals = mixture.sums(picked_items(outcomes, samples)).log_totals();
  for (Index k = 0; k < totals.size(); ++k) {
    sums[at(samples, k)] = totals[k];
  }
}

/// For Gaussian noise, by the Gauss transform. An outcome's term is its own point's log ratio.
template <class Channel, class Prediction>
[[nodiscard]] SimulatedTerms log_ratio_terms(const Channel& channel,
                                             const std::vector<Prediction>& predictions,
                                             const std::vector<Prediction>& outcomes,
                                             const Pool& pool, const CommonDraws& draws) {
  Eigen::ArrayXd in_class = Eigen::ArrayXd::Zero(draws.size());
  Eigen::ArrayXd in_pool = in_class;
  const Index lists = pool.class_count + (pool.subject == Subject::latent_given_target ? 0 : 1);
  for (Index list = 0; list < lists; ++list) {
    sum_over_list(list < pool.class_count ? in_class : in_pool, channel, predictions, outcomes,
                  pool, draws, list);
  }
  const Eigen::ArrayXd class_weights = pool.class_sums(pool.weights);
  SimulatedTerms result{Eigen::ArrayXd(draws.size()), Eigen::ArrayXd(draws.size())};
  for (Index k = 0; k < draws.size(); ++k) {
    const Index point = at(draws.sources, k);
    const double own = channel.own_log_density(at(outcomes, k), at(predictions, point));
    const bool classed = pool.class_count > 0;
    const double sum = classed ? in_class[k] : in_pool[k];
    const double mean = classed ? sum - std::log(class_weights[at(pool.classes, point)]) : sum;
    result.terms[k] = pool.subject == Subject::target ? mean - in_pool[k] : own - mean;
    result.shares[k] = pool.weights[point] * std::exp(own - sum);
  }
  return result;
}

/// The mean of the terms for the noise and for its negative, which cancels most of their error
/// where the information is small.
template <class Channel, class Prediction>
[[nodiscard]] SimulatedTerms antithetic_terms(const Channel& channel,
                                              const std::vector<Prediction>& predictions,
                                              const Pool& pool, const CommonDraws& draws) {
  std::vector<Prediction> outcomes = simulate_outcomes(channel, predictions, draws);
  const SimulatedTerms first = log_ratio_terms(channel, predictions, outcomes, pool, draws);
  for (Index k = 0; k < draws.size(); ++k) {
    const Prediction& mean = at(predictions, at(draws.sources, k));
    at(outcomes, k) = mean - (at(outcomes, k) - mean);
  }
  const SimulatedTerms second = log_ratio_terms(channel, predictions, outcomes, pool, draws);
  return {0.5 * (first.terms + second.terms), 0.5 * (first.shares + second.shares)};
}

/// A sum that holds the outcome's own point is too high by about half that point's share of it
/// (Miller and Madow), which is made up for. Where the share is near 1, the bias may be any size.
[[nodiscard]] inline Score simulated_score(const SimulatedTerms& simulated, const Pool& pool,
                                           const CommonDraws& draws) {
  const Eigen::ArrayXd class_weights = pool.class_sums(pool.weights);
  const double each = 1 / static_cast<double>(draws.size());
  Score score;
  GroupErrors counts = GroupErrors::Zero();
  for (Index k = 0; k < draws.size(); ++k) {
    const Index point = at(draws.sources, k);
    const double share = pool.chance[point] * std::min(1.0, simulated.shares[k]);
    const double whole = pool.class_count > 0 ? class_weights[at(pool.classes, point)] : 1;
    const double share_before = pool.chance[point] * pool.weights[point] / whole;
    double correction = 0.5 * (share - share_before);
    double doubt = share * share * share * share;
    if (pool.subject == Subject::target) {
      // Midway between counting the own point in its class and spreading it over all classes.
      const double others = 1 - std::max(whole, 1e-15);
      correction = 0.5 * (std::log1p(-share * others) - std::log1p(-share_before * others));
      doubt = share * std::abs(correction);
    }
    const Index group = (pool.exact ? k : point) % score_groups;
    score.errors[group] += each * (simulated.terms[k] + correction);
    counts[group] += each;
    score.doubt += each * doubt;
  }
  score.value = score.errors.sum();
  score.errors += simulated.hidden_errors - counts * score.value;
  return score;
}

template <class Channel, class Prediction>
[[nodiscard]] Score score_action(const Channel& channel, const std::vector<Prediction>& predictions,
                                 const Pool& pool, const CommonDraws& draws) {
  if constexpr (std::same_as<typename Channel::Family, BernoulliFamily>) {
    return tabulated_score(bernoulli_table(predictions), pool);
  } else if constexpr (GaussianFamily<typename Channel::Family>) {
    return simulated_score(antithetic_terms(channel, predictions, pool, draws), pool, draws);
  } else {
    const std::optional<MassTable> table = tabulate(channel, predictions);
    return table
               ? tabulated_score(*table, pool)
               : simulated_score(divergence_terms(channel, predictions, pool, draws), pool, draws);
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
