#pragma once

// Fits a RowMixture by expectation and maximisation, and grows it by splitting its components.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include <infolith/core/random.hpp>
#include <infolith/detail/numeric/contiguous.hpp>
#include <infolith/detail/samples/row_mixture.hpp>

namespace infolith::detail {

/// One component's weighted sums over the rows, about its mean.
class ComponentSums {
 public:
  /// Rows are summed in runs of this many, which stay in the first cache.
  static constexpr Index run_length = 8 * row_block;

  explicit ComponentSums(const RowLayout& layout)
      : offsets_(Eigen::VectorXd::Zero(std::ssize(layout.reals))),
        products_(Columns::Zero(offsets_.size(), offsets_.size())),
        counts_(mapped(layout.levels, [](Index levels) -> Eigen::VectorXd {
          return Eigen::VectorXd::Zero(levels);
        })) {}

  /// `shares` are its parts of the rows of a run, and `pulls` the same after Student's tails have
  /// discounted the far ones. `work` has `run_length` rows, a column for each real one, a spare
  /// one, and one of ones.
  void add(const RowComponent& component, const ScoredRows& rows, Chunk run, const double* shares,
           const double* pulls, Columns& work) {
    const Index size = offsets_.size();
    double* pulled = &work(0, size);
    const double* ones = &work(0, size + 1);
    count_ += block_dot(shares, ones, run.size);
    pull_ += block_dot(pulls, ones, run.size);
    for (Index j = 0; j < size; ++j) {
      double* centred = &work(0, j);
      const double* values = &rows.reals(run.begin, j);
      const double mean = component.mean[j];
      for (Index k = 0; k < run.size; k += simd_lanes<double>) {
        const auto offset = simd_load(values + k) - mean;
        simd_store(centred + k, offset);
        simd_store(pulled + k, offset * simd_load(pulls + k));
      }
      offsets_[j] += block_dot(pulled, ones, run.size);
      for (Index k = 0; k <= j; ++k) {
        products_(j, k) += block_dot(pulled, &work(0, k), run.size);
      }
    }
    for (Index column = 0; column < rows.classes.cols(); ++column) {
      for (Index k = 0; k < run.size; ++k) {
        at(counts_, column)[static_cast<Index>(rows.classes(run.begin + k, column))] += shares[k];
      }
    }
  }

  /// The most likely component, as if `anchor` had given it `strength` more rows. Its share is its
  /// number of rows.
  [[nodiscard]] RowComponent component(const RowComponent& before, const RowComponent& anchor,
                                       double strength) const {
    const double pull = pull_ + 1e-9;
    const auto scatter = [&](Index j, Index k) {
      const double own =
          products_(std::max(j, k), std::min(j, k)) - offsets_[j] * offsets_[k] / pull;
      return (own + strength * anchor.scatter(j, k)) / (pull + strength) +
             (j == k ? least_variance : 0);
    };
    RowComponent after{count_,
                       filled_vector(offsets_.size(),
                                     [&](Index j) { return before.mean[j] + offsets_[j] / pull; }),
                       filled_matrix(offsets_.size(), offsets_.size(), scatter)};
    for (std::size_t column = 0; column < counts_.size(); ++column) {
      after.class_shares.push_back(filled_vector(counts_[column].size(), [&](Index k) {
        return (counts_[column][k] + anchor.class_shares[column][k]) / (count_ + 1);
      }));
    }
    return after;
  }

 private:
  static constexpr double least_variance = 1e-9;

  double count_ = 0;
  double pull_ = 0;
  Eigen::VectorXd offsets_;
  Columns products_;
  std::vector<Eigen::VectorXd> counts_;
};

/// The last component of its mixture never changes. It is plain and weighs one row, so that no new
/// row can be far less likely than all of these.
class MixtureFit {
 public:
  /// It starts with one component.
  MixtureFit(RowLayout layout, double freedom)
      : layout_(std::move(layout)), anchors_{plain_component(layout_)} {
    mixture_ = {freedom, {anchors_.front(), anchors_.front()}};
    mixture_.components.back().share = 1e-30;
  }

  [[nodiscard]] const RowMixture& mixture() const { return mixture_; }
  [[nodiscard]] Index size() const { return std::ssize(anchors_); }

  void settle(const ScoredRows& rows, Effort effort) {
    constexpr double least_gain = 2e-4;  // in nats for each row
    constexpr Index least_steps = 6;     // the halves of a split part slowly at first
    const Index most_steps = effort == Effort::quick ? 12 : 30;
    const bool at_once = size() == 1 && mixture_.freedom == infinity;
    double last = -infinity;
    for (Index step = 0; step < (at_once ? 1 : most_steps); ++step) {
      const double now = improve(rows);
      if (now - last < least_gain && step >= (size() == 1 ? 2 : least_steps)) {
        break;
      }
      last = now;
    }
  }

  /// Splits each component that has enough of so many rows.
  void split(double rows, Rng& rng) {
    const auto least_rows = static_cast<double>(4 * layout_.reals.size() + 8);
    const Index count = size();
    for (Index c = 0; c < count; ++c) {
      const RowComponent parent = at(mixture_.components, c);
      if (parent.share * rows >= least_rows) {
        const auto [first, second] = halves(parent, rng);
        at(mixture_.components, c) = first;
        mixture_.components.insert(mixture_.components.end() - 1, second);
        at(anchors_, c) = parent;
        anchors_.push_back(parent);
      }
    }
  }

