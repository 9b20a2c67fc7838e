#pragma once

// The log posterior of one outcome in the chart of a smooth prior, with its curvature.

#include <cmath>
#include <utility>
#include <vector>

#include <infolith/detail/laplace/smooth_prior.hpp>
#include <infolith/detail/problem/structure.hpp>
#include <infolith/detail/routes/estimation.hpp>

namespace infolith::detail {

/// The gradient of a log density and minus its Hessian, of which the lower triangle counts.
struct Curvature {
  Eigen::VectorXd gradient;
  Columns precision;
};

/// `count` copies of a point.
[[nodiscard]] inline Columns copies_of(const Eigen::VectorXd& x, Index count) {
  Columns points(x.size(), count);
  for (Index k = 0; k < count; ++k) {
    points.col(k) = x;
  }
  return points;
}

/// Adds the curvature of `f`, which values columns, at `x`, where it is `centre`, by differences.
template <class Function>
void add_differences(const Function& f, const Eigen::VectorXd& x, double centre,
                     const Eigen::VectorXd& steps, Curvature& curvature) {
  constexpr Index batch = 16;  // coordinates whose points are valued together
  Eigen::VectorXd above(x.size());
  for (Index first = 0; first < x.size(); first += batch) {
    const Index end = std::min(first + batch, x.size());
    // For each coordinate k: a step down, a step up, and a step up along with each earlier one.
    Columns points = copies_of(x, (end - first) * (first + end + 3) / 2);
    for (Index k = first, place = 0; k < end; ++k) {
      points(k, place++) -= steps[k];
      points(k, place++) += steps[k];
      for (Index j = 0; j < k; ++j, ++place) {
        points(k, place) += steps[k];
        points(j, place) += steps[j];
      }
    }
    const Eigen::ArrayXd values = f(points);
    for (Index k = first, place = 0; k < end; ++k) {
      const double below = values[place++];
      above[k] = values[place++];
      curvature.gradient[k] += (above[k] - below) / (2 * steps[k]);
      curvature.precision(k, k) += (2 * centre - above[k] - below) / (steps[k] * steps[k]);
      for (Index j = 0; j < k; ++j) {
        curvature.precision(k, j) +=
            (above[k] + above[j] - centre - values[place++]) / (steps[k] * steps[j]);
      }
    }
  }
}

/// The derivatives of an outcome's log density by a column of Gaussian `moments`, each scaled to a
/// variance of 1. For a residual r in units of the noise, a mean has r and a standard deviation
/// (r^2 - 1) / sqrt 2.
[[nodiscard]] inline Eigen::VectorXd gaussian_scores(const GaussianChannel& channel,
                                                     const Columns& moments, Index column,
                                                     const double* outcome) {
  const Index outputs = channel.outputs(moments);
  Eigen::VectorXd scores(moments.rows());
  for (Index row = 0; row < outputs; ++row) {
    scores[row] = outcome[row] - moments(row, column);
  }
  if (channel.noise != nullptr) {
    channel.noise->whiten(scores.data(), outputs);
  }
  for (Index row = outputs; row < moments.rows(); ++row) {
    const double residual = scores[row - outputs] /= moments(row, column);
    scores[row] = (residual * residual - 1) / std::numbers::sqrt2;
  }
  return scores;
}

/// Gaussian noise needs only the model's first derivatives, by Fisher scoring; other likelihoods
/// need second differences.
class LogPosterior {
 public:
  /// `shape` holds a latent. It refers to all its arguments, and adds what it spends to `cost`.
  LogPosterior(const Measurement& measurement, const PriorFit& prior, const Store& shape,
               const Store& outcomes, Index which, Cost& cost)
      : measurement_(measurement),
        channel_(measurement.channel),
        prior_(prior),
        shape_(shape),
        outcomes_(outcomes),
        which_(which),
        steps_(second_step * prior.scale),
        cost_(cost) {}

  /// The most evaluations of the likelihood that one `add_curvature` takes.
  [[nodiscard]] static double curvature_cost(const Channel& channel, Index size) {
    return static_cast<double>(channel.is_gaussian() ? size : size * (size + 3) / 2);
  }

  [[nodiscard]] const PriorFit& prior() const { return prior_; }

