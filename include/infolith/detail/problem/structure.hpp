#pragma once

// The optional members of a model that open faster routes to information.

#include <functional>

#include <infolith/detail/problem/source.hpp>
#include <infolith/detail/problem/typed_channel.hpp>

namespace infolith::detail {

/// Additive noise is `scale` times a draw from this distribution.
struct NoiseShape {
  double scale = 1;
  std::function<double(double)> log_density{};
  std::function<double(double)> cumulative{};
  std::function<double(double)> inverse_cdf{};
};

/// Each call is empty unless the model offers it. `latent` is a store of one.
struct Structure {
  std::function<Columns()> linear_map{};  ///< With the next, for a linear model of a normal prior.
  std::function<Columns()> prior_covariance{};
  NoiseShape additive{};
  std::function<Columns(const Store& latent)> jacobian{};
  /// For varying Gaussian noise: `GaussianChannel::moments` at given means.
  std::function<Columns(const Columns& means)> moments_at{};
  /// The gradient of an outcome's log density in the latent, then the columns of its Hessian.
  std::function<Columns(const Store& outcomes, Index which, const Store& latent)> derivatives{};
  std::function<Source(const Store& outcomes, Index which)> proposal{};
};

/// All that the routes know of the user's model.
struct Measurement {
  const Source& prior;
  const Channel& channel;
  const Structure& structure;
  SharedDevice device{};  ///< For the sums over its inner samples.

