#pragma once

#include <infolith/detail/regression/sampler/rows.hpp>
#include <infolith/regression/support_posterior.hpp>

namespace infolith::detail::regression {

/// A set holds a true unit with at least this probability,
inline constexpr double set_coverage = 0.95;

/// and any two of its units have at least this absolute correlation, as in susieR.
inline constexpr double set_purity = 0.5;

/// Sets are made of the likeliest units, with up to so many columns in all.
inline constexpr Index most_set_columns = 1500;

/// Whether each two of `columns` reach that correlation. Only a block of their products is held.
[[nodiscard]] inline std::vector<std::vector<bool>> like_columns(const StandardisedRows& rows,
                                                                 IndexSpan columns) {
  std::vector alike(columns.size(), std::vector<bool>(columns.size()));
  const Chunks strips{std::ssize(columns), 96};
  for (Index first = 0; first < strips.count(); ++first) {
    for (Index second = std::min(first + 1, strips.count() - 1); second < strips.count();
         ++second) {
      Indices slots = indices_of(strips[first]);
      const Indices more = second > first ? indices_of(strips[second]) : Indices{};
      slots.insert(slots.end(), more.begin(), more.end());
      const Matrix products = products_of(
          {}, rows, mapped(slots, [&](Index slot) { return at(columns, slot); }), {}, {});
      for (Index one = 0; one < products.cols(); ++one) {
        for (Index other = 0; other < products.rows(); ++other) {
          at(alike, at(slots, one))[to_size(at(slots, other))] =
              std::abs(products(other, one)) >=
              set_purity * std::sqrt(products(one, one) * products(other, other));
        }
      }
    }
  }
  return alike;
}

/// Grows disjoint sets of like units, from the draws in which each unit occurs.
class SetFinder {
 public:
  SetFinder(const Space& space, const StandardisedRows& rows, const std::vector<Draw>& draws)
      : space_(space), draw_count_(std::ssize(draws)) {
    for (Index index = 0; index < draw_count_; ++index) {
      for (const Index unit : at(draws, index).support) {
        draws_with_[unit].push_back(index);
      }
    }
    for (const auto& [unit, found] : draws_with_) {
      if (found.size() > 1) {
        units_.push_back(unit);
      }
    }
    std::stable_sort(units_.begin(), units_.end(), [&](Index left, Index right) {
      return draws_with_[left].size() > draws_with_[right].size();
    });
    places_ = space.places(units_);
    std::erase_if(places_, [](Chunk place) { return place.begin >= most_set_columns; });
    units_.resize(places_.size());
    alike_ = like_columns(rows, space.columns_of(units_));
  }

  /// The surest first.
  [[nodiscard]] std::vector<CredibleSet> sets() const {
    std::vector<CredibleSet> found;
    Indices open = indices_of({0, std::ssize(units_)});
    while (!open.empty()) {
      const Indices members = grown_from(open);
      if (const Index hits = covered(members); is_enough(hits)) {
        Indices columns =
            space_.columns_of(mapped(members, [&](Index rank) { return at(units_, rank); }));
        std::sort(columns.begin(), columns.end());
        found.push_back(
            {std::move(columns), static_cast<double>(hits) / static_cast<double>(draw_count_)});
        std::erase_if(open, [&](Index rank) {
          return std::find(members.begin(), members.end(), rank) != members.end();
        });
      } else {
        open.erase(open.begin());
      }
    }
    return found;
  }

 private:
  [[nodiscard]] const Indices& draws_of(Index rank) const {
    return draws_with_.at(at(units_, rank));
  }

  [[nodiscard]] bool is_enough(Index hits) const {
    return static_cast<double>(hits) >= set_coverage * static_cast<double>(draw_count_);
  }

  /// Groups are alike if any two of their columns are.
  [[nodiscard]] bool are_alike(Index first, Index second) const {
    const Chunk ones = at(places_, first);
    const Chunk others = at(places_, second);
    for (Index one = ones.begin; one < ones.begin + ones.size; ++one) {
      for (Index other = others.begin; other < others.begin + others.size; ++other) {
        if (at(alike_, one)[to_size(other)]) {
          return true;
        }
      }
    }
    return false;
  }

  /// How many draws hold any of `members`.
  [[nodiscard]] Index covered(IndexSpan members) const {
    std::vector<char> hit(to_size(draw_count_), 0);
    for (const Index rank : members) {
      for (const Index draw : draws_of(rank)) {
        at(hit, draw) = 1;
      }
    }
    return std::count(hit.begin(), hit.end(), 1);
  }

  /// The first of the `open` units, with those that best stand in for it: they occur in the draws
  /// that the set lacks so far, and seldom beside it.
  [[nodiscard]] Indices grown_from(Indices open) const {
    Indices members;
    std::vector<char> hit(to_size(draw_count_), 0);
    Index hits = 0;
    for (Index next = open.front(); next >= 0 && !is_enough(hits);) {
      members.push_back(next);
      for (const Index draw : draws_of(next)) {
        hits += std::exchange(at(hit, draw), 1) == 0 ? 1 : 0;
      }
      std::erase_if(open, [&](Index rank) { return rank == next || !are_alike(next, rank); });
      next = -1;
      double best = 0;
      Index within_reach = hits;
      for (const Index rank : open) {
        const Indices& draws = draws_of(rank);
        const Index fresh = std::count_if(draws.begin(), draws.end(),
                                          [&](Index draw) { return at(hit, draw) == 0; });
        within_reach += fresh;
        const double merit = static_cast<double>(fresh * fresh) / static_cast<double>(draws.size());
        next = merit > best ? rank : next;
        best = std::max(best, merit);
      }
      next = is_enough(within_reach) ? next : -1;
    }
    return members;
  }

  const Space& space_;
  Index draw_count_;
  std::map<Index, Indices> draws_with_;
  Indices units_;  ///< The likeliest first. A rank is a position here.
  std::vector<Chunk> places_;
  std::vector<std::vector<bool>> alike_;
};

}  // namespace infolith::detail::regression
