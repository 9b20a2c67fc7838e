// Pins the public names but those of the opt-in mpi.hpp. Only add to it: released calls rely on it.

#include <concepts>
#include <limits>
#include <optional>
#include <sstream>
#include <string_view>
#include <type_traits>
#include <vector>

#include <infolith/cuda.cuh>
#include <infolith/infolith.hpp>

#include "support/catch.hpp"

namespace il = infolith;

namespace {

// Core and the robust mean.
using il::Cancelled, il::Executor, il::Index, il::Packable, il::ProgressCallback, il::Rng;
using il::catoni_alpha, il::catoni_half_width, il::catoni_root, il::chebyshev_half_width;
using il::log_add_exp, il::log_sum_exp, il::robust_mean;

// Models.
using il::additive_likelihood, il::gaussian_likelihood, il::linear_model, il::with_proposal;
using il::as_prior, il::independent_prior, il::with_target;
using il::BatchedModel, il::DifferentiableModel, il::LinearModel;
using il::bernoulli_likelihood, il::binomial_likelihood, il::categorical_likelihood;
using il::ConditionalPrior, il::DensityPrior, il::FinitePrior, il::NormalPrior, il::Prior;
using il::DifferentiableLikelihood, il::EnumerableLikelihood, il::Likelihood;
using il::Ensemble, il::MultivariateNormal, il::Scenarios;
using il::joint_likelihood, il::poisson_likelihood, il::repeated_likelihood;
using il::LatentOf, il::OutcomeOf, il::TargetOf;
using il::PredictiveLikelihood, il::ProposalLikelihood, il::QuantilePrior, il::TargetPrior;

// Information and planning.
using il::about_model, il::about_parameters, il::competing_likelihood, il::ModelBelief;
using il::AbsorbingLikelihood, il::EvidenceLatent, il::MovePrior;
using il::best_action, il::best_action_in_box, il::best_batch, il::nested_best_action;
using il::Histogram, il::load_belief, il::LoadedBelief, il::Reading, il::save_belief;
using il::metropolis_move, il::Posterior, il::with_move;
using il::multinomial_resample, il::Resampler, il::systematic_resample;
using il::mutual_information, il::nested_information, il::to_string;
using il::ParticleBelief, il::Planner, il::probability_largest;

using il::best_design_in_box, il::BoxPoints, il::BoxTest, il::LookAhead, il::policy_information;
using il::censored_likelihood, il::lognormal_likelihood, il::StatefulLikelihood, il::with_state;
using il::Dirichlet, il::transformed_prior, il::truncated_prior;

// Selection.
using il::BatchedObjective, il::DeclaredObjective, il::GroupObjective, il::IncrementalObjective;
using il::check_objective, il::greedy_select, il::stochastic_greedy_select;
using il::FacilityLocation, il::GaussianSensorInformation, il::LogDeterminant;
using il::SetFunction, il::ValuedObjective;

// Projection.
using il::condition, il::restrict_to, il::restrict_to_coordinates, il::sparse_projection;
using il::FiniteDistribution, il::JointDistribution;
using il::Gaussian, il::ProbabilityTable, il::ProductDensity, il::Truncated;
using il::kl_divergence, il::match_mean, il::match_moments;

// Regression.
using il::chain_prior, il::graph_prior, il::grid_prior, il::PriorPrecision, il::voxel_prior;
using il::credible_intervals, il::predictive_intervals;
using il::CrossProducts, il::local_columns, il::LocalColumns;
using il::multi_response_regression, il::sparse_regression, il::spike_and_slab;

/// Whether the enumerators are numbered from 0 in this order, as a saved value needs.
template <class... Enum>
constexpr bool in_order(Enum... enumerators) {
  int next = 0;
  return ((static_cast<int>(enumerators) == next++) && ...);
}

static_assert(in_order(il::ScaleEstimate::robust, il::ScaleEstimate::sample));
static_assert(in_order(il::CatoniTuning::confidence, il::CatoniTuning::count));
static_assert(in_order(il::Weighting::terms, il::Weighting::values));
static_assert(in_order(il::Average::catoni, il::Average::sample_mean));
static_assert(in_order(il::InnerSamples::shared, il::InnerSamples::fresh));
static_assert(in_order(il::Route::automatic, il::Route::closed_form, il::Route::outcome_sum,
                       il::Route::grid, il::Route::finite_sum, il::Route::nested,
                       il::Route::multilevel, il::Route::laplace, il::Route::proposal));
static_assert(in_order(il::CostRule::ratio, il::CostRule::difference));
static_assert(in_order(il::SelectionStop::count, il::SelectionStop::small_gain,
                       il::SelectionStop::nothing_fits));
static_assert(in_order(il::Norm::euclidean, il::Norm::max, il::Norm::sum));
static_assert(in_order(il::MomentStatus::solved, il::MomentStatus::infeasible,
                       il::MomentStatus::not_converged));
static_assert(in_order(il::Search::greedy, il::Search::swaps, il::Search::exact));
static_assert(in_order(il::SizeRule::least_error, il::SizeRule::one_standard_error,
                       il::SizeRule::evidence, il::SizeRule::threshold));

/// Compiles if every argument has exactly the type `T`.
template <class T>
void are(const std::same_as<T> auto&... /*fields*/) {}

using Indices = std::vector<Index>;
using Table = ProbabilityTable;
using Vector = Eigen::VectorXd;
constexpr double unbounded = std::numeric_limits<double>::infinity();

// The fields of results and of plain arguments. These functions only have to compile.
[[maybe_unused]] void estimate_fields(const il::Progress& progress, const il::RobustMean& mean,
                                      const il::Covariance& covariance,
                                      const il::Information& estimate,
                                      const il::MutualInformation& mutual,
                                      const il::NestedInformation& nested) {
  are<std::string_view>(progress.stage);
  are<Index>(progress.done, progress.total);
  are<double>(mean.value, mean.lower, mean.upper, mean.alpha, mean.sample_mean,
              mean.effective_size);
  are<bool>(mean.guaranteed);
  are<Eigen::MatrixXd>(covariance.matrix);
  are<double>(estimate.value, estimate.standard_error, estimate.lower, estimate.upper);
  are<bool>(estimate.guaranteed);
  static_assert(std::derived_from<il::MutualInformation, il::Information>);
  are<bool>(mutual.converged, mutual.sobol);
  are<il::Route>(mutual.route);
  are<Index>(mutual.evaluations, mutual.pairs);
  static_assert(std::derived_from<il::NestedInformation, il::Information>);
  are<double>(nested.nested, nested.contrastive);
  are<bool>(nested.inner_too_small);
}

[[maybe_unused]] void planning_fields(const il::UpdateReport& report,
                                      const il::BeliefState<float>& state,
                                      const il::Proposed<float>& proposed,
                                      const il::ActionEstimate& estimate, const il::Choice& choice,
                                      const il::BoxChoice<Vector>& box, const il::Batch& batch) {
  are<double>(report.log_predictive, report.effective_size);
  are<Index>(report.stages, report.resamplings, report.move_steps);
  are<std::optional<double>>(report.acceptance);
  are<bool>(report.surprising, report.degenerate);
  are<std::vector<float>>(state.points);
  are<Vector>(state.log_weights);
  are<double>(state.log_evidence);
  are<Index>(state.observations);
  are<Index>(report.refits, report.refused, il::BeliefOptions{}.max_refits);
  are<bool>(report.refitted);
  are<std::vector<double>>(state.checks);
  are<float>(proposed.latent);
  are<double>(proposed.log_ratio);
  are<double>(estimate.information, estimate.standard_error, estimate.utility);
  are<Index>(estimate.samples);
  are<Index>(choice.index, choice.evaluations);
  are<double>(choice.probability_best, choice.expected_loss);
  are<std::vector<il::ActionEstimate>>(choice.estimates);
  are<bool>(choice.saturated);
  are<Vector>(box.action);
  are<double>(box.information, box.standard_error);
  are<Index>(box.evaluations);
  are<bool>(box.saturated);
  are<Indices>(batch.indices);
  are<double>(batch.information, batch.standard_error);
  are<std::vector<double>>(batch.gains);
  are<std::optional<double>>(batch.upper_bound);
  are<bool>(batch.saturated);
}

[[maybe_unused]] void selection_fields(const il::Selection& picked,
                                       const il::MonotoneWitness& monotone,
                                       const il::SubmodularWitness& submodular,
                                       const il::ObjectiveCheck& check) {
  are<Indices>(picked.items);
  are<double>(picked.value, picked.baseline, picked.cost);
  are<std::optional<double>>(picked.upper_bound, picked.guarantee, picked.certified_share());
  are<bool>(picked.guarantee_in_expectation, picked.declaration_refuted);
  are<std::vector<double>>(picked.gains);
  are<il::SelectionStop>(picked.stop);
  are<Index>(picked.evaluations);
  are<Indices>(monotone.subset);
  are<Index>(monotone.item);
  are<double>(monotone.gain);
  are<Indices>(submodular.subset);
  are<Index>(submodular.other, submodular.item);
  are<double>(submodular.gain_before, submodular.gain_after);
  are<std::optional<il::MonotoneWitness>>(check.not_monotone);
  are<std::optional<il::SubmodularWitness>>(check.not_submodular);
  are<bool>(check.exhaustive);
}

[[maybe_unused]] void projection_fields(const il::Projection<Table>& projection,
                                        const il::MomentProjection<Table>& matched,
                                        const il::SparseSupport& support,
                                        const il::SparseProjection<Table>& sparse) {
  are<Table>(projection.distribution);
  are<double>(projection.cost);
  are<il::MomentStatus>(matched.status);
  are<std::optional<Table>>(matched.distribution);
  are<double>(matched.cost);
  are<Vector>(matched.moments, matched.multipliers);
  are<Index>(matched.iterations);
  are<Indices>(support.support);
  are<double>(support.cost);
  are<bool>(support.proven_optimal);
  static_assert(std::derived_from<il::SparseProjection<Table>, il::SparseSupport>);
  are<Table>(sparse.distribution);
}

[[maybe_unused]] void path_fields(const il::SparseModel& model, const il::PathStep& step,
                                  const il::DuplicateColumn& duplicate,
                                  const il::TuningCurve& curve) {
  are<Indices>(model.support);
  are<Vector>(model.coefficients);
  are<double>(model.intercept);
  are<Indices>(step.columns);
  are<Vector>(step.coefficients);
  are<double>(step.intercept, step.objective, step.log_evidence);
  are<Index>(duplicate.column, duplicate.original);
  are<double>(curve.penalty);
  are<Vector>(curve.scores, curve.standard_errors);
}

[[maybe_unused]] void regression_fields(const il::RegressionFit& fit,
                                        const il::MultiResponseFit& multi,
                                        const il::RegressionIntervals& intervals,
                                        const il::SpikeAndSlabFit& slab) {
  static_assert(std::derived_from<il::RegressionFit, il::SparseModel>);
  are<Eigen::MatrixXd>(fit.covariance);
  are<Vector>(fit.support_means);
  are<double>(fit.centre_variance, fit.noise_variance, fit.degrees_of_freedom, fit.prior_strength,
              fit.objective, fit.log_evidence);
  are<std::vector<il::PathStep>>(fit.path);
  are<std::vector<il::TuningCurve>>(fit.tuning);
  are<std::optional<double>>(fit.validation_error, fit.gap);
  are<bool>(fit.size_was_cut, fit.size_at_limit, fit.proven_optimal);
  are<Index>(fit.nodes);
  are<Indices>(fit.constant_columns);
  are<std::vector<il::DuplicateColumn>>(fit.duplicate_columns);
  are<Indices>(multi.support);
  are<std::vector<il::RegressionFit>>(multi.responses);
  are<Vector>(intervals.value, intervals.lower, intervals.upper);
  static_assert(std::derived_from<il::SpikeAndSlabFit, il::SparseModel>);
  are<Vector>(slab.inclusion_probabilities, slab.log_odds, slab.slab_means, slab.slab_deviations,
              slab.column_means);
  are<double>(slab.prior_inclusion, slab.slab_variance, slab.noise_variance);
  are<Index>(slab.sweeps);
  are<bool>(slab.converged);
}

/// Checks that a field holds its documented default, and hands it on to an initialiser.
template <class T>
T is(const T& field, const std::type_identity_t<T>& documented) {
  CHECK(field == documented);
  return field;
}

/// The same for a field that starts absent or empty.
template <class T>
T none(const T& field) {
  if constexpr (requires { field.size(); }) {
    CHECK(field.size() == 0);
  } else {
    CHECK(!field);
  }
  return field;
}

}  // namespace

