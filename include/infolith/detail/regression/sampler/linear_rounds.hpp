#pragma once

#include <boost/random/gamma_distribution.hpp>

#include <infolith/detail/regression/sampler/background.hpp>
#include <infolith/detail/regression/sampler/scan.hpp>

namespace infolith::detail::regression {

[[nodiscard]] inline double draw_chi_squared(double degrees, Rng& rng) {
  return boost::random::gamma_distribution<double>{degrees / 2, 2}(rng);
}

/// Cross-products with the shared columns integrated out: the intercept's and the background's.
struct Absorbed {
  std::shared_ptr<const Cholesky> factor;  ///< L, of the shared columns' products with their prior.
  Matrix whitened;                         ///< L⁻¹ times their products with the others.
  Matrix products;                         ///< What is left of the others'.
  double log_occam = 0;

  /// L⁻¹ times the shared columns' products with what `coefficients` at `slots` leave of y.
  [[nodiscard]] Vector leftover(IndexSpan slots, const Vector& coefficients) const {
    Vector rest = whitened.col(whitened.cols() - 1);
    for (Index index = 0; index < coefficients.size(); ++index) {
      add_scaled(rest, -coefficients(index), whitened.col(at(slots, index)));
    }
    return rest;
  }
};

/// The rounds of y = intercept + Z w + background + noise. Student's noise is normal noise whose
/// precision is drawn for each row.
class LinearRounds final : public Rounds {
 public:
  LinearRounds(const Task& task, const SupportPrior& prior, const ChainRows& rows,
               const Background& background, double noise_degrees)
      : task_(task),
        prior_(prior),
        penalties_{penalty_unit(task.problem), static_cast<double>(task.problem.gram.rows)},
        rows_(rows),
        background_(background),
        noise_degrees_(noise_degrees),
        intercepts_(rows.constant.size() > 0 ? 1 : 0),
        shared_(rows.response.size(), intercepts_ + background.components.cols()),
        response_(rows.response) {
    std::copy_n(background.components.data(), background.components.size(),
                std::copy_n(rows.constant.data(), rows.constant.size(), shared_.data()));
    if (noise_degrees == infinity) {
      const Matrix products = products_of(shared_, rows.columns, {}, {}, {});
      factors_ = mapped(indices_of({0, std::ssize(background.variances)}),
                        [&](Index level) { return shared_factor(products, level); });
    }
    if (std::ssize(task.space.members) <= whole_window && noise_degrees == infinity) {
      Rng unused{0};
      const Vector all = window_chances(task.space, Vector::Zero(task.space.size()), 0);
      whole_products_ = products_in(draw_window(task.space, {}, all, unused), {});
    }
  }

  [[nodiscard]] Index background_components() const override {
    return shared_.cols() - intercepts_;
  }

  void run(Window window, ChainState& state, Rng& rng, Tally& tally) const override {
    const Matrix products = whole_products_ ? *whole_products_ : products_in(window, state);
    const double log_density = redraw_settings(window, products, state, rng);
    const Indices all = indices_of({0, std::ssize(window.columns)});
    const Absorbed absorbed = absorb(products, all, state.background_level);
    WindowSums sums{window};
    WindowSystem system{task_.problem, std::move(window), absorbed.products, state.penalty,
                        misfit_under(state.penalty)};
    const double offset = log_density - system.log_evidence();
    for (Index step = 0; step < draws_per_round; ++step) {
      walk(prior_, system, 1, rng, &sums);
      tally.draws.push_back(draw_from(system, absorbed, state.background_level, rng));
      tally.best_log_density =
          std::max(tally.best_log_density,
                   offset + system.log_evidence() + prior_.log_density(tally.draws.back().support));
    }
    tally.add(system.window(), sums, draws_per_round);
    Vector shared = absorbed.leftover(all, sums.coefficients / draws_per_round);
    absorbed.factor->solve_upper(shared);
    tally.intercept += intercepts_ > 0 ? shared(0) : 0.0;
    add_scaled(tally.background.head(shared.size() - intercepts_), 1,
               shared.tail(shared.size() - intercepts_));
    state.support = tally.draws.back().support;
    if (noise_degrees_ < infinity) {
      redraw_precisions(tally.draws.back(), state, rng);
    }
    if (!whole_products_) {
      state.target = target_of(system, absorbed, state);
    }
  }

