#pragma once

// Each point's divergence KL(p_i, p) from the mixture p of all, for one normal output that may be
// censored. With q the normal of the point's group,
//
//   KL(p_i, p) = KL(p_i, q) + E_i[log q - log p].
//
// The first part has a closed form. The second is a Gauss-Hermite sum under q, once for each group,
// and is carried to p_i by the first two terms of its Hermite series.

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <infolith/core/log_space.hpp>
#include <infolith/detail/density/mixture.hpp>
#include <infolith/detail/numeric/normal.hpp>
#include <infolith/detail/scoring/normal_groups.hpp>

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
    const std::vector<GroupSums> sums = integrate(merged.groups);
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
      divergences[k] = within + own.divergence + member.offset * own.slope + spread * own.curvature;
      odds[k] = own.odds;
    }
  }

  Eigen::ArrayXd divergences;  ///< Of each member.
  Eigen::ArrayXd odds;         ///< E_i[p_i / p], which its weight turns into its posterior share.

 private:
  struct Node {
    double place = 0;
    double weight = 0;
  };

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
    double odds = 0;
  };

  /// The positive half of a Gauss-Hermite rule. Among many groups the errors of a coarse one
  /// cancel.
  [[nodiscard]] static std::span<const Node> half_rule(Index groups) {
    constexpr Index few_groups = 16;
    static constexpr std::array<Node, 2> coarse{
        {{0.7419637843027258, 0.4541241452319315}, {2.3344142183389773, 0.04587585476806849}}};
    static constexpr std::array<Node, 5> fine{{{0.4849357075154977, 0.3446423349320191},
                                               {1.4659890943911582, 0.1354837029802678},
                                               {2.4843258416389546, 0.01911158050077030},
                                               {3.5818234835519269, 0.0007580709343122176},
                                               {4.8594628283323121, 4.310652630718288e-06}}};
    return groups <= few_groups ? std::span<const Node>(fine) : coarse;
  }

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

  [[nodiscard]] std::vector<GroupSums> integrate(const std::vector<NormalGroup>& groups) const {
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
    const std::span<const Node> rule = half_rule(std::ssize(inside));
    const Index width = 2 * std::ssize(rule);
    Eigen::ArrayXd places(width * std::ssize(inside));
    const Eigen::ArrayXd ratios = log_ratios(groups, sums, inside, total, places);
    const Eigen::ArrayXd powers = exp_or_zero(ratios);
    for (Index g = 0, first = 0; g < std::ssize(sums); ++g) {
      GroupSums& own = at(sums, g);
      const NormalTails& tails = own.tails;
      std::array<double, 2> hermite{};  // the means of z and z^2 - 1, which the nodes miss a little
      const auto add = [&](double mass, double z, double squares, double ratio, double power) {
        own.divergence += mass * ratio;
        own.slope += z * ratio;
        own.curvature += squares * ratio;
        own.odds += mass * power;
        hermite = {hermite[0] + z, hermite[1] + squares};
      };
      if (const double odds_below = tails.below * total / below; odds_below > 0) {
        add(tails.below, -tails.at_lower, -tails.lower * tails.at_lower, std::log(odds_below),
            odds_below);
      }
      if (const double odds_above = tails.above * total / above; odds_above > 0) {
        add(tails.above, tails.at_upper, tails.upper * tails.at_upper, std::log(odds_above),
            odds_above);
      }
      for (Index j = 0; j < width && tails.between() > negligible_mass; ++j, ++first) {
        const double mass = tails.between() * at(rule, j / 2).weight;
        const double z = places[first];
        add(mass, mass * z, mass * (z * z - 1), ratios[first], powers[first]);
      }
      own.slope -= hermite[0] * own.divergence;
      own.curvature -= hermite[1] * own.divergence;
    }
    return sums;
  }

  /// R at the nodes of the groups `inside`. It writes their standard `places`.
  [[nodiscard]] static Eigen::ArrayXd log_ratios(const std::vector<NormalGroup>& groups,
                                                 const std::vector<GroupSums>& sums,
                                                 const Indices& inside, double total,
                                                 Eigen::ArrayXd& places) {
    const Index count = std::ssize(inside);
    if (count == 0) {
      return {};
    }
    const std::span<const Node> rule = half_rule(count);
    const Index width = 2 * std::ssize(rule);
    GaussPoints points{Columns(1, count), Columns(1, count)};
    Eigen::ArrayXd shares(count);
    Columns outcomes(1, places.size());
    Eigen::ArrayXd own(places.size());
    for (Index k = 0; k < count; ++k) {
      const NormalGroup& group = at(groups, at(inside, k));
      const GroupSums& known = at(sums, at(inside, k));
      points.centres(0, k) = group.mean;
      points.precisions(0, k) = known.precision;
      shares[k] = group.weight / total;
      const double log_peak = std::log(known.precision);
      for (Index j = k * width; j < (k + 1) * width; ++j) {
        const double z = (j % 2 == 0 ? 1 : -1) * at(rule, j % width / 2).place;
        outcomes(0, j) = group.mean + group.deviation * between_limits(z, known.tails);
        places[j] = (outcomes(0, j) - group.mean) * known.precision;  // as it was rounded
        own[j] = log_peak - 0.5 * places[j] * places[j];
      }
    }
    take_logs({shares.data(), inside.size()});
    return own - gauss_sums(points, shares, 1)(outcomes, false).log_totals();
  }

  const CensoredNormals& normals_;
};

}  // namespace infolith::detail
