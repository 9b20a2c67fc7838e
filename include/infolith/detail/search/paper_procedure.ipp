#pragma once

// The planning step of Zheng, Pacheco and Fisher (2018), as they describe it. It keeps its own
// sums.

#include <algorithm>
#include <vector>

#include <infolith/detail/scoring/divergence_terms.hpp>
#include <infolith/detail/search/independent_normals.hpp>
#include <infolith/planning/nested_best_action.hpp>

namespace infolith::detail {

/// The weights sum to 1.
[[nodiscard]] inline double weighted_average(const Eigen::ArrayXd& values,
                                             const Eigen::ArrayXd& weights, Average average,
                                             Weighting weighting) {
  if (average == Average::sample_mean) {
    return (values * weights).sum();
  }
  if (weighting == Weighting::values) {
    return paper_catoni_mean(static_cast<double>(values.size()) * weights * values);
  }
  return robust_mean(values, weights,
                     {.scale = ScaleEstimate::sample, .tuning = CatoniTuning::count})
      .value;
}

/// Scores one action at a time from two independent particle sets.
class TwoSets {
 public:
  TwoSets(const Checks& check, const Source& outer, const Source& inner,
          const NestedChoiceOptions& options)
      : options_(options),
        outer_(outer.points(indices_of({0, outer.weights.size()}))),
        inner_(inner.points(indices_of({0, inner.weights.size()}))),
        outer_weights_(outer.weights.array()),
        whole_{indices_of({0, inner_->size()}), inner.weights.array()} {
    if (outer.subject == Subject::target) {
      classes_ =
          distinct_classes(targets_of(check, outer, *join({outer_, inner_}), options.executor));
      by_class_.resize(to_size(class_count(classes_)));
      for (Index k = 0; k < inner_->size(); ++k) {
        if (whole_.weights[k] > 0) {
          at(by_class_, at(classes_, outer_->size() + k)).members.push_back(k);
        }
      }
      for (Part& part : by_class_) {
        part.weights = entries_at(whole_.weights, part.members);
        part.weights /= part.weights.sum();
      }
    }
  }

  [[nodiscard]] Eigen::Array2d mean_and_error(const Channel& channel, Rng rng) const {
    const Outcomes outcomes = simulate_each(channel, *predict_all(channel, outer_), rng);
    const Stored predictions = predict_all(channel, inner_);
    Eigen::ArrayXd terms(outer_->size());
    for (const Indices& alike : equal_outcomes(channel.traits.check, *outcomes.values)) {
      const Eigen::ArrayXd logs =
          log_densities(channel, *outcomes.values, alike.front(), *predictions);
      const double marginal = log_mean(logs, whole_);
      std::vector<std::optional<double>> given(by_class_.size());
      for (const Index k : alike) {
        // Where no inner particle explains the outcome, its own one joins them.
        const auto or_own = [&](double mean) {
          return mean > -infinity ? mean
                                  : outcomes.own[k] - std::log1p(static_cast<double>(logs.size()));
        };
        terms[k] = outcomes.own[k];
        if (!classes_.empty()) {
          std::optional<double>& mean = at(given, at(classes_, k));
          mean = mean ? *mean : log_mean(logs, at(by_class_, at(classes_, k)));
          terms[k] = or_own(*mean);
        }
        terms[k] -= or_own(marginal);
      }
    }
    const double mean = (outer_weights_ * terms).sum();
    return {weighted_average(terms, outer_weights_, options_.average, options_.weighting),
            std::sqrt((outer_weights_ * (terms - mean)).square().sum())};
  }

 private:
  /// Some of the inner set, with weights that sum to 1.
  struct Part {
    Indices members;
    Eigen::ArrayXd weights;
  };

  [[nodiscard]] static Eigen::ArrayXd entries_at(const Eigen::ArrayXd& all,
                                                 const Indices& members) {
    Eigen::ArrayXd some(std::ssize(members));
    std::transform(members.begin(), members.end(), some.data(), [&](Index k) { return all[k]; });
    return some;
  }

  [[nodiscard]] double log_mean(const Eigen::ArrayXd& all_logs, const Part& part) const {
    Eigen::ArrayXd logs = entries_at(all_logs, part.members);
    const double peak = logs.size() > 0 ? logs.maxCoeff() : -infinity;
    if (peak == -infinity) {
      return peak;
    }
    logs -= peak;
    return peak + std::log(weighted_average(exp_or_zero(logs), part.weights, options_.inner_average,
                                            options_.weighting));
  }

  const NestedChoiceOptions& options_;
  Stored outer_;
  Stored inner_;
  Eigen::ArrayXd outer_weights_;
  Part whole_;
  Indices classes_;  // of the outer particles, and then of the inner ones
  std::vector<Part> by_class_;
};

INFOLITH_ENGINE Choice choose_as_in_paper(const Checks& check, const Source& outer,
                                          const Source& inner, const ActionChannels& actions,
                                          std::uint64_t key, const NestedChoiceOptions& options) {
  const TwoSets sets(check, outer, inner, options);
  const auto score = [&](Index k) {
    return sets.mean_and_error(*actions.at(k), Rng::stream(key, k));
  };
  Choice choice{.evaluations = actions.count * (outer.weights.size() + inner.weights.size())};
  Eigen::ArrayXd means(actions.count);
  Eigen::ArrayXd errors(actions.count);
  for (const Eigen::Array2d& found :
       options.executor.map(actions.count, score, options.progress, "scoring actions")) {
    means[std::ssize(choice.estimates)] = found[0];
    errors[std::ssize(choice.estimates)] = found[1];
    choice.estimates.push_back({found[0], found[1], found[0], outer.weights.size()});
  }
  choice.index = std::max_element(means.data(), means.data() + means.size()) - means.data();
  const IndependentNormals normals(means, errors, choice.index);
  choice.probability_best = normals.probability_largest();
  choice.expected_loss = normals.expected_shortfall();
  return choice;
}

}  // namespace infolith::detail
