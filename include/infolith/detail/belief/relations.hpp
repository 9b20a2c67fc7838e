#pragma once

// Exact linear relations between features of a prior's draws, by Gram and Schmidt's method.

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include <infolith/detail/belief/chart.hpp>
#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/numeric/filled.hpp>

namespace infolith::detail {

/// A feature is `constant` plus the earlier features with these `labels` times their `factors`.
struct ExactRelation {
  double constant = 0;
  Indices labels{};
  std::vector<double> factors{};
};

class RelationFinder {
 public:
  /// `rounding` is the relative precision of the draws.
  RelationFinder(Index draws, double rounding) : rounding_(rounding) {
    keep({-1, 0, 1, Eigen::VectorXd::Ones(draws)}, Eigen::VectorXd::Ones(draws), {});
  }

  /// How a feature, given at every draw, follows from the earlier ones. If it does not, it joins
  /// them.
  [[nodiscard]] std::optional<ExactRelation> add(Index label, const std::vector<double>& values) {
    const auto [least, greatest] = range_of(values);
    Feature feature{label, middle_value(values), greatest - least};
    const auto usual = std::count(values.begin(), values.end(), feature.median);
    if (std::ssize(values) - usual < least_witnesses || !std::isfinite(feature.range)) {
      return std::nullopt;
    }
    feature.values = filled_vector(std::ssize(values), [&](Index k) {
      return (at(values, k) - feature.median) / feature.range;
    });
    Eigen::VectorXd rest = feature.values;
    std::vector<double> shares;
    for (const Feature& earlier : features_) {
      shares.push_back(dot(earlier.direction, rest));
      add_scaled(rest, -shares.back(), earlier.direction);
    }
    coarsest_ = std::max(coarsest_, std::abs(feature.median) / feature.range);
    if (sum_of_squares(rest) > tolerance() * tolerance() * sum_of_squares(feature.values)) {
      keep(std::move(feature), rest, std::move(shares));
      return std::nullopt;
    }
    const std::vector<double> factors = factors_from(std::move(shares));
    if (!holds_for_most(feature, factors, rest)) {
      return std::nullopt;
    }
    return in_own_units(feature, factors);
  }

 private:
  /// Two features that are unusual at only a few draws may agree by chance.
  static constexpr Index least_witnesses = 20;

  struct Feature {
    Index label = 0;
    double median = 0;
    double range = 1;
    Eigen::VectorXd values{};      // less the median, over the range
    Eigen::VectorXd direction{};   // the unit vector of what earlier features do not explain
    std::vector<double> shares{};  // of the earlier directions and its own
  };

  /// What rounding may leave of an exact relation, as a share of the features.
  [[nodiscard]] double tolerance() const {
    return std::clamp(32 * rounding_ * coarsest_, 1e-10, 1e-4);
  }

  void keep(Feature feature, const Eigen::VectorXd& rest, std::vector<double> shares) {
    const double length = std::sqrt(sum_of_squares(rest));
    feature.direction = filled_vector(rest.size(), [&](Index k) { return rest[k] / length; });
    feature.shares = std::move(shares);
    feature.shares.push_back(length);
    features_.push_back(std::move(feature));
  }

  /// Shares of the directions as factors of the features.
  [[nodiscard]] std::vector<double> factors_from(std::vector<double> shares) const {
    for (std::size_t j = shares.size(); j-- > 0;) {
      shares[j] /= features_[j].shares[j];
      for (std::size_t k = 0; k < j; ++k) {
        shares[k] -= shares[j] * features_[j].shares[k];
      }
    }
    return shares;
  }

  /// With heavy tails, a sum of squares sees only the few greatest draws.
  [[nodiscard]] bool holds_for_most(const Feature& feature, const std::vector<double>& factors,
                                    const Eigen::VectorXd& rest) const {
    Index failures = 0;
    for (Index k = 0; k < rest.size(); ++k) {
      double terms = std::abs(feature.values[k]) + std::abs(feature.median) / feature.range;
      for (std::size_t j = 0; j < factors.size(); ++j) {
        const Feature& own = features_[j];
        terms +=
            std::abs(factors[j]) * (std::abs(own.values[k]) + std::abs(own.median) / own.range);
      }
      failures += std::abs(rest[k]) > 100 * tolerance() * terms ? 1 : 0;
    }
    return failures < rest.size() / 10;
  }

  /// A factor or a constant that is whole but for rounding becomes so, which makes sums exact.
  [[nodiscard]] ExactRelation in_own_units(const Feature& feature,
                                           const std::vector<double>& factors) const {
    const auto tidied = [&](double value, double scale) {
      const bool near = std::abs(value - std::round(value)) < tolerance() * scale;
      return near ? std::round(value) : value;
    };
    ExactRelation relation{feature.median + feature.range * factors.front()};
    for (std::size_t j = 1; j < factors.size(); ++j) {
      const double unit = feature.range / features_[j].range;
      if (const double factor = tidied(factors[j] * unit, unit); factor != 0) {
        relation.labels.push_back(features_[j].label);
        relation.factors.push_back(factor);
        relation.constant -= factor * features_[j].median;
      }
    }
    relation.constant = tidied(relation.constant, feature.range);
    return relation;
  }

  double rounding_;
  double coarsest_ = 1;            // the greatest ratio of a feature's size to its range
  std::vector<Feature> features_;  // the first is the constant
};

}  // namespace infolith::detail
