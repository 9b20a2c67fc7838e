#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <infolith/detail/routes/laplace_fit.hpp>
#include <infolith/detail/routes/prior_frame.hpp>

namespace infolith::detail {

/// The log posterior of one outcome, for `fit_mode`. Gaussian noise needs only the model's first
/// derivatives, by Fisher scoring; other likelihoods need second differences.
template <class Channel, class Prior>
class LogPosterior {
  using Latent = typename Channel::Latent;
  using Prediction = typename Channel::Prediction;

 public:
  using Scalar = double;

  LogPosterior(const Channel& channel, const Prior& prior, const typename Channel::Outcome& y,
               const Eigen::VectorXd& scale, Cost& cost)
      : channel_(channel), prior_(prior), y_(y), steps_(1e-4 * scale), cost_(cost) {}

  /// The most evaluations that one `add_curvature` takes.
  [[nodiscard]] static double curvature_cost(double size) {
    return GaussianFamily<typename Channel::Family> ? size : size * (size + 3) / 2;
  }

  [[nodiscard]] double value(const Eigen::VectorXd& x) {
    log_prior_ = log_prior(x);
    if (log_prior_ == -infinity) {
      return -infinity;
    }
    prediction_.emplace(predict(x));
    return log_prior_ + channel_.log_density(y_, *prediction_);
  }

  [[nodiscard]] bool add_curvature(const Eigen::VectorXd& x, double centre, Curvature& curvature) {
    const auto of_prior = [this](const Eigen::VectorXd& point) { return log_prior(point); };
    if constexpr (GaussianFamily<typename Channel::Family>) {
      return add_differences(of_prior, x, log_prior_, steps_, curvature) &&
             add_fisher_scoring(x, centre - log_prior_, curvature);
    } else if constexpr (differentiable) {
      const auto& latent = as_latent<Latent>(x);
      ++cost_.evaluations;
      curvature.gradient +=
          as_coordinates(channel_.likelihood().log_density_gradient(y_, latent, channel_.action()));
      curvature.precision -=
          as_column(channel_.likelihood().log_density_hessian(y_, latent, channel_.action()));
      return add_differences(of_prior, x, log_prior_, steps_, curvature);
    } else {
      const auto whole = [this](const Eigen::VectorXd& point) { return value(point); };
      return add_differences(whole, x, centre, steps_, curvature);
    }
  }

 private:
  using Action = std::remove_cvref_t<decltype(std::declval<Channel>().action())>;
  using Likelihood = std::remove_cvref_t<decltype(std::declval<Channel>().likelihood())>;
  static constexpr bool differentiable = DifferentiableLikelihood<Likelihood, Latent, Action>;

  [[nodiscard]] double log_prior(const Eigen::VectorXd& x) const {
    return x.allFinite()
               ? checked_log_density(channel_.function(), "the prior", prior_, as_latent<Latent>(x))
               : -infinity;
  }

  [[nodiscard]] Prediction predict(const Eigen::VectorXd& x) {
    ++cost_.evaluations;
    return channel_.predict(as_latent<Latent>(x));
  }

  /// The model's own Jacobian, or forward differences.
  [[nodiscard]] PointColumns<double> jacobian(Eigen::VectorXd x) {
    const auto& here = as_column(*prediction_);
    if constexpr (requires(const Latent& point) {
                    channel_.likelihood().model().jacobian(point, channel_.action());
                  }) {
      ++cost_.evaluations;
      PointColumns<double> given = as_column(
          channel_.likelihood().model().jacobian(as_latent<Latent>(x), channel_.action()));
      Checks{channel_.function()}.that(given.rows() == here.size() && given.cols() == x.size(),
                                       "the model's jacobian must be ", here.size(), " x ",
                                       x.size(), ", but is ", given.rows(), " x ", given.cols());
      return given;
    } else {
      PointColumns<double> slopes(here.size(), x.size());
      for (Index k = 0; k < x.size(); ++k) {
        const double own = std::exchange(x[k], x[k] + 0.01 * steps_[k]);
        const Prediction moved = predict(x);
        Checks{channel_.function()}.size("every prediction", as_column(moved).size(), here.size());
        slopes.col(k) = (as_column(moved) - here) / (x[k] - own);
        x[k] = own;
      }
      return slopes;
    }
  }

  [[nodiscard]] bool add_fisher_scoring(const Eigen::VectorXd& x, double log_likelihood,
                                        Curvature& curvature) {
    PointColumns<double> slopes = jacobian(x);
    if (!slopes.allFinite()) {
      return false;
    }
    if constexpr (is_varying_gaussian<typename Channel::Family>) {
      for (Index k = 0; k < x.size(); ++k) {  // the noise moves with the prediction
        const double step = 0.01 * steps_[k];
        const Eigen::VectorXd moved = as_column(*prediction_) + step * slopes.col(k);
        curvature.gradient[k] +=
            (channel_.log_density(y_, as_latent<Prediction>(moved)) - log_likelihood) / step;
      }
      slopes.array().colwise() /= channel_.family().deviations(*prediction_).array();
    } else {
      Eigen::VectorXd residual = as_column(y_) - as_column(*prediction_);
      channel_.family().whiten_columns(residual);
      channel_.family().whiten_columns(slopes);
      curvature.gradient += slopes.transpose().lazyProduct(residual);
    }
    curvature.precision += slopes.transpose().lazyProduct(slopes);
    return curvature.gradient.allFinite() && curvature.precision.allFinite();
  }