// Designated initialisers compile only in the order of the fields.
TEST_CASE("the options of the robust mean and information keep their order and defaults") {
  il::RobustMeanOptions mean;
  mean = {.confidence = is(mean.confidence, 0.95),
          .variance_bound = none(mean.variance_bound),
          .scale = is(mean.scale, il::ScaleEstimate::robust),
          .tuning = is(mean.tuning, il::CatoniTuning::confidence),
          .weighting = is(mean.weighting, il::Weighting::terms)};
  il::MutualInformationOptions mutual;
  mutual = {.tolerance = is(mutual.tolerance, 0.01),
            .confidence = is(mutual.confidence, 0.95),
            .max_evaluations = is(mutual.max_evaluations, 500'000'000),
            .max_pairs = none(mutual.max_pairs),
            .route = is(mutual.route, il::Route::automatic),
            .sobol = is(mutual.sobol, true),
            .executor = mutual.executor,
            .progress = none(mutual.progress)};
  il::NestedInformationOptions nested;
  nested = {.outer = is(nested.outer, 4000),
            .inner = is(nested.inner, 4000),
            .confidence = is(nested.confidence, 0.95),
            .average = is(nested.average, il::Average::catoni),
            .inner_samples = is(nested.inner_samples, il::InnerSamples::shared),
            .inner_average = is(nested.inner_average, il::Average::sample_mean),
            .executor = nested.executor,
            .progress = none(nested.progress)};
}

