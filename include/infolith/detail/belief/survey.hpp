#pragma once

// Finds a prior's support from a few hundred of its draws and a few probes of its density.

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <utility>
#include <vector>

#include <infolith/detail/belief/coordinate_survey.hpp>
#include <infolith/detail/belief/relations.hpp>
#include <infolith/detail/belief/stray_steps.hpp>

namespace infolith::detail {

class PriorSurvey {
 public:
  /// The draws have a seed of their own, so that a resumed belief finds the same support.
  PriorSurvey(const Source& prior, Index rows)
      : prior_(prior), shape_(prior.draw(std::max(least_draws, 3 * rows + 64), rng_)) {}

  [[nodiscard]] PriorSupport run() {
    try {
      draws_ = shape_->coordinates(belief_update);
    } catch (const std::invalid_argument&) {  // the latents differ in length
      return {.unknown = true};
    }
    support_.rows = draws_.rows();
    for (Index row = 0; row < draws_.rows(); ++row) {
      if (auto coordinate = surveys_.emplace_back(draws_, row, densities()).coordinate()) {
        support_.free.push_back(std::move(*coordinate));
      }
    }
    RelationFinder finder(draws_.cols(), rounding());
    find_ties(finder);
    find_curves(finder);
    support_.unknown = support_.unknown || has_derived_coordinate() ||
                       steps_stray(support_, draws_, densities(), rng_);
    return std::move(support_);
  }

 private:
  using Kind = FreeCoordinate::Kind;
  static constexpr Index least_draws = 512;
  /// With more coordinates, products of two would outnumber what the draws can tell apart.
  static constexpr Index most_multiplied = 12;

  [[nodiscard]] ProbedDensity densities() const { return {prior_, *shape_}; }

  /// That of a float if the draws are floats.
  [[nodiscard]] double rounding() const {
    const auto is_float = [](double value) {
      return std::abs(value) < 1e38 && static_cast<double>(static_cast<float>(value)) == value;
    };
    const bool floats = std::all_of(draws_.data(), draws_.data() + draws_.size(), is_float);
    return floats ? static_cast<double>(std::numeric_limits<float>::epsilon()) : epsilon;
  }

  /// Discrete coordinates go first, so that a real one is tied where there is a choice.
  void find_ties(RelationFinder& finder) {
    std::vector<FreeCoordinate> candidates = std::exchange(support_.free, {});
    for (const bool real : {false, true}) {
      for (const FreeCoordinate& coordinate : candidates) {
        if ((coordinate.kind == Kind::real) != real) {
          continue;
        }
        const std::vector<double> values = row_values(draws_, coordinate.row);
        if (const auto relation = finder.add(coordinate.row, values)) {
          support_.tied.push_back({coordinate.row, relation->constant, relation->labels,
                                   relation->factors,
                                   std::all_of(values.begin(), values.end(), is_whole_number)});
          keep_shares_positive(support_.tied.back());
        } else {
          support_.free.push_back(coordinate);
        }
      }
    }
  }

  /// Shares of a total are never negative, though the density of a uniform simplex may not say so.
  void keep_shares_positive(TiedCoordinate& tied) {
    const auto is_share = [&](Index row) { return draws_.row(row).minCoeff() >= 0; };
    if (!is_share(tied.row) || !std::all_of(tied.sources.begin(), tied.sources.end(), is_share) ||
        std::any_of(tied.factors.begin(), tied.factors.end(), [](double x) { return x > 0; })) {
      return;
    }
    tied.least = 0;
    for (FreeCoordinate& coordinate : support_.free) {
      if (std::count(tied.sources.begin(), tied.sources.end(), coordinate.row) > 0) {
        coordinate.least = std::max(coordinate.least, 0.0);
      }
    }
  }

  /// Whether most values are lost in the rounding of the greatest, so that no relation can be
  /// checked at them.
  [[nodiscard]] static bool is_swamped(const std::vector<double>& values) {
    constexpr double least_share = 1e-12;
    const std::vector<double> sizes = mapped(values, [](double value) { return std::abs(value); });
    return middle_value(sizes) < least_share * range_of(sizes).greatest;
  }

