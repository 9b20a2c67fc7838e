#pragma once

#include <infolith/detail/regression/data/data.hpp>

namespace infolith::detail::regression {

/// The supports to choose among. A unit is a column, or a group of columns that enter together.
struct Space {
  Indices starts;   ///< Where each unit begins in `members`, and where the last ends.
  Indices members;  ///< Without the columns that are left out.
  Indices unit_of;  ///< By column; -1 if it is left out.
  Indices groups;   ///< The units that have several columns.
  Indices forced;   ///< Units.
  Indices constant_columns;
  std::vector<DuplicateColumn> duplicate_columns;

  [[nodiscard]] Index size() const { return std::ssize(starts) - 1; }

  [[nodiscard]] IndexSpan columns(Index unit) const {
    return {members.data() + at(starts, unit), to_size(at(starts, unit + 1) - at(starts, unit))};
  }

  [[nodiscard]] Indices columns_of(IndexSpan units) const {
    Indices all;
    for (const Index unit : units) {
      all.insert(all.end(), columns(unit).begin(), columns(unit).end());
    }
    return all;
  }

  /// Where each of `units` lies when their columns follow each other.
  [[nodiscard]] std::vector<Chunk> places(IndexSpan units) const {
    std::vector<Chunk> result;
    result.reserve(units.size());
    Index begin = 0;
    for (const Index unit : units) {
      result.push_back({begin, std::ssize(columns(unit))});
      begin += result.back().size;
    }
    return result;
  }
};

enum class Role : char { free, forced, left_out };

/// Numbers the units in the order of their first columns.
inline void number_units(const std::vector<Role>& roles, const Indices& labels, Space& space) {
  std::map<Index, Index> unit_by_label;
  space.unit_of.assign(roles.size(), -1);
  space.starts.assign(1, 0);
  space.starts.reserve(roles.size() + 1);
  for (Index column = 0; column < std::ssize(roles); ++column) {
    if (at(roles, column) != Role::left_out) {
      const Index unit =
          labels.empty()
              ? space.size()
              : unit_by_label.try_emplace(at(labels, column), space.size()).first->second;
      if (unit == space.size()) {
        space.starts.push_back(0);
      }
      at(space.unit_of, column) = unit;
      if (++at(space.starts, unit + 1) == 2) {
        space.groups.push_back(unit);
      }
    }
  }
  std::partial_sum(space.starts.begin(), space.starts.end(), space.starts.begin());
  space.members.resize(to_size(space.starts.back()));
  Indices next = space.starts;
  for (Index column = 0; column < std::ssize(roles); ++column) {
    if (const Index unit = at(space.unit_of, column); unit >= 0) {
      at(space.members, at(next, unit)++) = column;
    }
  }
}

/// J favours a copy of a chosen column over any weak signal. So a copy that is interchangeable with
/// its original is left out, unless the size that was asked for needs it.
inline void leave_out_copies(const RegressionOptions& options, std::vector<Role>& roles,
                             Space& space) {
  if (options.prior_precision.shape() != nullptr || !options.standardise) {
    return;
  }
  const auto alone = [&](Index column) {
    return space.columns(at(space.unit_of, column)).size() == 1;
  };
  Index spare = space.size() - options.support_size.value_or(0);
  const Index before = spare;
  for (auto copy = space.duplicate_columns.rbegin();
       copy != space.duplicate_columns.rend() && spare > 0; ++copy) {
    if (at(roles, copy->column) == Role::free && alone(copy->column) && alone(copy->original)) {
      at(roles, copy->column) = Role::left_out;
      --spare;
    }
  }
  if (spare < before) {
    space.groups.clear();
    number_units(roles, options.groups, space);
  }
}

enum class Copies : char { left_out, kept };

[[nodiscard]] inline Space make_space(const Checks& check, const Data& data,
                                      const RegressionOptions& options,
                                      Copies copies = Copies::left_out) {
  std::vector<Role> roles(to_size(data.columns.spread.size()), Role::free);
  for (const Index column : options.forced) {
    at(roles, column) = Role::forced;
  }
  for (const Index column : options.forbidden) {
    check.that(at(roles, column) != Role::forced, "column ", column, " is forced and forbidden");
    at(roles, column) = Role::left_out;
  }
  Space space;
  Indices forced_first;
  forced_first.reserve(roles.size());
  for (const Role wanted : {Role::forced, Role::free}) {
    for (Index column = 0; column < std::ssize(roles); ++column) {
      if (at(roles, column) == wanted && data.columns.spread(column) == 0) {
        at(roles, column) = Role::left_out;
        space.constant_columns.push_back(column);
      } else if (at(roles, column) == wanted) {
        forced_first.push_back(column);
      }
    }
  }
  std::sort(space.constant_columns.begin(), space.constant_columns.end());
  space.duplicate_columns = find_duplicates(data.fingerprints, forced_first);
  number_units(roles, options.groups, space);
  if (copies == Copies::left_out) {
    leave_out_copies(options, roles, space);
  }
  std::vector<bool> seen(to_size(space.size()));
  for (const Index column : options.forced) {
    if (const Index unit = at(space.unit_of, column); unit >= 0 && !seen[to_size(unit)]) {
      seen[to_size(unit)] = true;
      space.forced.push_back(unit);
    }
  }
  const Index forced = std::ssize(space.forced);
  check.that(options.support_size.value_or(options.max_support_size.value_or(forced)) >= forced,
             "the size must leave room for the ", forced, " forced columns or groups");
  return space;
}

}  // namespace infolith::detail::regression
