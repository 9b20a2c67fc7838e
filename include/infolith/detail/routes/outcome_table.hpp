#pragma once

// I = H(sum_j w_j p_j) - sum_j w_j H(p_j), for an outcome that can be listed.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/problem/channel.hpp>
#include <infolith/detail/routes/entropies.hpp>
#include <infolith/model/count_likelihoods.hpp>

namespace infolith::detail {

/// Counts beyond this are left to sampling.
inline constexpr Index most_outcomes = Index{1} << 18;

template <class Channel>
concept ListedChannel = requires(const Channel& channel) {
  channel.likelihood().outcomes(channel.action());
};

template <class Channel>
concept CountableChannel =
    CountFamily<typename Channel::Family, typename Channel::Prediction> || ListedChannel<Channel>;

template <ListedChannel Channel>
[[nodiscard]] Index listed_outcome_count(const Channel& channel) {
  const auto& outcomes = channel.likelihood().outcomes(channel.action());
  return std::ranges::distance(outcomes);
}

/// No more outcomes than this are possible at one prediction.
template <CountableChannel Channel>
[[nodiscard]] Index outcome_limit(const Channel& channel,
                                  const typename Channel::Prediction& prediction) {
  if constexpr (ListedChannel<Channel>) {
    return listed_outcome_count(channel);
  } else {
    return channel.family().outcome_limit(prediction);
  }
}

/// The probabilities of all outcomes at one prediction; false if there are too many.
template <CountableChannel Channel>
[[nodiscard]] bool outcome_masses(const Channel& channel,
                                  const typename Channel::Prediction& prediction,
                                  OutcomeMasses& masses) {
  if constexpr (CountFamily<typename Channel::Family, typename Channel::Prediction>) {
    if (channel.family().outcome_limit(prediction) > most_outcomes) {
      return false;
    }
    channel.family().masses(prediction, masses);
  } else {
    masses.values.clear();
    double total = 0;
    for (const auto& y : channel.likelihood().outcomes(channel.action())) {
      total += masses.values.emplace_back(std::exp(channel.log_density(y, prediction)));
    }
    if (std::abs(total - 1) > 1e-6) {
      throw_model_fault(channel.function(), "the probabilities of the likelihood's outcomes must ",
                        "sum to 1, but sum to ", total);
    }
  }
  return true;
}

/// The weighted sum of outcome distributions, kept apart by the label of a target.
struct OutcomeTable {
  std::vector<Index> labels{};  ///< Ascending.
  std::vector<Eigen::ArrayXd> masses{};
  double weight = 0;
  double noise_entropy = 0;  ///< sum_j w_j H(p_j)
  Index terms = 0;           ///< How many probabilities were added.

  [[nodiscard]] auto tied() const { return std::tie(labels, masses, weight, noise_entropy, terms); }

  void add(const OutcomeMasses& outcome, double point_weight = 1, Index label = 0) {
    const auto values = Eigen::ArrayXd::Map(outcome.values.data(), std::ssize(outcome.values));
    row(label, outcome.first + values.size()).segment(outcome.first, values.size()) +=
        point_weight * values;
    weight += point_weight;
    noise_entropy += point_weight * entropy(values);
    terms += values.size();
  }

  void add(const OutcomeTable& other) {
    for (std::size_t k = 0; k < other.labels.size(); ++k) {
      row(other.labels[k], other.masses[k].size()).head(other.masses[k].size()) += other.masses[k];
    }
    weight += other.weight;
    noise_entropy += other.noise_entropy;
    terms += other.terms;
  }

 private:
  Eigen::ArrayXd& row(Index label, Index length) {
    const auto place = std::lower_bound(labels.begin(), labels.end(), label);
    const Index k = place - labels.begin();
    if (place == labels.end() || *place != label) {
      labels.insert(place, label);
      masses.emplace(masses.begin() + k);
    }
    Eigen::ArrayXd& found = at(masses, k);
    if (found.size() < length) {
      found.conservativeResizeLike(Eigen::ArrayXd::Zero(length));
    }
    return found;
  }
};

/// Brackets the information from one table for each replicate, of `points` latents in all: about
/// the label if `about_label`, and otherwise about the whole latent.
[[nodiscard]] inline ReplicateBracket table_information(const std::vector<OutcomeTable>& tables,
                                                        double points, bool about_label) {
  const Index replicates = std::ssize(tables);
  Index outcomes = 0;
  std::map<Index, std::vector<std::pair<Index, const Eigen::ArrayXd*>>> by_label;
  ReplicateBracket conditional{Eigen::ArrayXd::Zero(replicates), Eigen::ArrayXd::Zero(replicates)};
  for (Index r = 0; r < replicates; ++r) {
    const OutcomeTable& table = at(tables, r);
    for (std::size_t k = 0; k < table.labels.size(); ++k) {
      by_label[table.labels[k]].emplace_back(r, &table.masses[k]);
      outcomes = std::max(outcomes, table.masses[k].size());
    }
    conditional.lower[r] = conditional.upper[r] =
        about_label ? 0 : table.noise_entropy / table.weight;
  }
  ReplicateMasses marginal = ReplicateMasses::Zero(outcomes, replicates);
  for (const auto& labelled : by_label) {
    ReplicateMasses joint = ReplicateMasses::Zero(outcomes, replicates);
    for (const auto& [r, masses] : labelled.second) {
      joint.col(r).head(masses->size()) = *masses / at(tables, r).weight;
    }
    marginal += joint;
    if (about_label) {
      const ReplicateBracket part = bracket_entropy(joint, points);
      conditional.lower += part.lower;
      conditional.upper += part.upper;
    }
  }
  const ReplicateBracket whole = bracket_entropy(marginal, points);
  return {whole.lower - conditional.upper, whole.upper - conditional.lower};
}

}  // namespace infolith::detail