  void scan(const std::vector<ChainState>& states, Vector& interest) override {
    Gram& gram = task_.problem.gram;
    const std::vector<Vector> products = rows_.columns.pass(
        filled_matrix(response_.rows(), std::ssize(states),
                      [&](Index row, Index chain) { return at(states, chain).target(row); }));
    for (Index chain = 0; chain < std::ssize(states); ++chain) {
      gram.keep_only(task_.space.columns_of(at(states, chain).support));
      gram.cross.col(0) = at(products, chain);
      gram.total(0) = sum_of_squares(at(states, chain).target);
      scan_from(task_.problem, prior_, at(states, chain), {}, interest);
    }
    gram.keep_only({});  // until the next scan they would only take memory
  }

 private:
  [[nodiscard]] Matrix products_in(const Window& window, const ChainState& state) const {
    return products_of(shared_, rows_.columns, window.columns, response_,
                       state.row_precisions.cwiseSqrt());
  }

  /// A given strength makes the penalty stand for the noise variance.
  [[nodiscard]] Misfit misfit_under(double penalty) const {
    Misfit misfit{task_.problem.free_rows, {}, 16 * epsilon * task_.problem.gram.weight};
    if (task_.precisions) {
      misfit.precision = (*task_.precisions)(0);
    } else if (const std::optional<double> strength = task_.options.prior_precision.strength()) {
      misfit.precision = *strength * std::pow(response_unit(task_.data, 0), 2) / penalty;
    }
    return misfit;
  }

  /// Of the shared columns' products with their prior, under one level of the background.
  [[nodiscard]] std::shared_ptr<const Cholesky> shared_factor(const Matrix& products,
                                                              Index level) const {
    const Index shared = level > 0 ? shared_.cols() : intercepts_;
    Matrix block = products.topLeftCorner(shared, shared);
    for (Index component = intercepts_; component < shared; ++component) {
      block(component, component) += 1 / at(background_.variances, level);
    }
    return std::make_shared<const Cholesky>(block);
  }

  /// Keeps the window's columns at `slots`, and the response.
  [[nodiscard]] Absorbed absorb(const Matrix& products, IndexSpan slots, Index level) const {
    Indices kept = mapped(slots, [&](Index slot) { return shared_.cols() + slot; });
    kept.push_back(products.cols() - 1);
    Absorbed absorbed{factors_.empty() ? shared_factor(products, level) : at(factors_, level),
                      {},
                      -submatrix(products, kept)};
    const Index shared = absorbed.factor->size();
    const double log_prior = level > 0 ? -static_cast<double>(shared - intercepts_) *
                                             std::log(at(background_.variances, level))
                                       : 0.0;
    absorbed.whitened = absorbed.factor->whitened(
        filled_matrix(shared, std::ssize(kept),
                      [&](Index row, Index column) { return products(row, at(kept, column)); }));
    add_self_product(absorbed.whitened, absorbed.products, Executor::serial());
    absorbed.products *= -1;
    absorbed.log_occam = (log_prior - absorbed.factor->log_determinant()) / 2;
    return absorbed;
  }

  /// Moves the background's variance and the penalty, given the support. Returns their log density
  /// with the evidence.
  double redraw_settings(const Window& window, const Matrix& products, ChainState& state,
                         Rng& rng) const {
    const Indices slots = window.support_slots();
    const Indices columns = window.columns_at(slots);
    const Index levels = std::ssize(background_.variances) - 1;
    const bool strength_given = task_.options.prior_precision.strength().has_value();
    const auto density = [&](const Absorbed& absorbed, Index level, double penalty) {
      return log_evidence(task_.problem, columns, absorbed.products, penalty,
                          misfit_under(penalty)) +
             absorbed.log_occam + at(background_.log_priors, level) +
             (strength_given ? 0.0 : penalties_.log_density(penalty));
    };
    Absorbed absorbed = absorb(products, slots, state.background_level);
    double current = density(absorbed, state.background_level, state.penalty);
    for (Index attempt = 0; attempt < 2 && levels > 0; ++attempt) {
      const Index step = attempt == 0 ? 1 + rng.below(levels) : rng.below(2) == 0 ? 1 : levels;
      const Index level = (state.background_level + step) % (levels + 1);
      Absorbed other = absorb(products, slots, level);
      if (const double next = density(other, level, state.penalty);
          std::log(rng.uniform()) < next - current) {
        state.background_level = level;
        absorbed = std::move(other);
        current = next;
      }
    }
    const double width = penalty_step(strength_given ? task_.problem.gram.rows : std::ssize(slots));
    for (Index step = 0; step < 3 && !(strength_given && task_.precisions); ++step) {
      step_in_logarithm(state.penalty, current, width, rng, [&](double penalty) {
        return density(absorbed, state.background_level, penalty);
      });
    }
    return current;
  }

