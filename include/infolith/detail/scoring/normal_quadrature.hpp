#pragma once

// Each point's divergence KL(p_i, p) from the mixture p of all, for one normal output that may be
// censored. With q the normal of the point's group,
//
//   KL(p_i, p) = KL(p_i, q) + E_i[log q - log p].
//
// The first part has a closed form. The second is a sum over nodes of q, once for each group,
// and is carried to p_i by the leading terms of its Hermite series.

#include <array>
#include <cmath>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/numeric/normal.hpp>
#include <infolith/detail/scoring/normal_groups.hpp>
#include <infolith/detail/scoring/normal_nodes.hpp>

namespace infolith::detail {

/// How a standard normal falls about two limits.
struct NormalTails {
  /// Beyond this many standard deviations, a tail counts as empty.
  static constexpr double reach = 7;

  NormalTails(double lower_limit, double upper_limit)
      : lower(std::clamp(lower_limit, -reach, reach)),
        upper(std::clamp(upper_limit, -reach, reach)) {
    if (lower > -reach) {
      below = lower < reach ? normal_cdf(lower) : 1;
      at_lower = lower < reach ? std::exp(-0.5 * (lower * lower + log_two_pi)) : 0;
    }
    if (upper < reach) {
      above = upper > -reach ? normal_cdf(-upper) : 1;
      at_upper = upper > -reach ? std::exp(-0.5 * (upper * upper + log_two_pi)) : 0;
    }
  }

  [[nodiscard]] double between() const { return std::max(1 - below - above, 0.0); }
  [[nodiscard]] bool is_open() const { return below + above == 0; }

  double lower;
  double upper;
  double below = 0;  ///< The masses of the tails.
  double above = 0;
  double at_lower = 0;  ///< The densities at the limits.
  double at_upper = 0;
};

class NormalQuadrature {
 public:
  /// Over the columns `members` of the normals, whose `weights` are positive.
  NormalQuadrature(const CensoredNormals& normals, const Eigen::ArrayXd& weights, IndexSpan members)
      : divergences(std::ssize(members)), odds(std::ssize(members)), normals_(normals) {
    const NormalGroups merged(normals.moments, weights, members);
    const std::vector<GroupSums> sums = integrate(merged.groups, members.front());
    for (Index k = 0; k < odds.size(); ++k) {
      divergences[k] =
          normals.moments(1, at(members, k)) * at(sums, at(merged.group_of, k)).precision;
    }
    take_logs({divergences.data(), members.size()});
    for (Index k = 0; k < odds.size(); ++k) {
      const NormalGroup& group = at(merged.groups, at(merged.group_of, k));
      const GroupSums& own = at(sums, at(merged.group_of, k));
      const double mean = normals.moments(0, at(members, k));
      const double deviation = normals.moments(1, at(members, k));
      const Member member{(mean - group.mean) * own.precision, deviation * own.precision,
                          divergences[k]};
      const double spread = (member.offset * member.offset + member.ratio * member.ratio - 1) / 2;
      const double within = own.tails.is_open() ? spread - member.log_ratio
                            : group.members == 1
                                ? 0
                                : censored_divergence(member, tails_of(mean, deviation), own.tails);
      const double stretch = member.ratio * member.ratio - 1;
      divergences[k] = within + own.divergence + member.offset * own.slope +
                       spread * own.curvature + stretch * stretch / 8 * own.sharpness;
      odds[k] = own.odds;
    }
  }

  Eigen::ArrayXd divergences;  ///< Of each member.
  Eigen::ArrayXd odds;         ///< E_i[p_i / p], which its weight turns into its posterior share.

 private:
  /// A point in units of its group's normal.
  struct Member {
    double offset = 0;
    double ratio = 1;
    double log_ratio = 0;
  };

  /// Means under one group's q of R = log q - log p: plain, times z, times z^2 - 1, and of exp(R).
  struct GroupSums {
    NormalTails tails;
    double precision = 0;
    double divergence = 0;
    double slope = 0;
    double curvature = 0;
    double sharpness = 0;  ///< Times z^4 - 6 z^2 + 3, where the outcome is not censored.
    double odds = 0;
  };

  [[nodiscard]] NormalTails tails_of(double mean, double deviation) const {
    return {(normals_.lower - mean) / deviation, (normals_.upper - mean) / deviation};
  }

  /// KL(p_i, q), from the moments of p_i between the limits.
  [[nodiscard]] static double censored_divergence(const Member& member, const NormalTails& own,
                                                  const NormalTails& group) {
    const auto tail = [](double p, double q) { return p > 0 && q > 0 ? p * std::log(p / q) : 0.0; };
    const double first = own.at_lower - own.at_upper;
    const double second = own.between() + own.lower * own.at_lower - own.upper * own.at_upper;
    return tail(own.below, group.below) + tail(own.above, group.above) +
           own.between() * (member.offset * member.offset / 2 - member.log_ratio) +
           first * member.offset * member.ratio + second * (member.ratio * member.ratio - 1) / 2;
  }