TEST_CASE("the options of planning keep their order and defaults") {
  il::BeliefOptions belief;
  const auto* resample = belief.resampler.target<decltype(&systematic_resample)>();
  CHECK((resample && *resample == &systematic_resample));
  belief = {.particles = is(belief.particles, 2000),
            .resample_below = is(belief.resample_below, 0.5),
            .tempering = is(belief.tempering, true),
            .move_steps = none(belief.move_steps),
            .resampler = belief.resampler,
            .executor = belief.executor,
            .progress = none(belief.progress)};
  il::ChoiceOptions choice;
  choice = {.costs = none(choice.costs),
            .cost_rule = is(choice.cost_rule, il::CostRule::ratio),
            .samples = none(choice.samples),
            .max_evaluations = none(choice.max_evaluations),
            .race = is(choice.race, true),
            .executor = choice.executor,
            .progress = none(choice.progress)};
  il::NestedChoiceOptions nested;
  nested = {.average = is(nested.average, il::Average::catoni),
            .inner_average = is(nested.inner_average, il::Average::catoni),
            .weighting = is(nested.weighting, il::Weighting::values),
            .executor = nested.executor,
            .progress = none(nested.progress)};
  il::BoxOptions box;
  box = {.candidates = none(box.candidates),
         .starts = is(box.starts, 4),
         .resolution = is(box.resolution, 0.001),
         .samples = is(box.samples, 2048),
         .executor = box.executor,
         .progress = none(box.progress)};
  il::BatchOptions batch;
  batch = {.count = is(batch.count, 1),
           .repeats = is(batch.repeats, false),
           .samples = none(batch.samples),
           .executor = batch.executor,
           .progress = none(batch.progress)};
}