  /// Under Gaussian noise, from the last `add_curvature`: the prior's share of the gradient, and
  /// the slopes that turn `gaussian_scores` into the outcome's share.
  [[nodiscard]] const Eigen::VectorXd& prior_gradient() const { return prior_gradient_; }
  [[nodiscard]] const Columns& noise_slopes() const { return noise_slopes_; }

  /// The prior's own log density in the chart, at the point `x` that was valued last.
  [[nodiscard]] double log_prior(const Eigen::VectorXd& x) const {
    return last_.log_priors[0] + prior_.chart.log_stretch(x.data());
  }

  [[nodiscard]] double value(const Eigen::VectorXd& x) try {
    const Columns point = copies_of(x, 1);
    last_ = supported(point);
    last_prior_ = prior_part(point, last_)[0];
    return last_prior_ + likelihood_part(last_)[0];
  } catch (const std::domain_error&) {
    pass_on_unless_remote(x);
    return -infinity;
  }

  /// At the point that was valued last. False at the edge of the support.
  [[nodiscard]] bool add_curvature(const Eigen::VectorXd& x, double centre,
                                   Curvature& curvature) try {
    const bool whole = !channel_.is_gaussian() && !measurement_.structure.derivatives;
    const auto f = [&](const Columns& points) {
      const Supported inside = supported(points);
      Eigen::ArrayXd logs = prior_part(points, inside);
      if (whole) {
        logs += likelihood_part(inside);
      }
      return logs;
    };
    const auto finite = [&] {
      return std::isfinite(curvature.gradient.sum() + curvature.precision.sum());
    };
    if (whole || !prior_.close) {
      add_differences(f, x, whole ? centre : last_prior_, steps_, curvature);
    } else {
      curvature.precision += prior_.precision;
      for (Index k = 0; k < x.size(); ++k) {
        curvature.gradient -= (x[k] - prior_.centre[k]) * prior_.precision.col(k);
      }
    }
    if (finite() && channel_.is_gaussian()) {
      add_fisher_scoring(x, curvature);
    } else if (finite() && !whole) {
      add_given_derivatives(x, curvature);
    }
    return finite();
  } catch (const std::domain_error&) {
    pass_on_unless_remote(x);
    return false;
  }

 private:
  static constexpr double second_step = 1e-4;  // in units of the prior's spread
  static constexpr double first_step = 0.01;   // in units of that

  /// A search may stray where the prior all but never draws, and a sound model may overflow there.
  /// That only ends the step.
  void pass_on_unless_remote(const Eigen::VectorXd& x) const {
    constexpr double remote = 4;  // in units of the prior's spread
    if ((x - prior_.centre).cwiseQuotient(prior_.scale).norm() < remote) {
      throw;
    }
  }

  [[nodiscard]] Supported supported(const Columns& points) const {
    cost_.evaluations += static_cast<double>(measurement_.prior.density_runs * points.cols());
    return within_support(measurement_.check(), measurement_.prior, shape_,
                          prior_.chart.to_latent(points));
  }

  [[nodiscard]] Eigen::ArrayXd prior_part(const Columns& points, const Supported& inside) const {
    Eigen::ArrayXd logs = inside.log_priors;
    for (const Index k : inside.columns) {
      logs[k] = prior_.close ? prior_.log_density(&points(0, k))
                             : logs[k] + prior_.chart.log_stretch(&points(0, k));
    }
    return logs;
  }

  [[nodiscard]] Eigen::ArrayXd likelihood_part(const Supported& inside) {
    Eigen::ArrayXd logs = Eigen::ArrayXd::Zero(inside.log_priors.size());
    predictions_ = predict(inside.latents);
    const Eigen::ArrayXd fits = log_densities(channel_, outcomes_, which_, *predictions_);
    for (Index k = 0; k < fits.size(); ++k) {
      logs[at(inside.columns, k)] = fits[k];
    }
    return logs;
  }

  /// The chart's own curvature is left out, as in the method of Gauss and Newton.
  void add_given_derivatives(const Eigen::VectorXd& x, Curvature& curvature) {
    ++cost_.evaluations;
    const Columns given = measurement_.structure.derivatives(outcomes_, which_, *last_.latents);
    const Eigen::VectorXd slopes =
        filled_vector(x.size(), [&](Index k) { return prior_.chart.slope(k, x[k]); });
    for (Index k = 0; k < x.size(); ++k) {
      curvature.gradient[k] += given(k, 0) * slopes[k];
      for (Index j = 0; j <= k; ++j) {
        curvature.precision(k, j) -= given(k, 1 + j) * slopes[k] * slopes[j];
      }
    }
  }

