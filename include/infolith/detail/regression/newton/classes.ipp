#pragma once

#include <infolith/detail/regression/newton/describe.hpp>
#include <infolith/detail/regression/outcomes/multinomial.hpp>
#include <infolith/regression/outcomes.hpp>

namespace infolith::detail::regression {

/// A step costs the cube of the number of classes.
inline constexpr Index most_classes = 20;

/// The options for a `ClassDesign`, in which a column's copies are one group.
[[nodiscard]] inline RegressionOptions options_by_class(const Sample& sample,
                                                        const RegressionOptions& options,
                                                        Index classes) {
  const Index columns = sample.design->columns();
  const auto copies_of = [&](const Indices& originals) {
    return mapped(indices_of({0, std::ssize(originals) * classes}), [&](Index index) {
      return at(originals, index / classes) * classes + index % classes;
    });
  };
  RegressionOptions own = options;
  own.intercept = own.standardise = false;
  own.weights = sample.weights.replicate(classes, 1);
  own.forced = copies_of(options.forced);
  own.forbidden = copies_of(options.forbidden);
  own.groups = mapped(indices_of({0, columns * classes}), [&](Index column) {
    return options.groups.empty() ? column / classes : at(options.groups, column / classes);
  });
  own.row_groups.clear();
  own.folds.reset();
  if (const SparseMatrix* shape = options.prior_precision.shape()) {
    SparseMatrix wide(columns * classes, columns * classes);
    for (Index column = 0; column < wide.cols(); ++column) {
      wide.startVec(column);
      for (SparseMatrix::InnerIterator entry(*shape, column / classes); entry; ++entry) {
        wide.insertBack(entry.row() * classes + column % classes, column) = entry.value();
      }
    }
    wide.finalize();
    const std::optional<double> strength = options.prior_precision.strength();
    own.prior_precision =
        strength ? PriorPrecision{wide}.with_strength(*strength) : PriorPrecision{wide}.tuned();
  }
  return own;
}

/// One class's part of a mode, less the mean over the classes, as a model of the user's columns.
[[nodiscard]] inline std::pair<SparseModel, Matrix> class_part(const OutcomeTask& job,
                                                               const Mode& mode, const Task& plain,
                                                               Index classes, Index own) {
  const Matrix inverse = inverse_at(job, mode);
  const Index size = std::ssize(mode.columns) / classes;
  const double share = 1 / static_cast<double>(classes);
  const Vector contrast =
      filled_vector(classes, [&](Index other) { return (other == own ? 1 : 0) - share; });
  const Indices columns = mapped(indices_of({0, size}), [&](Index slot) {
    return at(mode.columns, slot * classes) / classes;
  });
  const Vector coefficients = filled_vector(size, [&](Index slot) {
    return dot(contrast, mode.coefficients.segment(job.shared() + slot * classes, classes));
  });
  const Matrix spread = filled_matrix(size, size, [&](Index left, Index right) {
    return dot(contrast,
               product(inverse.block(left * classes, right * classes, classes, classes), contrast));
  });
  const double intercept = dot(contrast.head(job.shared()), mode.coefficients.head(job.shared()));
  return {model_of(plain, columns, coefficients, 0, intercept),
          covariance_of(plain, columns, spread, 1)};
}

[[nodiscard]] inline std::vector<double> class_labels(const Checks& check, const Vector& y,
                                                      const Vector& weights) {
  check.all_finite("y", y);
  std::vector<double> labels = mapped(weighted_rows(weights), [&](Index row) { return y(row); });
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  check.that(labels.size() >= 2 && std::ssize(labels) <= most_classes, "y must hold 2 to ",
             most_classes, " classes, but holds ", labels.size());
  return labels;
}

INFOLITH_ENGINE MultinomialFit fit_classes(const Checks& check, const Design& design,
                                           const Vector& labels, const RegressionOptions& options) {
  check_options(check, options, design.columns());
  check.that(!has_bounds(options) && options.offsets.size() == 0 && options.strata.empty() &&
                 !options.noise_variance,
             "several classes take no bounds, offsets, strata or noise_variance");
  const Sample sample = make_sample(check, design, labels, options);
  MultinomialFit fit{{}, class_labels(check, labels, sample.weights)};
  const Index classes = std::ssize(fit.labels);
  const Index rows = design.rows();
  const Multinomial outcome{mapped(indices_of({0, rows}),
                                   [&](Index row) -> Index {
                                     return std::lower_bound(fit.labels.begin(),
                                                             fit.labels.end() - 1, labels(row)) -
                                            fit.labels.begin();
                                   }),
                            classes};
  // The last class's intercept is 0.
  Matrix intercepts =
      filled_matrix(rows * classes, options.intercept ? classes - 1 : 0,
                    [&](Index row, Index own) { return row / rows == own ? 1.0 : 0.0; });
  const ClassDesign wide{unweighted_rows(sample), classes, options.intercept};
  OutcomeCall call{check, wide, outcome, std::move(intercepts),
                   options_by_class(sample, options, classes)};
  call.hold_out(partitions_of(sample, options));
  ModeFinder finder{call.job(), call.job().weights};
  const OutcomeSolution solution = solve(finder);

  Data data = data_of(sample, options, false);
  data.responses = {Vector::Zero(1), Vector::Ones(1)};
  const Space space = make_space(check, data, options);
  const Task plain{check, data, space, options, call.job().task.problem};
  OutcomeFit shared;
  describe_choices(plain, solution.draft.tuned, solution.mode.size(), shared);
  shared.prior_strength = solution.draft.tuned.penalty;
  shared.noise_variance = 1;
  shared.validation_error = validation_deviance(call.job(), solution, sample.weights.sum());
  shared.log_likelihood = solution.mode.log_likelihood;
  shared.separated = solution.separated;
  shared.converged = solution.mode.converged;
  for (Index own = 0; own < classes; ++own) {
    OutcomeFit& part = fit.classes.emplace_back(shared);
    std::tie(static_cast<SparseModel&>(part), part.covariance) =
        class_part(call.job(), solution.mode, plain, classes, own);
    std::tie(part.unshrunk, part.unshrunk_covariance) =
        class_part(call.job(), solution.unshrunk, plain, classes, own);
    part.support_means = entries_at(data.columns.mean, part.support);
    for (const Index unit : solution.mode.units) {
      Indices& entering = part.path.emplace_back().columns;
      for (const Index column : call.job().task.space.columns(unit)) {
        if (column % classes == 0) {
          entering.push_back(column / classes);
        }
      }
    }
  }
  fit.support = fit.classes.front().support;
  return fit;
}

}  // namespace infolith::detail::regression
