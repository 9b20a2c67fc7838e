#pragma once

// I(t; y) = E log p(y | t) - E log p(y), each with an inner sum of its own. The lower estimate puts
// the sample's own term in the second only, and the upper estimate in the first only.

#include <cmath>
#include <map>
#include <vector>

#include <infolith/detail/routes/finite_sampler.hpp>
#include <infolith/detail/routes/target_cells.hpp>

namespace infolith::detail {

/// For each outer sample, the log of a sum of densities over latents with its target, and how many.
template <class Channel>
class ConditionalSums {
 public:
  ConditionalSums(const Channel& channel, const OuterDraws<Channel>& draws)
      : channel_(channel),
        draws_(draws),
        log_sums_(Eigen::ArrayXd::Constant(draws.own.size(), -infinity)),
        counts_(Eigen::ArrayXd::Zero(draws.own.size())) {}

  /// Sums over `latents` for the outer samples in `rows`.
  void set(std::span<const Index> rows, const std::vector<typename Channel::Latent>& latents) {
    if (rows.empty() || latents.empty()) {
      return;
    }
    const auto outcomes = items_at(draws_.outcomes, rows);
    auto predictions = predict_all(channel_, latents);
    // A few outcomes do not repay the vectorised kernel's set-up.
    BlockSums sums;
    if (GaussianFamily<typename Channel::Family> && rows.size() >= 4) {
      sums = Mixture<Channel>(channel_, predictions).sums(outcomes);
    } else {
      sums = GenericMixture<Channel>(channel_, std::move(predictions)).sums(outcomes);
    }
    const Eigen::ArrayXd logs = sums.log_totals();
    const auto count = static_cast<double>(latents.size());
    for (Index k = 0; k < logs.size(); ++k) {
      log_sums_[at(rows, k)] = logs[k];
      counts_[at(rows, k)] = count;
    }
    cost_ = cost_ + prediction_cost<Channel>(count) +
            density_cost<Channel>(count * static_cast<double>(rows.size()));
  }

  /// The mean estimate of log p(y | t) that is too high.
  [[nodiscard]] double with_own() const {
    return (log_mean_with_own(log_sums_, 0, draws_.own) - (counts_ + 1).log()).mean();
  }

  /// The one that is too low. The marginal stands in for the own term, so that it stays finite.
  [[nodiscard]] double without_own(const MarginalLogs& marginal) const {
    return (log_blend(log_sums_, marginal.without_own, 0.5) - ((counts_ + 1) / 2).log()).mean();
  }

  [[nodiscard]] Cost cost() const { return cost_; }

 private:
  const Channel& channel_;
  const OuterDraws<Channel>& draws_;
  Eigen::ArrayXd log_sums_;
  Eigen::ArrayXd counts_;
  Cost cost_;
};

/// Draws groups for a prior with a target. Latents with a given target come from the prior's
/// conditional sampler, or else from a pool of its draws: those of the same class, or those whose
/// numeric target falls in the same small cell.
template <class Channel, class Prior>
class TargetGroups {
  using Latents = std::vector<typename Channel::Latent>;
  using Target = TargetOf<Prior>;
  static constexpr bool numeric = EigenPlain<Target> || std::is_floating_point_v<Target>;

 public:
  TargetGroups(const Channel& channel, const Prior& prior, bool sobol)
      : channel_(channel), prior_(prior), sobol_(sobol) {}

  [[nodiscard]] static Cost most_cost(double outer, double inner) {
    const double given = std::ceil(inner / 4);
    const Cost marginal = marginal_cost<Channel>(outer, inner);
    if constexpr (ConditionalPrior<Prior>) {
      return marginal + outer * (prediction_cost<Channel>(given) + density_cost<Channel>(given));
    } else if constexpr (numeric) {
      return marginal + prediction_cost<Channel>(2 * std::min(outer * given, most_pool)) +
             density_cost<Channel>(2 * outer * given);
    } else {
      return marginal + prediction_cost<Channel>(inner) + density_cost<Channel>(outer * inner);
    }
  }