  const Channel& channel_;
  const Prior& prior_;
  const typename Channel::Outcome& y_;
  Eigen::VectorXd steps_;
  Cost& cost_;
  double log_prior_ = 0;  // this and the prediction belong to the last point valued
  std::optional<Prediction> prediction_;
};

/// A `LaplaceMixture` as a prior over the user's latent type.
template <class Latent>
struct LaplaceProposal {
  LaplaceMixture mixture;

  [[nodiscard]] Latent sample(Rng& rng) const { return as_latent<Latent>(mixture.sample(rng)); }

  [[nodiscard]] double log_density(const Latent& x) const {
    if constexpr (std::same_as<Latent, Eigen::VectorXd>) {
      return mixture.log_density(x);
    } else {
      return mixture.log_density(as_coordinates(x));
    }
  }
};

/// Draws groups by importance sampling from Laplace fits. The fits start at the prior draws that
/// explain each outcome best. A mode that they miss widens the bracket, which raises the inner
/// size, and the number of starts grows with that.
template <class Channel, class Prior>
class LaplaceGroups {
 public:
  LaplaceGroups(const Channel& channel, const Prior& prior, Eigen::VectorXd scale)
      : channel_(channel), prior_(prior), scale_(std::move(scale)) {}

  [[nodiscard]] Cost most_cost(double outer, double inner) const {
    const auto starts = static_cast<double>(start_count(static_cast<Index>(inner)));
    const double step = newton_backtracks + LogPosterior<Channel, Prior>::curvature_cost(
                                                static_cast<double>(scale_.size()));
    const double pool = pool_per_start * starts;
    return Cost{outer * (1 + inner + starts * (1 + newton_iterations * step)), 0} +
           prediction_cost<Channel>(pool) + density_cost<Channel>(outer * pool);
  }

  [[nodiscard]] GroupMeans draw(Index outer, Index inner, Rng& rng) const {
    const Index starts = start_count(inner);
    const auto pool = draw_latents(prior_, {0, pool_per_start * starts}, std::nullopt, rng);
    const auto predictions = predict_all(channel_, pool);
    const auto propose = [&](const typename Channel::Outcome& y, Cost& cost) {
      std::vector<std::pair<double, Index>> misfits;
      misfits.reserve(pool.size());
      for (Index j = 0; j < std::ssize(pool); ++j) {
        misfits.emplace_back(-channel_.log_density(y, at(predictions, j)), j);
      }
      cost = cost + density_cost<Channel>(static_cast<double>(pool.size()));
      std::partial_sort(misfits.begin(), misfits.begin() + starts, misfits.end());
      LogPosterior<Channel, Prior> posterior(channel_, prior_, y, scale_, cost);
      LaplaceProposal<typename Channel::Latent> proposal;
      for (Index start = 0; start < starts; ++start) {
        proposal.mixture.add(
            fit_mode(posterior, as_coordinates(at(pool, at(misfits, start).second)), scale_));
      }
      proposal.mixture.finish();
      return proposal;
    };
    GroupMeans means = importance_group(channel_, prior_, propose, outer, inner, rng);
    means.evaluations += prediction_cost<Channel>(static_cast<double>(pool.size())).evaluations;
    return means;
  }

 private:
  static constexpr Index pool_per_start = 8;

  [[nodiscard]] static Index start_count(Index inner) {
    return std::clamp<Index>(inner * inner / 1024, 1, 96);
  }

  const Channel& channel_;
  const Prior& prior_;
  Eigen::VectorXd scale_;
};

/// Nothing if the prior is not smooth after all. The sampler refers to `channel` and `prior`.
template <class Channel, class Prior>
[[nodiscard]] std::optional<BracketSampler> laplace_sampler(const Channel& channel,
                                                            const Prior& prior,
                                                            Estimation& estimation) {
  if constexpr (SmoothPrior<Prior>) {
    const auto find_scale = [&, key = estimation.next_key()](Index) {
      return smooth_prior_scale(channel.function(), prior, Rng{key});
    };
    if (auto scale = estimation.options().executor.map(1, find_scale).front()) {
      const LaplaceGroups<Channel, Prior> groups(channel, prior, std::move(*scale));
      return BracketSampler{
          .route = Route::laplace,
          .draw = [groups](Index outer, Index inner,
                           Rng& rng) { return groups.draw(outer, inner, rng); },
          .most_cost = [groups](double outer,
                                double inner) { return groups.most_cost(outer, inner); },
          .first_inner = 16,
          .largest_group = 256};
    }
  }
  return std::nullopt;
}

}  // namespace infolith::detail