  [[nodiscard]] Draw draw_from(const WindowSystem& system, const Absorbed& absorbed, Index level,
                               Rng& rng) const {
    const Misfit& misfit = system.misfit();
    const Indices slots = system.window().support_slots();
    Draw draw{system.window().support_from(prior_.forced), system.window().columns_at(slots),
              system.means(slots)};
    draw.noise_variance = misfit.precision ? 1 / *misfit.precision
                                           : std::max(system.unexplained(), misfit.least) /
                                                 draw_chi_squared(misfit.free_rows, rng);
    const double deviation = std::sqrt(draw.noise_variance);
    draw.coefficients += correlated_normal(Cholesky(system.covariance(slots)), deviation, rng);
    Vector shared = absorbed.leftover(slots, draw.coefficients);
    add_scaled(shared, deviation, normal_vector(shared.size(), rng));
    absorbed.factor->solve_upper(shared);
    draw.intercept = intercepts_ > 0 ? shared(0) : 0.0;
    draw.background = shared.tail(shared.size() - intercepts_);
    draw.background_variance = at(background_.variances, level) * draw.noise_variance;
    return draw;
  }

  /// y less the first shared columns times `weights`.
  [[nodiscard]] Vector without_shared(const Vector& weights) const {
    Vector rest = rows_.response;
    for (Index column = 0; column < weights.size(); ++column) {
      add_scaled(rest, -weights(column), shared_.col(column));
    }
    return rest;
  }

  void redraw_precisions(const Draw& draw, ChainState& state, Rng& rng) const {
    Vector shared = Vector::Constant(intercepts_ + draw.background.size(), draw.intercept);
    shared.tail(draw.background.size()) = draw.background;
    Vector residuals = without_shared(shared);
    add_scaled(residuals, -1, rows_.columns.times(draw.columns, draw.coefficients));
    state.row_precisions = filled_vector(residuals.size(), [&](Index row) {
      return draw_chi_squared(noise_degrees_ + 1, rng) /
             (noise_degrees_ + residuals(row) * residuals(row) / draw.noise_variance);
    });
  }

  /// The support's fit, plus what neither it nor the background explains, with outliers damped.
  [[nodiscard]] Vector target_of(const WindowSystem& system, const Absorbed& absorbed,
                                 const ChainState& state) const {
    const Indices slots = system.window().support_slots();
    const Vector means = system.means(slots);
    Vector shared = absorbed.leftover(slots, means);
    absorbed.factor->solve_upper(shared);
    Vector target = rows_.columns.times(system.window().columns_at(slots), means);
    const Vector rest = without_shared(shared);
    for (Index row = 0; row < target.size(); ++row) {
      const double trust = state.row_precisions.size() > 0 ? state.row_precisions(row) : 1.0;
      target(row) += trust * (rest(row) - target(row));
    }
    centre_along(rows_.constant, target);
    return target;
  }

  const Task& task_;
  const SupportPrior& prior_;
  PenaltyPrior penalties_;
  const ChainRows& rows_;
  const Background& background_;
  double noise_degrees_;
  Index intercepts_;
  Matrix shared_;  ///< The intercept's column, if any, then the background's components.
  Matrix response_;
  std::vector<std::shared_ptr<const Cholesky>> factors_;  ///< By level, under normal noise.
  std::optional<Matrix> whole_products_;                  ///< If they are the same in every round.
};

}  // namespace infolith::detail::regression
