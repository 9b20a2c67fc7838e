#pragma once

#include <functional>
#include <vector>

#include <infolith/detail/belief/posterior_shape.hpp>
#include <infolith/planning/histogram.hpp>

namespace infolith::detail {

/// The members of a `ParticleBelief` that summarise its weighted points.
template <class Belief, class Latent>
class BeliefSummaries {
 public:
  /// The mean of the latent, or of `feature(latent)`: a number, an Eigen object or a list of them.
  template <class Feature = std::identity>
  [[nodiscard]] auto mean(const Feature& feature = {}) const {
    return shaped(feature, weighted_means(table(feature), weights()));
  }

  /// Of each coordinate.
  template <class Feature = std::identity>
  [[nodiscard]] auto variance(const Feature& feature = {}) const {
    return shaped(feature, weighted_variances(table(feature), weights()));
  }

  /// A matrix, or a number for a scalar.
  template <class Feature = std::identity>
  [[nodiscard]] auto covariance(const Feature& feature = {}) const {
    if constexpr (Arithmetic<std::invoke_result_t<const Feature&, const Latent&>>) {
      return variance(feature);
    } else {
      return weighted_covariance(table(feature), weights());
    }
  }

  /// For each coordinate, the least value with at least `level` of the weight at or below it.
  /// @throws std::invalid_argument unless 0 <= level <= 1.
  template <class Feature = std::identity>
  [[nodiscard]] auto quantile(double level, const Feature& feature = {}) const {
    const Checks check{"ParticleBelief::quantile"};
    return shaped(feature, weighted_quantiles(check, table(feature), weights(), level));
  }

  /// Of each coordinate, in `bins` equal bins from its least to its greatest value: a `Histogram`
  /// for a number, and otherwise a `std::vector` of them.
  /// @throws std::invalid_argument unless 1 <= bins <= 1,000,000, or if a value is NaN.
  template <class Feature = std::identity>
  [[nodiscard]] auto histogram(Index bins, const Feature& feature = {}) const {
    return detail::histograms_for<decltype(feature_at(feature, points().front()))>(
        spanning_histograms(table(feature), weights(), bins));
  }

  /// The same with bins of your own, for every coordinate.
  /// @throws std::invalid_argument unless there are two or more edges, and they ascend.
  template <Values Edges = std::vector<double>, class Feature = std::identity>
  [[nodiscard]] auto histogram(const Edges& edges, const Feature& feature = {}) const {
    return detail::histograms_for<decltype(feature_at(feature, points().front()))>(
        weighted_histograms(table(feature), weights(), detail::as_vector(binning, "edges", edges)));
  }

 private:
  [[nodiscard]] const std::vector<Latent>& points() const {
    return static_cast<const Belief&>(*this).points();
  }
  [[nodiscard]] const Eigen::VectorXd& weights() const {
    return static_cast<const Belief&>(*this).weights();
  }

  template <class Feature>
  [[nodiscard]] static auto feature_at(const Feature& feature, const Latent& x) {
    using Value = std::remove_cvref_t<std::invoke_result_t<const Feature&, const Latent&>>;
    static_assert(Owning<Value>, "infolith: the feature returns an Eigen expression; add .eval()");
    static_assert(HasCoordinates<Value>,
                  "infolith: summaries need numbers or vectors; pass a function from the latent to "
                  "one, as in belief.mean(&Latent::member)");
    return std::invoke(feature, x);
  }

  template <class Feature>
  [[nodiscard]] Columns table(const Feature& feature) const {
    return detail::coordinate_columns(Checks{"ParticleBelief"}, "every particle", points(),
                                      [&](const Latent& x) { return feature_at(feature, x); });
  }

  template <class Feature>
  [[nodiscard]] auto shaped(const Feature& feature, const Eigen::VectorXd& numbers) const {
    return detail::shaped_like(feature_at(feature, points().front()), numbers);
  }
};

}  // namespace infolith::detail