TEST_CASE("the options of selection and projection keep their order and defaults") {
  il::SelectionOptions selection;
  selection = {.count = none(selection.count),
               .monotone = is(selection.monotone, false),
               .submodular = is(selection.submodular, false),
               .forced = none(selection.forced),
               .forbidden = none(selection.forbidden),
               .groups = none(selection.groups),
               .parts = none(selection.parts),
               .part_limits = none(selection.part_limits),
               .costs = none(selection.costs),
               .budget = none(selection.budget),
               .min_gain = none(selection.min_gain),
               .swaps = is(selection.swaps, false),
               .lazy = is(selection.lazy, true),
               .executor = selection.executor,
               .progress = none(selection.progress)};
  il::ObjectiveCheckOptions check;
  check = {.samples = is(check.samples, 1000),
           .max_count = is(check.max_count, 30),
           .tolerance = is(check.tolerance, 1e-9),
           .progress = none(check.progress)};
  [[maybe_unused]] const il::FacilityLocationOptions facility{.executor = Executor::serial()};
  CHECK(il::LogDeterminantOptions{}.ridge == 1);
  il::Interval interval;
  interval = {.lower = is(interval.lower, -unbounded), .upper = is(interval.upper, unbounded)};
  il::MomentOptions moment;
  moment = {.radius = is(moment.radius, 0),
            .norm = is(moment.norm, il::Norm::euclidean),
            .tolerance = is(moment.tolerance, 1e-9),
            .max_iterations = is(moment.max_iterations, 500),
            .progress = none(moment.progress)};
  il::SparseProjectionOptions sparse;
  sparse = {.support_size = is(sparse.support_size, 1),
            .defaults = none(sparse.defaults),
            .forced = none(sparse.forced),
            .forbidden = none(sparse.forbidden),
            .swaps = is(sparse.swaps, true),
            .executor = sparse.executor,
            .progress = none(sparse.progress)};
}

