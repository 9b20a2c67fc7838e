#pragma once

// J(support) = log p(every other coordinate is at its default), as incremental objectives, and
// the search for its greatest value.

#include <infolith/projection/sparse_projection.hpp>

namespace infolith::detail {

/// For a Gaussian, up to a constant. With r the precision times (mean - defaults), a coordinate
/// gains r^2 / (2 pivot) - log(pivot / 2 pi) / 2 in a Cholesky factorisation of the precision.
class GaussianSupport {
 public:
  GaussianSupport(const Checks& check, const GaussianParts& parts, const Eigen::VectorXd& defaults)
      : positions_(std::make_shared<Indices>(parts.positions())),
        cholesky_(check, "the precision", parts.form ? parts.form->precision() : SymmetricSource{},
                  Eigen::VectorXd::Zero(std::ssize(parts.free))) {
    if (parts.form) {
      residual_ = parts.form->precision_times(
          entries_at(Eigen::VectorXd(parts.mean - defaults), parts.free));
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
  std::shared_ptr<const Indices> positions_;
  SelectedCholesky cholesky_;
  Eigen::VectorXd residual_;
};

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
  Indices lacking_;                         ///< For each pattern, its coordinates not yet added.
};

/// Grows `support` by whole patterns, the greatest probability per new coordinate first. One
/// coordinate at a time sees no gain where every pattern lacks two or more.
[[nodiscard]] inline Indices grow_by_patterns(SupportPatterns patterns, Indices added, Index most) {
  Indices support;
  do {
    support.insert(support.end(), added.begin(), added.end());
    std::sort(added.begin(), added.end());
    SupportPatterns remainders;
    for (const auto& [pattern, weight] : patterns) {
      Indices rest;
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

INFOLITH_ENGINE SelectionOptions support_search(const Checks& check, Index dimension,
                                                const SparseProjectionOptions& options) {
  check.at_least("support_size", options.support_size, 0);
  const std::vector<bool> forced = coordinate_mask(check, dimension, options.forced);
  check.at_most("the number of forced coordinates", std::ssize(options.forced),
                options.support_size);
  for (const Index j : options.forbidden) {
    check.index("a forbidden coordinate", j, dimension);
    check.that(!at(forced, j), "coordinate ", j, " is both forced and forbidden");
  }
  return {.count = options.support_size,
          .forced = options.forced,
          .forbidden = options.forbidden,
          .swaps = options.swaps,
          .executor = options.executor,
          .progress = options.progress};
}

/// J is additive, so the coordinates that are least likely at their defaults are best.
INFOLITH_ENGINE Indices best_support(const Checks& check, const ProductDensity& p,
                                     const Eigen::VectorXd& defaults,
                                     const SelectionOptions& search) {
  std::vector<bool> decided = coordinate_mask(check, p.dimension(), search.forced);
  for (const Index j : search.forbidden) {
    at(decided, j) = true;
  }
  std::vector<std::pair<double, Index>> ranked;
  for (Index j = 0; j < p.dimension(); ++j) {
    if (!at(decided, j)) {
      ranked.emplace_back(PartsAccess::of(p).log_density(check, j, defaults[j]), j);
    }
  }
  Indices support = search.forced;
  const auto end =
      ranked.begin() + std::min(*search.count - std::ssize(support), std::ssize(ranked));
  std::nth_element(ranked.begin(), end, ranked.end());
  std::for_each(ranked.begin(), end, [&](const auto& entry) { support.push_back(entry.second); });
  return support;
}

INFOLITH_ENGINE Indices best_support(const Checks& check, const Gaussian& p,
                                     const Eigen::VectorXd& defaults, SelectionOptions search) {
  const GaussianParts& parts = PartsAccess::of(p);
  const Indices positions = parts.positions();
  const std::vector<bool> forced = coordinate_mask(check, p.dimension(), search.forced);
  for (Index j = 0; j < p.dimension(); ++j) {
    if (at(positions, j) < 0 && !at(forced, j)) {
      (parts.mean[j] == defaults[j] ? search.forbidden : search.forced).push_back(j);
    }
  }
  const GaussianSupport objective(check, parts, defaults);
  return select_items(check, objective, p.dimension(), search).items;
}

/// The best of the plain search and of searches that start from the heaviest patterns.
INFOLITH_ENGINE Indices best_patterns(const Checks& check, const SupportPatterns& patterns,
                                      Index dimension, const SelectionOptions& search) {
  const PatternSupport objective(patterns, dimension);
  Selection best = select_items(check, objective, dimension, search);

  Indices forced = search.forced;
  std::sort(forced.begin(), forced.end());
  std::vector<std::pair<double, Indices>> starts{{-infinity, forced}};
  for (const auto& [pattern, weight] : patterns) {
    Indices start;
    std::set_union(pattern.begin(), pattern.end(), forced.begin(), forced.end(),
                   std::back_inserter(start));
    if (std::ssize(start) <= *search.count) {
      starts.emplace_back(-weight, std::move(start));
    }
  }
  const auto end = starts.begin() + std::min<Index>(8, std::ssize(starts));
  std::partial_sort(starts.begin(), end, starts.end());
  for (auto start = starts.begin(); start != end; ++start) {
    SelectionOptions seeded = search;
    seeded.forced = grow_by_patterns(patterns, start->second, *search.count);
    if (Selection other = select_items(check, objective, dimension, seeded);
        other.value > best.value * (1 + 1e-12)) {
      best = std::move(other);
    }
  }
  return best.items;
}

}  // namespace infolith::detail