  /// A node of the standard normal, moved to the same quantile of the part between the limits.
  [[nodiscard]] static double between_limits(double z, const NormalTails& tails) {
    if (tails.is_open()) {
      return z;
    }
    const double from_below = tails.below + tails.between() * normal_cdf(z);
    const double from_above = tails.above + tails.between() * normal_cdf(-z);
    return from_below < from_above ? normal_quantile(from_below) : -normal_quantile(from_above);
  }

  [[nodiscard]] std::vector<GroupSums> integrate(const std::vector<NormalGroup>& groups,
                                                 Index seed) const {
    constexpr double negligible_mass = 1e-10;
    std::vector<GroupSums> sums;
    sums.reserve(groups.size());
    Indices inside;  // the groups whose outcome may fall between the limits
    double total = 0;
    double below = 0;
    double above = 0;
    for (const NormalGroup& group : groups) {
      const NormalTails tails = tails_of(group.mean, group.deviation);
      if (tails.between() > negligible_mass) {
        inside.push_back(std::ssize(sums));
      }
      sums.push_back({tails, 1 / group.deviation});
      total += group.weight;
      below += group.weight * tails.below;
      above += group.weight * tails.above;
    }
    if (groups.size() == 1) {
      sums.front().odds = 1;
      return sums;
    }
    NormalNodes nodes(groups, inside, total, seed);
    const Eigen::ArrayXd ratios = log_ratios(groups, sums, inside, total, nodes);
    const Eigen::ArrayXd powers = exp_or_zero(ratios);
    for (Index g = 0, k = 0; g < std::ssize(sums); ++g) {
      GroupSums& own = at(sums, g);
      const NormalTails& tails = own.tails;
      std::array<double, 3> hermite{};  // the polynomials' means, which the nodes miss a little
      const auto add = [&](double mass, double z, double squares, double ratio, double power) {
        own.divergence += mass * ratio;
        own.slope += z * ratio;
        own.curvature += squares * ratio;
        own.odds += mass * power;
        hermite[0] += z;
        hermite[1] += squares;
      };
      if (const double odds_below = tails.below * total / below; odds_below > 0) {
        add(tails.below, -tails.at_lower, -tails.lower * tails.at_lower, std::log(odds_below),
            odds_below);
      }
      if (const double odds_above = tails.above * total / above; odds_above > 0) {
        add(tails.above, tails.at_upper, tails.upper * tails.at_upper, std::log(odds_above),
            odds_above);
      }
      if (tails.between() > negligible_mass) {
        for (Index j = at(nodes.starts, k); j < at(nodes.starts, k + 1); ++j) {
          const double mass = tails.between() * at(nodes.masses, j);
          const double z = at(nodes.places, j);
          add(mass, mass * z, mass * (z * z - 1), ratios[j], powers[j]);
          const double fourth = tails.is_open() ? mass * (z * z * (z * z - 6) + 3) : 0;
          own.sharpness += fourth * ratios[j];
          hermite[2] += fourth;
        }
        ++k;
      }
      own.slope -= hermite[0] * own.divergence;
      own.curvature -= hermite[1] * own.divergence;
      own.sharpness -= hermite[2] * own.divergence;
    }
    return sums;
  }

  /// R at the nodes of the groups `inside`. It moves the nodes between the limits.
  [[nodiscard]] static Eigen::ArrayXd log_ratios(const std::vector<NormalGroup>& groups,
                                                 const std::vector<GroupSums>& sums,
                                                 const Indices& inside, double total,
                                                 NormalNodes& nodes) {
    const Index count = std::ssize(inside);
    if (count == 0) {
      return {};
    }
    GaussPoints points{Columns(1, count), Columns(1, count)};
    Eigen::ArrayXd shares(count);
    Columns outcomes(1, nodes.starts.back());
    Eigen::ArrayXd own(nodes.starts.back());
    for (Index k = 0; k < count; ++k) {
      const NormalGroup& group = at(groups, at(inside, k));
      const GroupSums& known = at(sums, at(inside, k));
      points.centres(0, k) = group.mean;
      points.precisions(0, k) = known.precision;
      shares[k] = group.weight / total;
      const double log_peak = std::log(known.precision);
      for (Index j = at(nodes.starts, k); j < at(nodes.starts, k + 1); ++j) {
        double& z = at(nodes.places, j);
        outcomes(0, j) = group.mean + group.deviation * between_limits(z, known.tails);
        z = (outcomes(0, j) - group.mean) * known.precision;  // as it was rounded
        own[j] = log_peak - 0.5 * z * z;
      }
    }
    take_logs({shares.data(), inside.size()});
    return own - gauss_sums(points, shares, 1)(outcomes, false).log_totals();
  }

  const CensoredNormals& normals_;
};

}  // namespace infolith::detail