  [[nodiscard]] const Checks& check() const { return channel.traits.check; }
};

template <class Latent>
concept RealCoordinates = std::same_as<Latent, double> ||
    (EigenPlain<Latent> && (Latent::IsVectorAtCompileTime != 0) &&
     std::same_as<typename Latent::Scalar, double>);

/// A double or an Eigen vector of them, from one column.
template <class T>
[[nodiscard]] T from_column(const Columns& columns, Index k) {
  if constexpr (Arithmetic<T>) {
    return columns(0, k);
  } else {
    T value;
    value.resize(columns.rows());
    std::copy_n(&columns(0, k), columns.rows(), value.data());
    return value;
  }
}

/// The model inside a ready-made likelihood. Any other likelihood stands for itself.
template <class L>
[[nodiscard]] const auto& model_in(const L& likelihood) {
  if constexpr (requires {
                  likelihood.model();
                  likelihood.family();
                }) {
    return likelihood.model();
  } else {
    return likelihood;
  }
}

template <class L>
using ModelIn = std::remove_cvref_t<decltype(model_in(std::declval<const L&>()))>;

/// What only `mutual_information` asks of a prior: its density, its quantiles, its conditional
/// sampler, and a discrete Boost.Math distribution's points unless they are too many to pay.
template <class Belief, bool simulated = false, class P>
[[nodiscard]] Source full_source(const Checks& check, const P& prior) {
  using X = LatentOf<P>;
  Source source = source_of<X>(check, prior);
  source.subject = subject_of<Belief>;
  if constexpr (TargetPrior<P> && (FinitePrior<P> || !ConditionalPrior<P> || simulated)) {
    add_targets(source, check, prior);
  } else if constexpr (TargetPrior<P>) {
    if constexpr (Categorical<TargetOf<P>>) {
      add_targets(source, check, prior);
    }
  } else if constexpr (DensityPrior<P>) {
    add_density<X>(source, prior);
  }
  if constexpr (ConditionalPrior<P>) {
    add_conditional(source, prior);
  }
  if constexpr (QuantilePrior<P>) {
    source.uniform_count = prior.uniform_count();
    source.from_uniforms = [&prior](const Columns& uniforms) {
      return store_each<X>(uniforms.cols(), [&](Index k) {
        return prior.from_uniforms(
            std::span<const double>(&uniforms(0, k), to_size(uniforms.rows())));
      });
    };
  }
  if constexpr (is_discrete_boost<P> && !simulated) {
    constexpr double tail = 1e-15;
    constexpr double most_points = 4096;
    const double first = prior.inverse_cdf(tail);
    if (const double count = prior.inverse_cdf(1 - tail) - first + 1; count <= most_points) {
      source.exact = true;
      source.points = [first](IndexSpan indices) {
        return store_each<double>(std::ssize(indices), [&](Index k) {
          return first + static_cast<double>(at(indices, k));
        });
      };
      source.weights.resize(static_cast<Index>(count));
      for (Index k = 0; k < source.weights.size(); ++k) {
        source.weights[k] = std::exp(prior.log_density(first + static_cast<double>(k)));
      }
    }
  }
  return source;
}

/// One outcome of a channel, in the likelihood's own type.
template <class L, class X, class Action>
[[nodiscard]] OutcomeOf<L, X, Action> outcome_at(const Checks& check, const Store& outcomes,
                                                 Index which) {
  using Outcome = OutcomeOf<L, X, Action>;
  if constexpr (GaussianLikelihood<L, X, Action>) {
    return each_output(
        from_column<Outcome>(outcomes.pick({&which, 1})->coordinates(check), 0),
        [](double y) { return has_lognormal_noise<L, X, Action> ? std::exp(y) : y; });
  } else {
    return at(items_of<Outcome>(outcomes), which);
  }
}

/// What Laplace fits can use in place of differences.
template <class X, class L, class Action>
void add_derivatives(Structure& structure, const Checks& check, const L& likelihood,
                     const Action& action) {
  using Steps = TwoSteps<L, X, Action>;
  // A model's Jacobian is of use only if the means are its outputs, and give the noise.
  if constexpr (GaussianLikelihood<L, X, Action> && DifferentiableModel<ModelIn<L>, X, Action> &&
                !has_lognormal_noise<L, X, Action> && HasCoordinates<typename Steps::Prediction>) {
    structure.jacobian = [&](const Store& latent) -> Columns {
      return as_column(model_in(likelihood).jacobian(items_of<X>(latent).front(), action));
    };
    structure.moments_at = [&](const Columns& means) {
      Columns moments;
      for (Index k = 0; k < means.cols(); ++k) {
        write_moments(likelihood.family(), from_column<typename Steps::Prediction>(means, k), k,
                      means.cols(), moments);
      }
      return moments;
    };
  } else if constexpr (!GaussianLikelihood<L, X, Action> &&
                       DifferentiableLikelihood<L, X, Action>) {
    structure.derivatives = [&, check](const Store& outcomes, Index which, const Store& latent) {
      const auto y = outcome_at<L, X, Action>(check, outcomes, which);
      const X& x = items_of<X>(latent).front();
      const Index size = std::ssize(coordinates_of(x));
      const auto gradient = likelihood.log_density_gradient(y, x, action);
      const Columns hessian = as_column(likelihood.log_density_hessian(y, x, action));
      check.size("log_density_gradient", std::ssize(coordinates_of(gradient)), size);
      check.size("log_density_hessian", hessian.size(), size * size);
      Columns both(size, 1 + size);
      std::copy_n(hessian.data(), size * size,
                  std::copy_n(coordinates_of(gradient).data(), size, both.data()));
      return both;
    };
  }
}

/// The structure refers to the prior, the likelihood and the action.
template <class P, class L, class Action>
[[nodiscard]] Structure structure_of([[maybe_unused]] const Checks& check,
                                     [[maybe_unused]] const P& prior,
                                     [[maybe_unused]] const L& likelihood,
                                     [[maybe_unused]] const Action& action) {
  using X = LatentOf<P>;
  using Family = typename TwoSteps<L, X, Action>::Family;
  Structure structure;
  if constexpr (std::same_as<Family, GaussianNoise> && LinearModel<ModelIn<L>, Action> &&
                NormalPrior<P>) {
    structure.linear_map = [&]() -> Columns {
      return Eigen::MatrixXd(model_in(likelihood).linear_map(action));
    };
    structure.prior_covariance = [&]() -> Columns {
      return Eigen::MatrixXd(prior.normal_covariance());
    };
  }
  if constexpr (is_additive<Family>) {
    const auto noise = likelihood.family().unscaled();
    structure.additive = {likelihood.family().scale(),
                          [noise](double x) { return noise.log_density(x); },
                          [noise](double x) { return noise.cumulative(x); },
                          [noise](double u) { return noise.inverse_cdf(u); }};
  }
  if constexpr (DensityPrior<P> && !TargetPrior<P> && RealCoordinates<X>) {
    add_derivatives<X>(structure, check, likelihood, action);
  }
  if constexpr (DensityPrior<P> && !TargetPrior<P> && ProposalLikelihood<L, X, Action>) {
    structure.proposal = [&, check](const Store& outcomes, Index which) {
      const auto guess =
          likelihood.proposal(outcome_at<L, X, Action>(check, outcomes, which), action);
      const auto object = std::make_shared<const PriorObject<decltype(guess)>>(as_prior(guess));
      Source source = source_of<X>(check, *object);
      add_density<X>(source, *object);
      source.owner = object;
      return source;
    };
  }
  return structure;
}

}  // namespace infolith::detail
