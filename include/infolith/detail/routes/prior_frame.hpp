#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <infolith/detail/routes/importance_sampler.hpp>

namespace infolith::detail {

template <class Latent>
concept RealVector = EigenPlain<Latent> &&(Latent::IsVectorAtCompileTime != 0) &&
                     std::same_as<typename Latent::Scalar, double>;

/// A prior with a density over a double or an Eigen vector of doubles.
template <class Prior>
concept SmoothPrior = DensityPrior<Prior> &&
    (std::same_as<LatentOf<Prior>, double> || RealVector<LatentOf<Prior>>);

template <class Latent>
[[nodiscard]] decltype(auto) as_latent(const Eigen::VectorXd& x) {
  if constexpr (std::same_as<Latent, double>) {
    return double{x[0]};
  } else if constexpr (std::same_as<Latent, Eigen::VectorXd>) {
    return (x);
  } else {
    return Latent(Latent::Map(x.data(), x.size()));
  }
}

template <class Latent>
[[nodiscard]] Eigen::VectorXd as_coordinates(const Latent& x) {
  const auto& column = as_column(x);
  return Eigen::VectorXd::Map(column.data(), column.size());
}

/// The scale of each coordinate of a prior, from its quartiles.
///
/// Importance weights need a normalised density over the real numbers, and any other function would
/// shift the whole bracket. So there is no scale if the draws repeat, as a discrete coordinate's
/// do, or if `log_density` fails the identity E_p[g / (p + g)] = E_g[p / (p + g)] for a normal g.
template <class Prior>
[[nodiscard]] std::optional<Eigen::VectorXd> smooth_prior_scale(std::string_view function,
                                                                const Prior& prior, Rng rng) {
  constexpr Index count = 2048;
  const auto latents = draw_latents(prior, {0, count}, std::nullopt, rng);
  const Index size = as_column(latents.front()).size();
  PointColumns<double> sorted(count, size);
  for (Index j = 0; j < count; ++j) {
    Checks{function}.size("every latent", as_column(at(latents, j)).size(), size);
    sorted.row(j) = as_coordinates(at(latents, j));
  }
  if (size == 0 || !sorted.allFinite()) {
    return std::nullopt;
  }
  for (Index k = 0; k < size; ++k) {
    double* first = &sorted(0, k);
    std::sort(first, first + count);
    if (std::adjacent_find(first, first + count) != first + count) {
      return std::nullopt;
    }
  }
  const Eigen::VectorXd centre = sorted.row(count / 2);
  const Eigen::VectorXd scale = (sorted.row(3 * count / 4) - sorted.row(count / 4)) / 1.349;

  const double log_peak = -(scale.array().log() + 0.5 * log_two_pi).sum();
  const auto log_odds = [&](const Eigen::VectorXd& x) {
    return checked_log_density(function, "the prior", prior, as_latent<LatentOf<Prior>>(x)) -
           log_peak + 0.5 * (x - centre).cwiseQuotient(scale).squaredNorm();
  };
  Eigen::ArrayXd excess(count);
  for (Index j = 0; j < count; ++j) {
    const Eigen::VectorXd normal = centre + scale.cwiseProduct(normal_vector(size, rng));
    excess[j] = 1 / (1 + std::exp(log_odds(as_coordinates(at(latents, j))))) -
                1 / (1 + std::exp(-log_odds(normal)));
  }
  const Mean mismatch = mean_of(excess);
  return std::abs(mismatch.value) <= 5 * mismatch.error + 1e-9 ? std::optional(scale)
                                                               : std::nullopt;
}

}  // namespace infolith::detail
