#pragma once

// The planning step of Zheng, Pacheco and Fisher (2018), as they describe it.

#include <algorithm>
#include <map>
#include <vector>

#include <infolith/detail/scoring/score.hpp>
#include <infolith/information/nested_information.hpp>
#include <infolith/planning/choice.hpp>
#include <infolith/planning/probability_largest.hpp>
#include <infolith/robust/robust_mean.hpp>

namespace infolith {

struct NestedChoiceOptions {
  Average average = Average::catoni;        ///< Of the outer terms.
  Average inner_average = Average::catoni;  ///< Of the inner densities.
  Weighting weighting = Weighting::values;  ///< Where the particles' weights enter Catoni's sums.
  Executor executor{};
  ProgressCallback progress{};
};

namespace detail {

/// The weights sum to 1.
template <class Array>
[[nodiscard]] double weighted_average(const Array& values, const Array& weights, Average average,
                                      Weighting weighting) {
  if (average == Average::sample_mean) {
    return (values * weights).sum();
  }
  if (weighting == Weighting::values) {
    return paper_catoni_mean(Array(static_cast<double>(values.size()) * weights * values));
  }
  return robust_mean(values, weights,
                     {.scale = ScaleEstimate::sample, .tuning = CatoniTuning::count})
      .value;
}

/// Scores one action at a time from two independent particle sets.
template <class Belief>
class TwoSets {
 public:
  TwoSets(const Belief& outer, const Belief& inner, const NestedChoiceOptions& options)
      : outer_(outer), inner_(inner), options_(options) {
    outer_weights_ = outer.weights().array();
    inner_weights_ = inner.weights().array();
    if constexpr (TargetPrior<Belief>) {
      static_assert(Categorical<TargetOf<Belief>>,
                    "infolith: nested_best_action needs a target that is an integer or enumerator");
      together(options.executor, [&] { classify(); });
    }
  }

  template <class Channel>
  [[nodiscard]] Eigen::Array2d mean_and_error(const Channel& channel, Rng rng) const {
    const Eigen::ArrayXd terms = with_predictions(channel, outer_.points(), [&](const auto& own) {
      return with_predictions(channel, inner_.points(), [&](const auto& others) {
        return log_ratios(channel, own, others, rng);
      });
    });
    const double mean = (outer_weights_ * terms).sum();
    return {weighted_average(terms, outer_weights_, options_.average, options_.weighting),
            std::sqrt((outer_weights_ * (terms - mean)).square().sum())};
  }

 private:
  struct Class {
    std::vector<Index> members;  // of the inner set
    Eigen::ArrayXd weights;
  };

  void classify() {
    std::map<TargetOf<Belief>, Index> numbers;
    for (const auto& x : outer_.points()) {
      outer_classes_.push_back(
          numbers.try_emplace(outer_.target(x), std::ssize(numbers)).first->second);
    }
    classes_.resize(numbers.size());
    for (Index k = 0; k < inner_weights_.size(); ++k) {
      const auto found = numbers.find(inner_.target(at(inner_.points(), k)));
      if (found != numbers.end() && inner_weights_[k] > 0) {
        at(classes_, found->second).members.push_back(k);
      }
    }
    for (Class& one : classes_) {
      one.weights = inner_weights_(one.members);
      one.weights /= one.weights.sum();
    }
  }

  [[nodiscard]] double log_mean(const Eigen::ArrayXd& logs, const Eigen::ArrayXd& weights) const {
    const double peak = logs.size() > 0 ? logs.maxCoeff() : -infinity;
    if (peak == -infinity) {
      return peak;
    }
    const Eigen::ArrayXd densities = (logs - peak).max(-300.0).exp();
    return peak + std::log(weighted_average(densities, weights, options_.inner_average,
                                            options_.weighting));
  }