TEST_CASE("the options of regression keep their order and defaults") {
  il::RegressionOptions fit;
  CHECK((!fit.prior_precision.strength() && !fit.prior_precision.shape()));
  fit = {.support_size = none(fit.support_size),
         .noise_variance = none(fit.noise_variance),
         .prior_precision = fit.prior_precision,
         .search = none(fit.search),
         .intercept = is(fit.intercept, true),
         .standardise = is(fit.standardise, true),
         .weights = none(fit.weights),
         .forced = none(fit.forced),
         .forbidden = none(fit.forbidden),
         .groups = none(fit.groups),
         .size_rule = is(fit.size_rule, il::SizeRule::least_error),
         .threshold = is(fit.threshold, 0),
         .max_support_size = none(fit.max_support_size),
         .folds = none(fit.folds),
         .row_groups = none(fit.row_groups),
         .node_budget = none(fit.node_budget),
         .executor = fit.executor,
         .progress = none(fit.progress)};
  CHECK(il::RegressionIntervalOptions{}.confidence == 0.95);
  il::GraphEdge edge;
  edge = {.first = is(edge.first, 0), .second = is(edge.second, 0), .weight = is(edge.weight, 1)};
  il::GraphPriorOptions graph;
  graph = {.normalised = is(graph.normalised, true), .ridge = is(graph.ridge, 0.01)};
  il::SpikeAndSlabOptions slab;
  slab = {.prior_inclusion = none(slab.prior_inclusion),
          .slab_variance = none(slab.slab_variance),
          .noise_variance = none(slab.noise_variance),
          .intercept = is(slab.intercept, true),
          .standardise = is(slab.standardise, true),
          .weights = none(slab.weights),
          .tolerance = is(slab.tolerance, 1e-4),
          .max_sweeps = is(slab.max_sweeps, 1000),
          .executor = slab.executor,
          .progress = none(slab.progress)};
}

TEST_CASE("the limits of a batch keep their order and defaults") {
  il::BatchOptions batch;
  batch = {.progress = none(batch.progress),
           .costs = none(batch.costs),
           .budget = none(batch.budget),
           .forced = none(batch.forced),
           .confidence = none(batch.confidence)};
  are<double>(il::Batch{}.cost);
}

