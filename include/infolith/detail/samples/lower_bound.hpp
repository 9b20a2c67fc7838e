#pragma once

// A lower bound on information that holds whatever the distribution.
//
// A mixture that was fitted to other rows has to tell which of m rows' first sides belongs with a
// second side. The mean of log(m p), where p is the chance that it gives the right one, is at most
// the information (Poole et al. 2019). Those terms are bounded below, so a bet against each value
// gives a confidence bound with no approximation (Waudby-Smith and Ramdas 2024).

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include <infolith/detail/samples/table_fit.hpp>

namespace infolith::detail {

/// Numbers the rows' distinct values in the columns of one side from 0.
[[nodiscard]] inline Indices cells_of(const SampleTable& table, Side side, IndexSpan rows) {
  std::map<std::vector<double>, Index> numbers;
  std::vector<double> values;
  return mapped(rows, [&](Index row) {
    values.clear();
    for (const SampleColumn& column : table.columns) {
      if (column.side == side) {
        values.push_back(at(column.values, row));
      }
    }
    return numbers.try_emplace(values, std::ssize(numbers)).first->second;
  });
}

/// The greatest mean that independent `terms`, none below `floor`, rule out at this risk.
/// `variance` is a guess made without them.
[[nodiscard]] inline double least_mean(const std::vector<double>& terms, double floor,
                                       double variance, double risk) {
  constexpr double most_stake = 0.9;
  const double needed = -std::log(risk);
  std::vector<double> bets;  // each from the terms before it
  double mean = 0;
  for (const double term : terms) {
    const auto seen = static_cast<double>(bets.size());
    bets.push_back(std::sqrt(2 * needed / (static_cast<double>(terms.size()) * variance)));
    variance += (seen > 0 ? std::pow(term - mean, 2) - variance : 0) / (seen + 2);
    mean += (term - mean) / (seen + 1);
  }
  const auto rules_out = [&](double candidate) {
    double log_wealth = 0;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      log_wealth +=
          std::log1p(std::min(bets[k], most_stake / (candidate - floor)) * (terms[k] - candidate));
    }
    return log_wealth >= needed;
  };
  double low = 0;
  double high = std::max(mean, 0.0);
  for (int halving = 0; halving < 20; ++halving) {
    const double middle = (low + high) / 2;
    (rules_out(middle) ? low : high) = middle;
  }
  return low;
}

class ContrastBound {
 public:
  /// The critic was fitted to the rows `fitted`. It refers to all its arguments.
  ContrastBound(const SampleTable& table, const TableFit& critic, const FitResult& fit,
                IndexSpan fitted, const FitPlan& plan)
      : table_(table),
        critic_(critic),
        fit_(fit),
        plan_(plan),
        layout_(critic.table.layout(fit.view)),
        mixture_(refitted()),
        joint_(mixture_, layout_.all()),
        first_(mixture_, layout_.of({Side::first, Side::given})),
        strata_(effective_count(cells_of(table, Side::given, fitted))) {}

  /// From rows that the critic has not seen, which are a sample without weights.
  [[nodiscard]] double operator()(IndexSpan rows, double risk) const {
    const Contrast contrast = best_contrast(std::ssize(rows), risk);
    if (contrast.batches == 0) {
      return 0;
    }
    std::vector<double> means(to_size(contrast.batches));
    for_each_local(plan_.executor, contrast.batches, [&](Index batch) {
      at(means, batch) =
          batch_mean(rows.subspan(to_size(batch * contrast.size), to_size(contrast.size)),
                     contrast.guessing, Rng::stream(~plan_.key, batch)());
    });
    const double variance = (fit_.terms - fit_.value).square().mean() + 1e-4;
    return least_mean(means, std::log(contrast.guessing),
                      variance / static_cast<double>(contrast.size), risk);
  }

 private:
  struct Contrast {
    Index size = 0;  ///< Of a batch.
    Index batches = 0;
    double guessing = 0;  ///< The share of the critic's chances that is spread evenly.
  };

  [[nodiscard]] static double effective_count(const Indices& cells) {
    std::vector<double> shares(cells.size());
    for (const Index cell : cells) {
      at(shares, cell) += 1 / static_cast<double>(cells.size());
    }
    return 1 / std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
  }

  [[nodiscard]] RowMixture refitted() const {
    MixtureFit whole = fit_.fits.front();
    whole.settle(critic_.table.scored(critic_.ranked, fit_.view), Effort::quick);
    return whole.mixture();
  }

  /// Larger batches can show more information, but there are fewer of them to bet on.
  [[nodiscard]] Contrast best_contrast(Index rows, double risk) const {
    constexpr Index most_rivals = 512;
    const Index most_pairs = (Index{1} << 28) / (64 + joint_.size() * layout_.all().size());
    const double guess = std::max(fit_.value - fit_.optimism, 0.0);
    Contrast best;
    double most_expected = -infinity;
    for (Index rivals = 2; rivals <= most_rivals; rivals += rivals / 2) {
      const auto size = static_cast<Index>(static_cast<double>(rivals) * strata_);
      const Index batches = std::min(rows, most_pairs / rivals) / size;
      const double stake = -std::log(risk) / static_cast<double>(std::max<Index>(batches, 1));
      const double guessing = std::min(stake, 0.5);
      const double own = 1 / static_cast<double>(rivals);
      const double shown =
          -std::log(std::exp(-guess) * (1 - 2 * own / (1 + own)) + 2 * own / (1 + own));
      const double expected = shown * (1 - guessing) - stake * shown -
                              stake * 0.3 * std::sqrt(shown) * -std::log(guessing);
      if (batches > 0 && expected > most_expected) {
        most_expected = expected;
        best = {size, batches, guessing};
      }
    }
    return best;
  }

  /// A row's rivals are those of its batch with the same given values.
  [[nodiscard]] double batch_mean(IndexSpan rows, double guessing, std::uint64_t key) const {
    const ScoredRows batch = critic_.table.scored(
        critic_.table.ranked(table_, rows, key, Executor::serial()), fit_.view);
    const Indices cells = cells_of(table_, Side::given, rows);
    const ColumnSet second = layout_.of({Side::second});
    double sum = 0;
    for (Index cell = 0; cell <= *std::max_element(cells.begin(), cells.end()); ++cell) {
      Indices members = indices_of({0, batch.size});
      std::erase_if(members, [&](Index k) { return at(cells, k) != cell; });
      ScoredRows rivals = batch.picked(layout_, members);
      const Eigen::ArrayXd alone = first_(rivals);
      for (Index own = 0; own < rivals.size && rivals.size > 1; ++own) {
        for (Index k = 0; k < rivals.size; ++k) {
          rivals.copy(k, batch, at(members, own), second);
        }
        const Eigen::ArrayXd logs = joint_(rivals) - alone;
        const double chance = std::exp(logs[own] - log_sum_exp(logs));
        sum += std::log(guessing + (1 - guessing) * static_cast<double>(rivals.size) * chance);
      }
    }
    return sum / static_cast<double>(batch.size);
  }

  const SampleTable& table_;
  const TableFit& critic_;
  const FitResult& fit_;
  const FitPlan& plan_;
  RowLayout layout_;
  RowMixture mixture_;
  MarginalDensity joint_;
  MarginalDensity first_;
  double strata_;  // the effective number of distinct given values
};

}  // namespace infolith::detail