  [[nodiscard]] Stored predict(const Stored& latents) {
    cost_.evaluations += static_cast<double>(latents->size());
    return predict_all(channel_, latents);
  }

  /// The derivatives of the Gaussian moments: from the model's own Jacobian, or forward
  /// differences.
  [[nodiscard]] Columns slopes_at(const Eigen::VectorXd& x) {
    const Columns& here = numbers_of(*predictions_);
    const Index outputs = as_gaussian(channel_).outputs(here);
    const Structure& structure = measurement_.structure;
    Columns slopes;
    if (structure.jacobian) {
      ++cost_.evaluations;
      slopes = structure.jacobian(*last_.latents);
      measurement_.check().that(slopes.rows() == outputs && slopes.cols() == x.size(),
                                "the model's jacobian must be ", outputs, " x ", x.size(),
                                ", but is ", slopes.rows(), " x ", slopes.cols());
      for (Index k = 0; k < x.size(); ++k) {
        slopes.col(k) *= prior_.chart.slope(k, x[k]);
      }
      if (outputs == here.rows() || !std::isfinite(slopes.sum())) {
        return slopes;
      }
      for (Index k = 0; k < slopes.size(); ++k) {  // the noise moves with the prediction
        slopes.data()[k] =
            here(k % outputs, 0) + first_step * steps_[k / outputs] * slopes.data()[k];
      }
      slopes = structure.moments_at(slopes);
    } else {
      Columns points = copies_of(x, x.size());
      points.diagonal() += first_step * steps_;
      Indices kept;
      const Stored moved = prior_.close
                               ? supported(points).latents
                               : shape_.with_coordinates(prior_.chart.to_latent(points), kept);
      if (moved->size() < x.size()) {
        return {};
      }
      slopes = as_gaussian(channel_).moments(*moved, {0, x.size()});
      cost_.evaluations += static_cast<double>(x.size());
      measurement_.check().size("every prediction", slopes.rows(), here.rows());
    }
    for (Index k = 0; k < x.size(); ++k) {
      const double step = (x[k] + first_step * steps_[k]) - x[k];  // as it was rounded
      slopes.col(k) = (slopes.col(k) - here.col(0)) * (1 / step);
    }
    return slopes;
  }

  void add_fisher_scoring(const Eigen::VectorXd& x, Curvature& curvature) {
    const GaussianChannel& channel = as_gaussian(channel_);
    const Columns& here = numbers_of(*predictions_);
    const Index outputs = channel.outputs(here);
    prior_gradient_ = curvature.gradient;
    Columns& slopes = noise_slopes_ = slopes_at(x);
    if (slopes.rows() != here.rows()) {
      curvature.gradient.setConstant(infinity);
      return;
    }
    if (channel.noise != nullptr) {
      channel.noise->whiten(slopes.data(), outputs, slopes.cols());
    }
    for (Index row = outputs; row < here.rows(); ++row) {
      const double precision = 1 / here(row, 0);
      for (Index k = 0; k < x.size(); ++k) {
        slopes(row - outputs, k) *= precision;
        slopes(row, k) *= precision * std::numbers::sqrt2;
      }
    }
    const Eigen::VectorXd scores =
        gaussian_scores(channel, here, 0, &numbers_of(outcomes_)(0, which_));
    for (Index k = 0; k < x.size(); ++k) {
      curvature.gradient[k] += slopes.col(k).dot(scores);
      for (Index j = 0; j <= k; ++j) {
        curvature.precision(k, j) += slopes.col(k).dot(slopes.col(j));
      }
    }
  }

  const Measurement& measurement_;
  const Channel& channel_;
  const PriorFit& prior_;
  const Store& shape_;
  const Store& outcomes_;
  Index which_;
  Eigen::VectorXd steps_;
  Cost& cost_;
  Supported last_;  // this and the next two belong to the point that was valued last
  Stored predictions_;
  double last_prior_ = 0;
  Eigen::VectorXd prior_gradient_;
  Columns noise_slopes_;
};

}  // namespace infolith::detail