  [[nodiscard]] GroupMeans operator()(Index outer, Index inner, Rng& rng) const {
    const Latents latents = group_latents(prior_, outer, sobol_, rng);
    const OuterDraws draws(channel_, predict_all(channel_, latents), rng);
    const MarginalLogs marginal(channel_, prior_, draws, inner, rng);
    ConditionalSums<Channel> given(channel_, draws);
    Cost cost = marginal_cost<Channel>(static_cast<double>(outer), static_cast<double>(inner));
    double blur = 0;
    // The target explains part of the outcome, so its sum needs fewer terms than the marginal's.
    const Index count = (inner + 3) / 4;
    if constexpr (ConditionalPrior<Prior>) {
      sum_conditional_draws(given, latents, count, rng);
    } else if constexpr (numeric) {
      ConditionalSums<Channel> coarse(channel_, draws);
      sum_cells(given, coarse, latents, count, rng);
      // Cells lose information. If halving them at least halves that loss, what is left is at most
      // what the last halving gained; half as much again allows for a slower fall.
      blur = 1.5 * (given.with_own() - coarse.with_own());
      cost = cost + coarse.cost();
    } else {
      sum_classes(given, latents, inner, rng);
    }
    return group_means(given.without_own(marginal) - marginal.with_own.mean(),
                       given.with_own() + blur - marginal.without_own.mean(), cost + given.cost());
  }

 private:
  static constexpr double most_pool = 1 << 21;

  void sum_conditional_draws(ConditionalSums<Channel>& given, const Latents& outer, Index count,
                             Rng& rng) const {
    for (Index i = 0; i < std::ssize(outer); ++i) {
      const Target target = prior_.target(at(outer, i));
      Latents alike;
      alike.reserve(to_size(count));
      while (std::ssize(alike) < count) {
        alike.push_back(prior_.sample_given(target, rng));
      }
      given.set({&i, 1}, alike);
    }
  }

  void sum_classes(ConditionalSums<Channel>& given, const Latents& outer, Index count,
                   Rng& rng) const {
    const auto class_of = [&](const auto& x) {
      return ordered_target(channel_.function(), prior_.target(x));
    };
    std::map<Target, std::pair<std::vector<Index>, Latents>> classes;
    for (Index i = 0; i < std::ssize(outer); ++i) {
      classes[class_of(at(outer, i))].first.push_back(i);
    }
    for (Index j = 0; j < count; ++j) {
      auto x = prior_.sample(rng);
      classes[class_of(x)].second.push_back(std::move(x));
    }
    for (const auto& named : classes) {
      given.set(named.second.first, named.second.second);
    }
  }

  [[nodiscard]] PointColumns<double> targets_of(const Latents& latents) const {
    const Checks check{channel_.function()};
    const Index length = as_column(prior_.target(latents.front())).size();
    check.that(length >= 1 && length <= 3, "a target of ", length, " numbers needs a conditional ",
               "sampler; pass one to with_target, or use at most 3");
    PointColumns<double> targets(length, std::ssize(latents));
    for (Index j = 0; j < targets.cols(); ++j) {
      const auto target = as_column(prior_.target(at(latents, j)));
      check.size("every target", target.size(), length);
      targets.col(j) = target.template cast<double>();
    }
    if (!targets.allFinite()) {
      throw_model_fault(channel_.function(), "the target must be finite, but is NaN or infinite");
    }
    return targets;
  }

  /// Cells hold `count` latents each. There are at least 64, and more as the count grows.
  void sum_cells(ConditionalSums<Channel>& fine, ConditionalSums<Channel>& coarse,
                 const Latents& outer, Index count, Rng& rng) const {
    PointColumns<double> outer_targets = targets_of(outer);
    const Index axes = outer_targets.rows();
    const auto each = static_cast<double>(count);
    const double wanted =
        std::max(64.0, std::pow(8 * std::sqrt(each), (1 + static_cast<double>(axes)) / 2));
    const auto depth = static_cast<Index>(std::log2(std::min(wanted, most_pool / each)));
    const Latents pool = draw_latents(prior_, {0, count << depth}, std::nullopt, rng);
    TargetCells cells(targets_of(pool), std::move(outer_targets));
    for (auto [sums, halvings] : {std::pair{&coarse, depth - axes}, std::pair{&fine, axes}}) {
      for (const TargetCell& cell : cells.halve(halvings)) {
        sums->set(cell.outer,
                  items_at(pool, cell.pool.first(std::min(cell.pool.size(), to_size(count)))));
      }
    }
  }

  const Channel& channel_;
  const Prior& prior_;
  bool sobol_;
};

/// The sampler refers to `channel` and `prior`.
template <class Channel, class Prior>
[[nodiscard]] BracketSampler target_sampler(const Channel& channel, const Prior& prior,
                                            bool sobol) {
  return {.draw = TargetGroups(channel, prior, sobol),
          .most_cost = TargetGroups<Channel, Prior>::most_cost,
          .most_inner = Index{1} << 17,
          .largest_group = 8192,
          .effort = channel_effort<Channel>,
          .sobol = sobol};
}

}  // namespace infolith::detail
