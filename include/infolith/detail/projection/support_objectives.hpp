#pragma once

// J(support) = log p(every other coordinate is at its default), as incremental objectives.

#include <map>
#include <memory>
#include <vector>

#include <infolith/projection/finite.hpp>
#include <infolith/projection/gaussian.hpp>

namespace infolith::detail {

/// For a Gaussian, up to a constant. With r the precision times (mean - defaults), a coordinate
/// gains r^2 / (2 pivot) - log(pivot / 2 pi) / 2 in a Cholesky factorisation of the precision.
class GaussianSupport {
 public:
  GaussianSupport(const Checks& check, const GaussianParts& parts, const Eigen::VectorXd& defaults)
      : positions_(std::make_shared<std::vector<Index>>(parts.positions())),
        cholesky_(check, "the precision", parts.form ? parts.form->precision() : SymmetricSource{},
                  Eigen::VectorXd::Zero(std::ssize(parts.free))) {
    if (parts.form) {
      residual_ = parts.form->precision_times(parts.mean(parts.free) - defaults(parts.free));
    }
  }

  [[nodiscard]] double gain(Index coordinate) const {
    const Index j = at(*positions_, coordinate);
    if (j < 0) {
      return 0;
    }
    const double pivot = cholesky_.remaining(j);
    return pivot > 0 ? 0.5 * (residual_[j] * residual_[j] / pivot - std::log(pivot) + log_two_pi)
                     : -infinity;
  }

  void add(Index coordinate) {
    if (const Index j = at(*positions_, coordinate); j >= 0 && cholesky_.remaining(j) > 0) {
      const double coefficient = residual_[j] / std::sqrt(cholesky_.remaining(j));
      cholesky_.eliminate(j);
      residual_ -= coefficient * cholesky_.last_column();
    }
  }

 private:
  std::shared_ptr<const std::vector<Index>> positions_;
  SelectedCholesky cholesky_;
  Eigen::VectorXd residual_;
};

/// The probability of each set of coordinates that are away from their defaults.
using SupportPatterns = std::map<std::vector<Index>, double>;

/// Only patterns that fit in `most` coordinates, and avoid the forbidden ones, can ever count.
template <FiniteDistribution P>
[[nodiscard]] SupportPatterns support_patterns(const P& p, const Eigen::VectorXd& defaults,
                                               Index most, const std::vector<bool>& forbidden) {
  const Eigen::VectorXd& weights = p.weights();
  SupportPatterns patterns;
  std::vector<Index> away;
  for_each_possible(p, [&](Index position, const auto& point) {
    away.clear();
    for (Index j = 0; j < defaults.size(); ++j) {
      if (!coordinate_equals(point, j, defaults[j])) {
        away.push_back(j);
        if (at(forbidden, j) || std::ssize(away) > most) {
          return;
        }
      }
    }
    patterns[away] += weights[position];
  });
  return patterns;
}

/// For a table or a weighted sample, exp(J): the probability of the patterns within the support.
class PatternSupport {
 public:
  PatternSupport(const SupportPatterns& patterns, Index dimension) {
    auto holders = std::make_shared<Holders>(to_size(dimension));
    for (const auto& [pattern, weight] : patterns) {
      for (const Index coordinate : pattern) {
        at(*holders, coordinate).push_back({std::ssize(lacking_), weight});
      }
      lacking_.push_back(std::ssize(pattern));
    }
    holders_ = std::move(holders);
  }

  [[nodiscard]] double gain(Index coordinate) const {
    double sum = 0;
    for (const Holder& holder : at(*holders_, coordinate)) {
      sum += at(lacking_, holder.pattern) == 1 ? holder.weight : 0;
    }
    return sum;
  }

  void add(Index coordinate) {
    for (const Holder& holder : at(*holders_, coordinate)) {
      --at(lacking_, holder.pattern);
    }
  }

 private:
  struct Holder {
    Index pattern;
    double weight;
  };
  using Holders = std::vector<std::vector<Holder>>;

  std::shared_ptr<const Holders> holders_;  ///< For each coordinate, the patterns that have it.
  std::vector<Index> lacking_;              ///< For each pattern, its coordinates not yet added.
};

/// Grows `support` by whole patterns, the greatest probability per new coordinate first. One
/// coordinate at a time sees no gain where every pattern lacks two or more.
[[nodiscard]] inline std::vector<Index> grow_by_patterns(SupportPatterns patterns,
                                                         std::vector<Index> added, Index most) {
  std::vector<Index> support;
  do {
    support.insert(support.end(), added.begin(), added.end());
    std::sort(added.begin(), added.end());
    SupportPatterns remainders;
    for (const auto& [pattern, weight] : patterns) {
      std::vector<Index> rest;
      std::set_difference(pattern.begin(), pattern.end(), added.begin(), added.end(),
                          std::back_inserter(rest));
      if (!rest.empty() && std::ssize(support) + std::ssize(rest) <= most) {
        remainders[rest] += weight;
      }
    }
    patterns = std::move(remainders);
    added.clear();
    double best = 0;
    for (const auto& [rest, weight] : patterns) {
      if (const double rate = weight / static_cast<double>(rest.size()); rate > best) {
        best = rate;
        added = rest;
      }
    }
  } while (!added.empty());
  return support;
}

}  // namespace infolith::detail
