#pragma once

#include <infolith/detail/regression/newton/tuning.hpp>
#include <infolith/detail/regression/sampler/scan.hpp>

namespace infolith::detail::regression {

/// The rounds of an outcome whose evidence is Laplace's approximation. A chain walks briefly under
/// one fixed quadratic log likelihood, and Metropolis's rule corrects the move to that evidence.
class LaplaceRounds final : public Rounds {
 public:
  /// The quadratic is first taken at `anchor`.
  LaplaceRounds(const OutcomeTask& job, const SupportPrior& prior, RowMode anchor,
                double dispersion)
      : job_(job), prior_(prior), anchor_(std::move(anchor)), dispersion_(dispersion) {
    const double precision = finder().find({}, {}, 1, rough).slope.curvatures.sum();
    penalties_ = {precision * unit_strength(job.task), precision / dispersion};
  }

  void run(Window window, ChainState& state, Rng& rng, Tally& tally) const override {
    constexpr Index walks_per_draw = 4;
    ModeFinder own = finder();
    RowMode mode = own.find(window.support_from(0), anchor_, state.penalty, rough);
    redraw_penalty(own, mode, rng);
    state.penalty = mode.penalty;
    const Matrix products = products_in(own, window);
    WindowSums sums{window};
    WindowSystem system{job_.task.problem, std::move(window), products, state.penalty,
                        Misfit{0, 1 / dispersion_}};
    double evidence = evidence_of(mode);
    for (Index step = 1; step <= walks_per_draw * draws_per_round; ++step) {
      WindowSystem trial = system;
      walk(prior_, trial, 1.0 / walks_per_draw, rng, nullptr);
      if (trial.window().inside != system.window().inside) {
        RowMode other = own.find(trial.window().support_from(0), mode, state.penalty, rough);
        const double next = evidence_of(other);
        if (std::log(rng.uniform()) <
            (next - trial.log_evidence()) - (evidence - system.log_evidence())) {
          system = std::move(trial);
          mode = std::move(other);
          evidence = next;
        }
      }
      add_state(system.window(), mode, sums);
      tally.intercept +=
          job_.shared() > 0 ? mode.coefficients(0) / (walks_per_draw * draws_per_round) : 0.0;
      if (step % walks_per_draw == 0) {
        tally.draws.push_back(draw_at(system.window(), mode, rng));
        tally.best_log_density =
            std::max(tally.best_log_density, evidence + log_prior_of(mode.penalty) +
                                                 prior_.log_density(tally.draws.back().support));
      }
    }
    tally.add(system.window(), sums, walks_per_draw * draws_per_round);
    state.support = tally.draws.back().support;
  }

  void scan(const std::vector<ChainState>& states, Vector& interest) override {
    const Linearised linear{job_, anchor_};
    for (const ChainState& state : states) {
      scan_from(linear.problem, prior_, state, Vector::Constant(1, 1 / dispersion_), interest);
    }
  }

  /// Moves the quadratic to the chains' mean.
  void adapt(const Vector& coefficients, double intercept) override {
    anchor_.columns = indices_of({0, coefficients.size()});
    std::erase_if(anchor_.columns, [&](Index column) { return coefficients(column) == 0; });
    const Vector used = entries_at(coefficients, anchor_.columns);
    anchor_.coefficients.setConstant(job_.shared() + used.size(), intercept);
    anchor_.coefficients.tail(used.size()) = used;
    anchor_.predictors = job_.rows.times(anchor_.columns, used).array() + intercept;
    anchor_.slope = job_.outcome.slope(anchor_.predictors, job_.weights);
  }

 private:
  [[nodiscard]] ModeFinder finder() const { return {job_, job_.weights}; }

  [[nodiscard]] double evidence_of(const Mode& mode) const {
    return laplace_evidence(job_, mode, mode.penalty / dispersion_, dispersion_);
  }

  [[nodiscard]] bool strength_is_given() const {
    return job_.task.options.prior_precision.strength().has_value();
  }

  /// Under separation the evidence stays level as the prior weakens, so effects are kept below
  /// about 10 for each standard deviation of a column, or ten times what the first fit expects.
  [[nodiscard]] double log_prior_of(double penalty) const {
    const bool too_weak =
        penalty < 0.01 * std::min(dispersion_ * unit_strength(job_.task), anchor_.penalty);
    return strength_is_given() ? 0 : too_weak ? -infinity : penalties_.log_density(penalty);
  }

  void redraw_penalty(ModeFinder& own, RowMode& mode, Rng& rng) const {
    double penalty = mode.penalty;
    double current = evidence_of(mode) + log_prior_of(penalty);
    for (Index step = 0; step < 2 && !strength_is_given(); ++step) {
      RowMode other;
      step_in_logarithm(penalty, current, penalty_step(std::ssize(mode.columns)), rng,
                        [&](double tried) {
                          other = own.find(mode.units, mode, tried, rough);
                          return evidence_of(other) + log_prior_of(tried);
                        });
      if (penalty != mode.penalty) {
        mode = std::move(other);
      }
    }
  }

  /// The quadratic on a window as a regression's cross-products, with the intercept integrated out.
  [[nodiscard]] Matrix products_in(ModeFinder& own, const Window& window) const {
    ColumnList list = own.read(window.columns);
    const Index width = std::ssize(list);
    list.push_back(anchor_.predictors.data());
    Matrix products = anchor_.slope.information(list);
    for (Index slot = 0; slot < width; ++slot) {
      products(slot, width) = products(width, slot) +=
          dot(Vector::Map(at(list, slot), anchor_.predictors.size()), anchor_.slope.gradient);
    }
    for (Index slot = 1; job_.shared() > 0 && slot <= width; ++slot) {
      add_scaled(products.col(slot), -products(0, slot) / products(0, 0), products.col(0));
    }
    return products.bottomRightCorner(width + 1 - job_.shared(), width + 1 - job_.shared());
  }

  void add_state(const Window& window, const Mode& mode, WindowSums& sums) const {
    for (Index slot = prior_.forced; slot < window.size(); ++slot) {
      sums.probabilities(slot) += at(window.inside, slot) ? 1 : 0;
    }
    Index next = job_.shared();
    for (const Index slot : window.support_slots()) {
      sums.coefficients(slot) += mode.coefficients(next++);
    }
  }

  [[nodiscard]] Draw draw_at(const Window& window, const Mode& mode, Rng& rng) const {
    Vector values = std::sqrt(dispersion_) * normal_vector(mode.coefficients.size(), rng);
    Cholesky(prior_of(job_, mode.columns, mode.penalty) + mode.information).solve_upper(values);
    values += mode.coefficients;
    return {window.support_from(prior_.forced), mode.columns, values.tail(std::ssize(mode.columns)),
            job_.shared() > 0 ? values(0) : 0.0};
  }

  const OutcomeTask& job_;
  const SupportPrior& prior_;
  RowMode anchor_;
  double dispersion_;
  PenaltyPrior penalties_;
};

}  // namespace infolith::detail::regression
