#pragma once

// The density of one observed second side at any first side, from a table's mixtures.

#include <cmath>
#include <vector>

#include <infolith/detail/samples/table_fit.hpp>

namespace infolith::detail {

class ConditionalDensity {
 public:
  /// `observed` are the values of the table's last columns.
  ConditionalDensity(const SampleTable& samples, TableFit fit, std::span<const double> observed,
                     std::uint64_t key)
      : check_(samples.check),
        table_(std::move(fit.table)),
        view_(fit.best ? fit.best->view : TableView{}),
        layout_(table_.layout(view_)),
        observed_(observed.begin(), observed.end()),
        scores_(layout_, 1) {
    const Index inputs = std::ssize(samples.columns) - std::ssize(observed);
    // A tie in the outcome is broken at random, as it was in the rows.
    scores_ = scored(Columns::Zero(1, inputs), key);
    const Columns row = filled_matrix(1, std::ssize(samples.columns), [&](Index, Index k) {
      return k < inputs ? 0 : at(observed, k - inputs);
    });
    SampleTable seen{check_, 1};
    seen.add(row, Side::second);
    for (const Index k : at(table_.bases, view_.base)) {
      const RankedTable::Column& column = at(table_.columns, k);
      const bool has_mass = std::count(view_.columns.begin(), view_.columns.end(), k) > 0 &&
                            table_.shows_classes(view_, k);
      if (column.side == Side::second && !has_mass) {
        log_slope_ += column.scale.log_density(column.value(seen, 0));
      }
    }
    log_slope_ -= lone_log_density(scores_, layout_.of({Side::second}).reals, view_.freedom);
    for (const MixtureFit& one : fit.best ? fit.best->fits : std::vector<MixtureFit>{}) {
      joints_.emplace_back(one.mixture(), layout_.all());
      firsts_.emplace_back(one.mixture(), layout_.of({Side::first}));
    }
  }

  /// The mean of the folds' densities, for inputs with a row each.
  [[nodiscard]] Eigen::ArrayXd operator()(const Columns& inputs) const {
    if (joints_.empty() || inputs.rows() == 0) {
      return Eigen::ArrayXd::Constant(inputs.rows(), log_slope_);
    }
    ScoredRows rows = scored(inputs, std::nullopt);
    const ColumnSet second = layout_.of({Side::second});
    for (Index k = 0; k < rows.size; ++k) {
      rows.copy(k, scores_, 0, second);
    }
    Eigen::ArrayXd logs = joints_[0](rows) - firsts_[0](rows);
    for (std::size_t fold = 1; fold < joints_.size(); ++fold) {
      const Eigen::ArrayXd own = joints_[fold](rows) - firsts_[fold](rows);
      std::transform(logs.data(), logs.data() + logs.size(), own.data(), logs.data(), log_add_exp);
    }
    return logs + (log_slope_ - std::log(static_cast<double>(joints_.size())));
  }

 private:
  [[nodiscard]] ScoredRows scored(const Columns& inputs, std::optional<std::uint64_t> key) const {
    const Columns outcomes = filled_matrix(inputs.rows(), std::ssize(observed_),
                                           [&](Index, Index k) { return at(observed_, k); });
    SampleTable rows{check_, inputs.rows()};
    rows.add(inputs, Side::first);
    rows.add(outcomes, Side::second);
    return table_.scored(table_.ranked(rows, indices_of({0, rows.rows}), key, Executor::serial()),
                         view_);
  }

  Checks check_;
  RankedTable table_;
  TableView view_;
  RowLayout layout_;
  std::vector<double> observed_;
  ScoredRows scores_;     // one row, whose second side is the observed one
  double log_slope_ = 0;  // turns the density of its scores into that of its values
  std::vector<MarginalDensity> joints_;
  std::vector<MarginalDensity> firsts_;
};

}  // namespace infolith::detail