  /// Looks for relations of the second degree. The square of free coordinate k has label rows + k.
  void find_curves(RelationFinder& finder) {
    Indices smooth = indices_of({0, std::ssize(support_.free)});
    std::erase_if(smooth, [&](Index k) { return !at(support_.free, k).is_continuous(); });
    // Beside a great offset, the square of a number is all but linear in it. So products are
    // taken about the medians, which no heavy tail can carry far off.
    const auto add_product = [&](Index label, Index j, Index k) {
      const std::vector<double> a = row_values(draws_, at(support_.free, j).row);
      std::vector<double> values = row_values(draws_, at(support_.free, k).row);
      const double origin = middle_value(values);
      const double other_origin = middle_value(a);
      for (std::size_t draw = 0; draw < values.size(); ++draw) {
        values[draw] = (values[draw] - origin) * (a[draw] - other_origin);
      }
      return is_swamped(values) ? std::nullopt : finder.add(label, values);
    };
    for (const Index k : smooth) {
      if (const auto relation = add_product(support_.rows + k, k, k)) {
        support_.unknown = !add_sphere(k, *relation) || support_.unknown;
      }
    }
    for (Index j = 0; j < std::ssize(smooth) && std::ssize(smooth) <= most_multiplied; ++j) {
      for (Index k = 0; k < j; ++k) {
        support_.unknown = add_product(-1, at(smooth, j), at(smooth, k)) || support_.unknown;
      }
    }
  }

  /// False unless the relation for the square of free coordinate `last` is that of a new sphere.
  [[nodiscard]] bool add_sphere(Index last, const ExactRelation& relation) {
    SphereCoordinates sphere{{last}};
    for (const Index label : relation.labels) {
      if (label >= support_.rows) {
        sphere.members.push_back(label - support_.rows);
      }
    }
    const MeanAndSpread radii =
        mean_and_spread(mapped(indices_of({0, draws_.cols()}), [&](Index draw) {
          double radius = 0;
          for (const Index k : sphere.members) {
            radius = std::hypot(radius, draws_(at(support_.free, k).row, draw));
          }
          return radius;
        }));
    const auto overlaps = [&](const SphereCoordinates& other) {
      return std::find_first_of(other.members.begin(), other.members.end(), sphere.members.begin(),
                                sphere.members.end()) != other.members.end();
    };
    if (!(radii.spread < 32 * rounding() * radii.mean) ||
        std::any_of(support_.spheres.begin(), support_.spheres.end(), overlaps)) {
      return false;
    }
    for (const Index k : sphere.members) {
      at(support_.free, k).charts.clear();  // probes off the sphere say nothing of bounds on it
    }
    sphere.radius = radii.mean;
    support_.spheres.push_back(std::move(sphere));
    return true;
  }

  /// A coordinate that is not uniform, yet missing from a density that covers others, must be
  /// computed from those.
  [[nodiscard]] bool has_derived_coordinate() const {
    bool any_covered = false;
    bool any_missing = false;
    for (Index k = 0; k < std::ssize(support_.free); ++k) {
      const FreeCoordinate& coordinate = at(support_.free, k);
      const auto is_source = [&](const TiedCoordinate& tied) {
        return std::count(tied.sources.begin(), tied.sources.end(), coordinate.row) > 0;
      };
      const auto is_member = [&](const SphereCoordinates& sphere) {
        return std::count(sphere.members.begin(), sphere.members.end(), k) > 0;
      };
      if (coordinate.is_continuous() &&
          std::none_of(support_.tied.begin(), support_.tied.end(), is_source) &&
          std::none_of(support_.spheres.begin(), support_.spheres.end(), is_member)) {
        const CoordinateSurvey& survey = at(surveys_, coordinate.row);
        const bool ignored = survey.is_ignored();
        any_covered = any_covered || !ignored;
        any_missing = any_missing || (ignored && !survey.looks_uniform());
      }
    }
    return any_covered && any_missing;
  }

  const Source& prior_;
  Rng rng_{0};
  Stored shape_;
  Columns draws_;
  std::vector<CoordinateSurvey> surveys_;  // one for each row
  PriorSupport support_;
};

/// Surveys the prior the first time. `latents` are the belief's particles.
[[nodiscard]] inline const PriorSupport& support_of(const SurveyedPrior& prior,
                                                    const Store& latents) {
  const Index rows = latents.pick(Indices{0})->coordinates(belief_update).rows();
  const std::scoped_lock lock(prior.surveying);
  if (!prior.support) {
    prior.support = std::make_shared<const PriorSupport>(PriorSurvey(prior.source, rows).run());
  }
  if (!prior.support->unknown) {
    belief_update.size("every particle", rows, prior.support->rows);
  }
  return *prior.support;
}

}  // namespace infolith::detail
