#pragma once

#include <map>
#include <memory>
#include <vector>

#include <infolith/detail/routes/nested_sampler.hpp>
#include <infolith/model/target.hpp>

namespace infolith::detail {

/// A target as something that `std::map` can order.
template <class Target>
[[nodiscard]] auto ordered_target(std::string_view function, const Target& target) {
  if constexpr (EigenPlain<Target> || std::is_floating_point_v<Target>) {
    const auto& column = as_column(target);
    if (!column.allFinite()) {
      throw_model_fault(function, "the target must be finite", spelled(", but is ", target));
    }
    return std::vector<double>(column.data(), column.data() + column.size());
  } else {
    static_assert(std::totally_ordered<Target>,
                  "infolith: the target must be a number, an Eigen vector or a type with "
                  "operator<=>; for any other, give with_target a conditional sampler");
    return target;
  }
}

/// The items at `indices`.
template <class Item>
[[nodiscard]] std::vector<Item> items_at(const std::vector<Item>& items,
                                         std::span<const Index> indices) {
  std::vector<Item> chosen;
  chosen.reserve(indices.size());
  for (const Index index : indices) {
    chosen.push_back(at(items, index));
  }
  return chosen;
}

/// For each of `members`, a number from 0 up that equal targets share. Empty without a target.
template <class Prior>
[[nodiscard]] std::vector<Index> target_labels(std::string_view function, const Prior& prior,
                                               const std::vector<Index>& members) {
  std::vector<Index> labels;
  if constexpr (TargetPrior<Prior>) {
    const auto& points = prior.points();
    std::map<decltype(ordered_target(function, prior.target(*std::begin(points)))), Index> known;
    for (const Index member : members) {
      auto key = ordered_target(function, prior.target(std::begin(points)[member]));
      labels.push_back(known.try_emplace(std::move(key), std::ssize(known)).first->second);
    }
  }
  return labels;
}

/// Samples outcomes, and sums exactly over a finite prior and over each class of its target.
template <class Channel>
class FiniteSums {
 public:
  FiniteSums(const Channel& channel, const FiniteSupport<Channel>& support,
             const std::vector<Index>& labels)
      : channel_(channel),
        support_(support),
        labels_(labels),
        index_(support.weights),
        marginal_(channel, support.predictions, support.log_weights()) {
    std::map<Index, std::vector<Index>> classes;
    for (Index j = 0; j < std::ssize(labels); ++j) {
      classes[at(labels, j)].push_back(j);
    }
    for (const auto& labelled : classes) {
      const Eigen::ArrayXd weights = support.weights(labelled.second);
      conditionals_.emplace_back(channel, items_at(support.predictions, labelled.second),
                                 Eigen::ArrayXd((weights / weights.sum()).log()));
    }
  }

  [[nodiscard]] Cost cost(double outer) const {
    const auto points = static_cast<double>(support_.weights.size());
    return density_cost<Channel>(outer * (1 + (labels_.empty() ? 1 : 2) * points));
  }

  [[nodiscard]] GroupMeans draw(Index outer, Rng& rng) const {
    const std::vector<Index> points = stratified_points(index_, {0, outer}, outer, rng);
    const OuterDraws draws(channel_, items_at(support_.predictions, points), rng);
    const double given = labels_.empty() ? draws.own.sum() : log_given_labels(points, draws);
    const double mean =
        (given - marginal_.sums(draws.outcomes).log_totals().sum()) / static_cast<double>(outer);
    return group_means(mean, mean, cost(static_cast<double>(outer)));
  }

 private:
  [[nodiscard]] double log_given_labels(const std::vector<Index>& points,
                                        const OuterDraws<Channel>& draws) const {
    std::map<Index, std::vector<Index>> rows;
    for (Index i = 0; i < std::ssize(points); ++i) {
      rows[at(labels_, at(points, i))].push_back(i);
    }
    double sum = 0;
    for (const auto& [label, members] : rows) {
      sum += at(conditionals_, label).sums(items_at(draws.outcomes, members)).log_totals().sum();
    }
    return sum;
  }

  const Channel& channel_;
  const FiniteSupport<Channel>& support_;
  const std::vector<Index>& labels_;
  WeightedIndex index_;
  Mixture<Channel> marginal_;
  std::vector<Mixture<Channel>> conditionals_;
};

/// The sampler refers to `sums`. It has no inner size to raise.
template <class Channel>
[[nodiscard]] BracketSampler finite_sampler(const FiniteSums<Channel>& sums) {
  return {.route = Route::finite_sum,
          .draw = [&sums](Index outer, Index, Rng& rng) { return sums.draw(outer, rng); },
          .most_cost = [&sums](double outer, double) { return sums.cost(outer); },
          .first_inner = 2,
          .most_inner = 2,
          .effort = channel_effort<Channel>};
}

}  // namespace infolith::detail