TEST_CASE("saving, summaries and swaps keep their names, order and defaults") {
  il::BatchOptions batch;
  batch = {.confidence = none(batch.confidence), .swaps = is(batch.swaps, true)};
  il::BeliefOptions belief;
  belief = {.max_refits = is(belief.max_refits, 3),
            .keep_readings = is(belief.keep_readings, true)};
  il::LoadBeliefOptions load;
  load = {.resampler = none(load.resampler),
          .executor = load.executor,
          .progress = none(load.progress)};

  const il::Ensemble<double> prior({0.25, 0.75});
  const auto coin = il::bernoulli_likelihood([](double x, double) { return x; });
  il::Rng rng{1};
  il::ParticleBelief<double> saved{prior, rng};
  saved.update(coin, 1.0, true, rng);
  std::stringstream stream;
  il::save_belief(stream, saved, rng);
  const il::LoadedBelief<double> run = il::load_belief<double, bool>(stream, prior, coin, load);
  are<il::Rng>(run.rng);
  are<std::vector<il::Reading>>(run.readings);
  are<Index>(run.readings[0].index());
  are<bool>(run.readings[0].holds<double, bool>(), run.readings[0].outcome<bool>());
  are<double>(run.readings[0].action<double>(), run.belief.entropy(), run.belief.mode());
  const il::Histogram histogram = run.belief.histogram(2);
  are<Vector>(histogram.edges, histogram.probabilities, run.belief.histogram({0.0, 1.0}).edges);
  are<double>(histogram.below, histogram.above);
}

TEST_CASE("the signs of a belief's repair keep their names") {
  const il::UpdateReport report;
  are<Index>(report.refits, report.refused);
  are<bool>(report.refitted);
  are<std::vector<double>>(il::BeliefState<double>{}.checks);
}

TEST_CASE("boxes, designs and policies keep their names, order and defaults") {
  il::BoxOptions box;
  box = {.progress = none(box.progress),
         .guesses = none(box.guesses.points()),
         .max_evaluations = none(box.max_evaluations),
         .log_scaled = none(box.log_scaled),
         .whole = none(box.whole),
         .feasible = box.feasible};
  il::DesignOptions design;
  design = {.count = is(design.count, 1),
            .min_spacing = is(design.min_spacing, 0.0),
            .repeats = none(design.repeats),
            .fixed = none(design.fixed.points()),
            .guesses = none(design.guesses.points()),
            .log_scaled = none(design.log_scaled),
            .whole = none(design.whole),
            .feasible = design.feasible,
            .tolerance = is(design.tolerance, 0.02),
            .executor = design.executor,
            .progress = none(design.progress)};
  il::PolicyOptions policy;
  policy = {.steps = is(policy.steps, 1),
            .rollouts = is(policy.rollouts, 500),
            .inner = is(policy.inner, 4096),
            .confidence = is(policy.confidence, 0.95),
            .belief = policy.belief,
            .executor = policy.executor,
            .progress = none(policy.progress)};

  const il::Design<double> plan;
  are<std::vector<double>>(plan.actions);
  are<double>(plan.information, plan.standard_error, plan.lower, plan.upper);
  are<bool>(plan.converged, plan.saturated);
  const il::PolicyInformation worth;
  are<double>(worth.value, worth.standard_error, worth.lower, worth.upper, worth.nested);
  are<bool>(worth.saturated);
  are<std::vector<il::Information>>(worth.by_step);
  are<std::vector<double>>(worth.by_rollout);
  are<Index>(worth.degenerate);
}

TEST_CASE("information from samples keeps its names, order and defaults") {
  il::SampleInformationOptions options;
  options = {.confidence = is(options.confidence, 0.95),
             .weights = options.weights,
             .x_classes = none(options.x_classes),
             .y_classes = none(options.y_classes),
             .given_classes = none(options.given_classes),
             .executor = options.executor,
             .progress = none(options.progress)};
  il::Rng rng{1};
  const Vector x = Vector::LinSpaced(40, 0, 1);
  const il::SampleInformation found = il::sample_information(x, x, rng, options);
  are<double>(found.value, found.standard_error, found.lower, found.upper,
              il::sample_information(x, x, x, rng).value);
  are<bool>(found.poor_fit, il::MutualInformation{}.saturated, il::UpdateReport{}.approximate);
  are<il::Batch>(il::best_columns(x, x, rng, {.count = 1}));
  CHECK(to_string(il::Route::samples) == "samples");
  CHECK((il::BeliefOptions{}.simulations == 4096 && il::DesignOptions{}.simulations == 1024));
  const il::ParticleBelief<double> belief{il::as_sample(il::Ensemble<double>({1, 2})), rng};
  CHECK((belief.is_sample() && !belief.approximate()));
  const auto epidemic = il::simulator(
      [](double rate, double d, il::Rng& random) { return rate * d + random.normal(); });
  are<il::Choice>(
      il::best_action(il::Ensemble<double>({1, 2}), epidemic, {1.0}, rng, {.samples = 40}));
}

