#pragma once

// Where to evaluate a mixture of normal groups, to take the mean of its logarithm under each.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include <infolith/detail/scoring/normal_groups.hpp>

namespace infolith::detail {

class NormalNodes {
 public:
  /// For the groups at `chosen`. The weights of all `groups` sum to `total`. Mixtures with
  /// different `seed`s get different shifts, so that their errors cancel.
  NormalNodes(const std::vector<NormalGroup>& groups, const Indices& chosen, double total,
              Index seed) {
    double narrowest = infinity;
    double members = 0;
    for (const Index k : chosen) {
      narrowest = std::min(narrowest, at(groups, k).deviation);
      members += static_cast<double>(at(groups, k).members);
    }
    const bool are_few = std::ssize(chosen) <= few_groups;
    for (const Index k : chosen) {
      if (const NormalGroup& group = at(groups, k); group.deviation < widest_smooth * narrowest) {
        add_hermite(are_few);
      } else {
        add_even(std::clamp(members * group.weight / total, are_few ? 10.0 : 6.0, 96.0), seed + k);
      }
      starts.push_back(std::ssize(places));
    }
  }

  std::vector<double> places;  ///< In standard deviations of their group.
  std::vector<double> masses;  ///< They sum to 1 for each group.
  Indices starts{0};           ///< Of each group's nodes, and the end of the last.

 private:
  /// Among more groups the errors of a coarse rule cancel.
  static constexpr Index few_groups = 16;
  /// A group that is wider than this many times another sees that one as a sharp peak.
  static constexpr double widest_smooth = 1.6;

  struct Node {
    double place = 0;
    double mass = 0;
  };

  /// A Gauss-Hermite rule, for a mixture that is smooth on the group's scale.
  void add_hermite(bool is_fine) {
    static constexpr std::array<Node, 2> coarse{
        {{0.7419637843027258, 0.4541241452319315}, {2.3344142183389773, 0.04587585476806849}}};
    static constexpr std::array<Node, 5> fine{{{0.4849357075154977, 0.3446423349320191},
                                               {1.4659890943911582, 0.1354837029802678},
                                               {2.4843258416389546, 0.01911158050077030},
                                               {3.5818234835519269, 0.0007580709343122176},
                                               {4.8594628283323121, 4.310652630718288e-06}}};
    for (const Node& node : is_fine ? std::span<const Node>(fine) : coarse) {
      places.insert(places.end(), {node.place, -node.place});
      masses.insert(masses.end(), 2, node.mass);
    }
  }

  /// Even steps, shifted differently for each group. Fixed nodes would all miss the peak that
  /// narrower groups make about a common mean, as they do when the noise is unknown.
  void add_even(double wanted, Index shift) {
    constexpr double reach = 4.2;
    const auto count = static_cast<Index>(wanted);
    const double step = 2 * reach / static_cast<double>(count);
    const double turns = std::numbers::phi * static_cast<double>(shift);
    double sum = 0;
    for (Index k = 0; k < count; ++k) {
      const double z = step * (static_cast<double>(k) + turns - std::floor(turns)) - reach;
      places.push_back(z);
      sum += masses.emplace_back(std::exp(-0.5 * z * z));
    }
    std::for_each(masses.end() - count, masses.end(), [&](double& mass) { mass /= sum; });
  }
};

}  // namespace infolith::detail