 private:
  /// One step. Returns the mean log density before it.
  double improve(const ScoredRows& rows) {
    constexpr Index length = ComponentSums::run_length;
    const MarginalDensity density(mixture_, layout_.all());
    const auto reals = static_cast<double>(layout_.reals.size());
    std::vector<ComponentSums> sums(to_size(size()), ComponentSums(layout_));
    std::vector<RowLanes> lanes(to_size(2 * density.size()));
    Columns shares(length, size());
    Columns pulls(length, size());
    Columns work = Columns::Ones(length, rows.reals.cols() + 2);
    const bool is_normal = mixture_.freedom == infinity;
    double sum = 0;
    const Chunks runs{rows.weights.size(), length};
    for (Index r = 0; r < runs.count(); ++r) {
      for (Index done = 0; done < runs[r].size; done += row_block) {
        const Index begin = runs[r].begin + done;
        const auto weights = RowLanes::Map(&rows.weights[begin]);
        sum +=
            (weights * density.block(rows, begin, lanes.data(), &at(lanes, density.size()))).sum();
        for (Index c = 0; c < size(); ++c) {
          RowLanes::Map(&shares(done, c)) = weights * at(lanes, c);
          if (!is_normal) {
            RowLanes::Map(&pulls(done, c)) = weights * at(lanes, c) * (mixture_.freedom + reals) /
                                             (mixture_.freedom + at(lanes, density.size() + c));
          }
        }
      }
      for (Index c = 0; c < size(); ++c) {
        at(sums, c).add(at(mixture_.components, c), rows, runs[r], &shares(0, c),
                        &(is_normal ? shares : pulls)(0, c), work);
      }
    }
    const double total = rows.weights.sum();
    // The first component must stay free to be as thin as the rows are.
    const double strength = size() == 1 ? 1e-3 : reals + 1;
    for (Index c = 0; c < size(); ++c) {
      RowComponent& own = at(mixture_.components, c);
      own = at(sums, c).component(own, at(anchors_, c), strength);
      own.share = std::max(own.share, 1e-6) / (total + 1);
    }
    mixture_.components.back().share = 1 / (total + 1);
    return sum / total;
  }

  /// Across the classes of one column, or else along a random direction that leans to the longest.
  [[nodiscard]] std::array<RowComponent, 2> halves(const RowComponent& parent, Rng& rng) const {
    std::array<RowComponent, 2> both{parent, parent};
    both[0].share = both[1].share = parent.share / 2;
    double widest = parent.mean.size() > 0 ? parent.scatter.diagonal().maxCoeff() / 2 : 0;
    Index column = -1;
    for (Index k = 0; k < std::ssize(parent.class_shares); ++k) {
      // Two even classes count as much as a standard score.
      const double spread =
          2 * (1 - sum_of_squares(at(parent.class_shares, k))) * (0.5 + rng.uniform() / 2);
      if (spread > widest) {
        widest = spread;
        column = k;
      }
    }
    if (column >= 0) {
      deal_classes(column, both);
    } else if (parent.mean.size() > 0) {
      part_means(both, rng);
    }
    return both;
  }

  /// Each class, from the commonest down, goes mostly to the half that has less so far.
  static void deal_classes(Index column, std::array<RowComponent, 2>& both) {
    constexpr double leak = 0.02;
    const Eigen::VectorXd shares = at(both[0].class_shares, column);
    Indices order = indices_of({0, shares.size()});
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return shares[a] > shares[b]; });
    std::array<double, 2> totals{};
    for (const Index k : order) {
      const std::size_t taker = totals[1] < totals[0] ? 1 : 0;
      for (std::size_t half = 0; half < 2; ++half) {
        totals[half] += at(both[half].class_shares, column)[k] *= half == taker ? 1 - leak : leak;
      }
    }
    for (std::size_t half = 0; half < 2; ++half) {
      both[half].share *= 2 * totals[half];
      at(both[half].class_shares, column) *= 1 / totals[half];
    }
  }

  /// The two together keep the mean and the scatter that they had.
  void part_means(std::array<RowComponent, 2>& both, Rng& rng) const {
    constexpr double reach = 0.7;  // in standard deviations
    const Columns scatter = both[0].scatter;
    const Index size = scatter.rows();
    // Most splits go to the given columns, since what a mixture misses there inflates the value.
    const bool along_given = !layout_.of({Side::given}).reals.empty() && rng.uniform() < 0.7;
    Eigen::VectorXd direction;
    Eigen::VectorXd step = normal_vector(size, rng);
    for (int round = 0; round < 2; ++round) {
      direction = step;
      for (Index k = 0; k < size && along_given; ++k) {
        direction[k] *= at(layout_.reals, k) == Side::given ? 1 : 0;
      }
      step = filled_vector(size, [&](Index k) { return dot(scatter.col(k), direction); });
    }
    step *= reach / std::sqrt(dot(step, direction));
    for (std::size_t half = 0; half < 2; ++half) {
      add_scaled(both[half].mean, half == 0 ? 1 : -1, step);
      for (Index k = 0; k < size; ++k) {
        add_scaled(both[half].scatter.col(k), -step[k], step);
      }
    }
  }

  RowLayout layout_;
  std::vector<RowComponent> anchors_;  // each component's parent, towards which it is drawn
  RowMixture mixture_;
};

}  // namespace infolith::detail