  /// log p(y) in the last column, after log p(y | class) for each class.
  template <class Channel, class Outcomes, class Predictions>
  [[nodiscard]] Eigen::ArrayXXd inner_means(const Channel& channel, const Outcomes& outcomes,
                                            const Predictions& inner) const {
    Eigen::ArrayXXd means(std::ssize(outcomes), std::ssize(classes_) + 1);
    for (Index row = 0; row < means.rows(); ++row) {
      const typename Channel::Outcome& y = at(outcomes, row);
      const Eigen::ArrayXd logs = log_densities(channel, y, inner, {0, std::ssize(inner)});
      for (Index k = 0; k < std::ssize(classes_); ++k) {
        means(row, k) = log_mean(logs(at(classes_, k).members), at(classes_, k).weights);
      }
      means(row, means.cols() - 1) = log_mean(logs, inner_weights_);
    }
    return means;
  }

  template <class Channel, class Predictions>
  [[nodiscard]] Eigen::ArrayXd log_ratios(const Channel& channel, const Predictions& outer,
                                          const Predictions& inner, Rng& rng) const {
    std::vector<typename Channel::Outcome> outcomes;
    outcomes.reserve(outer.size());
    for (const auto& prediction : outer) {
      outcomes.push_back(channel.sample(prediction, rng));
    }
    const DistinctOutcomes distinct(outcomes);
    const Eigen::ArrayXXd means = inner_means(channel, distinct.values, inner);
    return Eigen::ArrayXd::NullaryExpr(std::ssize(outer), [&](Index k) {
      const auto own = [&] { return channel.own_log_density(at(outcomes, k), at(outer, k)); };
      // Where no inner particle explains the outcome, its own one joins them.
      const auto mean = [&](Index column) {
        const double value = means(at(distinct.places, k), column);
        return value > -infinity ? value : own() - std::log1p(static_cast<double>(inner.size()));
      };
      return (classes_.empty() ? own() : mean(at(outer_classes_, k))) - mean(means.cols() - 1);
    });
  }

  const Belief& outer_;
  const Belief& inner_;
  const NestedChoiceOptions& options_;
  Eigen::ArrayXd outer_weights_;
  Eigen::ArrayXd inner_weights_;
  std::vector<Index> outer_classes_;
  std::vector<Class> classes_;
};

template <class Real = double>
[[nodiscard]] Choice independent_choice(const std::vector<Eigen::Array2d>& scores, Index samples) {
  Choice choice;
  Eigen::ArrayXd means(std::ssize(scores));
  Eigen::ArrayXd errors(means.size());
  for (Index k = 0; k < means.size(); ++k) {
    means[k] = at(scores, k)[0];
    errors[k] = at(scores, k)[1];
    choice.estimates.push_back({means[k], errors[k], means[k], samples});
  }
  choice.index = std::max_element(means.begin(), means.end()) - means.begin();
  const IndependentNormals<Real> normals(means, errors, choice.index);
  choice.probability_best = normals.probability_largest();
  choice.expected_loss = normals.expected_shortfall();
  return choice;
}

}  // namespace detail

/// The paper's procedure, for comparison: each action gets its own outcome from every particle of
/// `outer`, whose density is averaged over `inner`. The two are separate beliefs that the caller
/// updates alike. `probability_best` is `probability_largest`, and ignores the inner set's error.
/// `best_action` ranks better for the same work.
/// @throws std::invalid_argument if there are no actions, std::domain_error for a model's NaN.
template <FinitePrior Belief, class L, class Actions>
[[nodiscard]] Choice nested_best_action(const Belief& outer, const Belief& inner,
                                        const L& likelihood, Actions&& actions, Rng& rng,
                                        const NestedChoiceOptions& options = {}) {
  using Action = detail::ListedAction<Actions>;
  if constexpr (detail::checked_problem<Belief, L, Action>()) {
    const detail::Checks check{"nested_best_action"};
    const auto list = detail::action_list(check, actions);
    const detail::TwoSets<Belief> sets(outer, inner, options);
    const std::uint64_t key = rng();
    const auto score = [&](Index k) {
      const detail::Channel<L, LatentOf<Belief>, Action> channel(check.function(), likelihood,
                                                                 detail::at(list, k));
      return sets.mean_and_error(channel, Rng::stream(key, k));
    };
    Choice choice = detail::independent_choice(
        options.executor.map(std::ssize(list), score, options.progress, "scoring actions"),
        std::ssize(outer.points()));
    choice.evaluations =
        std::ssize(list) * (std::ssize(outer.points()) + std::ssize(inner.points()));
    return choice;
  } else {
    return {};
  }
}

}  // namespace infolith