TEST_CASE("supports and other outcomes keep their names, order and defaults") {
  using il::load_fit, il::multinomial_regression, il::save_fit;
  static_assert(
      in_order(il::Family::gaussian, il::Family::logistic, il::Family::poisson, il::Family::cox));
  il::RegressionOptions fit;
  fit = {.non_negative = is(fit.non_negative, false),
         .lower_bounds = none(fit.lower_bounds),
         .upper_bounds = none(fit.upper_bounds),
         .offsets = none(fit.offsets),
         .strata = none(fit.strata)};
  il::RegressionIntervalOptions next;
  next = {.weights = none(next.weights), .offsets = none(next.offsets)};
  il::SupportPosteriorOptions options;
  options = {.noise_variance = none(options.noise_variance),
             .prior_precision = options.prior_precision,
             .intercept = is(options.intercept, true),
             .standardise = is(options.standardise, true),
             .weights = none(options.weights),
             .forced = none(options.forced),
             .forbidden = none(options.forbidden),
             .groups = none(options.groups),
             .inclusion_weights = none(options.inclusion_weights),
             .max_support_size = none(options.max_support_size),
             .noise_degrees_of_freedom = none(options.noise_degrees_of_freedom),
             .background = is(options.background, true),
             .tolerance = is(options.tolerance, 0.02),
             .chains = is(options.chains, 4),
             .max_rounds = is(options.max_rounds, 4096),
             .executor = options.executor,
             .progress = none(options.progress),
             .family = is(options.family, il::Family::gaussian),
             .offsets = none(options.offsets),
             .event = none(options.event),
             .strata = none(options.strata)};
  const il::SupportPosterior found;
  are<Vector>(found.inclusion_probabilities, found.standard_errors, found.coefficients);
  are<double>(found.intercept, found.noise_variance, found.noise_degrees_of_freedom,
              found.background_probability);
  are<bool>(found.converged, found.size_at_limit, found.approximate);
  are<std::vector<il::CredibleSet>>(found.credible_sets);
  are<Indices>(found.constant_columns, il::MultinomialFit{}.support);
  are<il::Family>(found.family);
  const il::CoxFit risks;
  const il::BaselineSurvival baseline;
  static_assert(std::derived_from<il::LogisticFit, il::OutcomeFit> &&
                std::derived_from<il::PoissonFit, il::OutcomeFit> &&
                std::derived_from<il::OutcomeFit, il::RegressionFit>);
  are<il::SparseModel>(risks.unshrunk);
  are<Eigen::MatrixXd>(risks.unshrunk_covariance);
  are<Vector>(risks.lower_bounds, risks.upper_bounds);
  are<bool>(risks.prior_was_tuned, risks.separated, risks.converged);
  are<double>(risks.log_likelihood);
  are<Index>(found.rounds, baseline.stratum);
  are<std::vector<il::BaselineSurvival>>(risks.baselines);
  are<std::vector<double>>(baseline.times, baseline.survival, baseline.cumulative_hazard,
                           il::MultinomialFit{}.labels);
  are<std::vector<il::OutcomeFit>>(il::MultinomialFit{}.classes);
}

// Never called, since it needs the optional CUDA library.
static_assert(std::same_as<decltype(il::cuda_executor(il::CudaExecutorOptions{
                               .device = 0, .host = il::Executor{}})),
                           il::Executor>);
static_assert(std::same_as<decltype(il::cuda_executor()), il::Executor>);
