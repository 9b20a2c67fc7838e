#pragma once

#include <infolith/detail/regression/newton/mode.hpp>
#include <infolith/detail/regression/outcomes/cox.hpp>
#include <infolith/detail/regression/outcomes/logistic.hpp>
#include <infolith/detail/regression/outcomes/normal.hpp>
#include <infolith/detail/regression/outcomes/poisson.hpp>

namespace infolith::detail::regression {

/// The outcome of `family` with its checked values. For Cox's, `y` holds the times.
[[nodiscard]] inline std::unique_ptr<const Outcome> make_outcome(const Checks& check, Family family,
                                                                 const Design& design, Vector y,
                                                                 const Vector& event,
                                                                 const RegressionOptions& options) {
  check.at_least("the number of rows", design.rows(), 2);
  check.that(y.size() == design.rows(), family == Family::cox ? "time" : "y",
             " must have as many rows as X, ", design.rows(), ", but has ", y.size());
  check.that(family == Family::cox || (options.strata.empty() && event.size() == 0),
             "strata and events are for Cox's model");
  check.that(family != Family::cox || options.offsets.size() == 0,
             "offsets are for the logistic and Poisson models");
  check.that(family == Family::poisson || !options.noise_variance,
             "this outcome has no noise_variance");
  const Vector weights = checked_weights(check, options.weights, design.rows());
  if (family == Family::logistic) {
    return std::make_unique<Logistic>(check, std::move(y), weights, options.offsets);
  }
  if (family == Family::poisson) {
    return std::make_unique<Poisson>(check, std::move(y), weights, options.offsets);
  }
  return std::make_unique<Cox>(check, std::move(y), event, weights, options.strata);
}

/// All rows of a sample, without their weights.
[[nodiscard]] inline StandardisedRows unweighted_rows(const Sample& sample) {
  StandardisedRows rows =
      standardised_rows(sample, indices_of({0, sample.design->rows()}), sample.statistics);
  rows.roots.setOnes();
  return rows;
}

/// Owns all that an `OutcomeTask` refers to, but the design and the outcome.
class OutcomeCall {
 public:
  /// `response_scale` is the centre and the spread of a response that was standardised.
  OutcomeCall(const Checks& check, const Design& design, const Outcome& outcome, Matrix intercepts,
              RegressionOptions options, Copies copies = Copies::left_out,
              const Spreads& response_scale = {Vector::Zero(1), Vector::Ones(1)})
      : bounds_(checked_bounds(check, options, design.columns())),
        options_(settled(check, std::move(options), bounds_)),
        sample_(make_sample(check, design, outcome.fold_keys(), options_)),
        data_(data_of(sample_, options_, false)),
        space_(make_space(check, data_, options_, has_bounds(options_) ? Copies::kept : copies)),
        problem_(*data_.gram, space_, options_.prior_precision.shape(), options_.intercept),
        task_{check, data_, space_, options_, problem_},
        job_{task_,
             outcome,
             unweighted_rows(sample_),
             sample_.weights,
             std::move(intercepts),
             bounds_,
             has_bounds(options_)} {
    data_.responses = response_scale;
    if (options_.noise_variance) {
      task_.precisions = precisions_for(task_, *options_.noise_variance);
    }
    for (const Index column : space_.members) {
      job_.bounds.lower(column) /= job_.rows.factors(column) * response_unit(data_, 0);
      job_.bounds.upper(column) /= job_.rows.factors(column) * response_unit(data_, 0);
    }
  }

  OutcomeCall(const OutcomeCall&) = delete;
  OutcomeCall& operator=(const OutcomeCall&) = delete;

  [[nodiscard]] const OutcomeTask& job() const { return job_; }

  /// In the user's units.
  [[nodiscard]] const Bounds& bounds() const { return bounds_; }

  /// Takes other folds than those of its own rows, and always uses them.
  void hold_out(const Partitions& partitions) {
    data_.held_out = partitions.held_out;
    data_.fold_count = std::ssize(partitions.held_out);
    data_.folds_per_partition = partitions.folds;
    data_.folds_were_given = true;
  }

 private:
  /// A column whose bounds exclude 0 is forced.
  [[nodiscard]] static RegressionOptions settled(const Checks& check, RegressionOptions options,
                                                 const Bounds& bounds) {
    check_options(check, options, bounds.lower.size());
    check.that(options.search != Search::exact,
               "Search::exact is for a linear model without bounds");
    for (Index column = 0; column < bounds.lower.size(); ++column) {
      if (bounds.lower(column) > 0 || bounds.upper(column) < 0) {
        options.forced.push_back(column);
      }
    }
    return options;
  }

  Bounds bounds_;
  RegressionOptions options_;
  Sample sample_;
  Data data_;
  Space space_;
  Problem problem_;
  Task task_;
  OutcomeTask job_;
};

/// The intercept's column, if there is one. Cox's model has none, though its columns are centred.
[[nodiscard]] inline Matrix intercept_of(Family family, const Design& design,
                                         RegressionOptions& options) {
  options.intercept = options.intercept || family == Family::cox;
  return Matrix::Ones(design.rows(), options.intercept && family != Family::cox ? 1 : 0);
}

}  // namespace infolith::detail::regression
