#pragma once

// Swaps after the greedy pass of `best_batch`. Those of `greedy_select` take gains as exact and try
// every pair. Here a gain is a costly estimate, so a swap has to be significant, and only the most
// promising ones are tried, with no more work than the greedy pass took.

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include <infolith/detail/search/batch_problem.hpp>

namespace infolith::detail {

/// The gains that a search has computed, and its work. That is counted rather than timed, so that
/// no result depends on the machine.
class SearchRecord {
 public:
  /// `stacks`: whether the outcomes taken are kept as outputs, which every later score sums over.
  explicit SearchRecord(bool stacks) : stacks_(stacks) {}

  [[nodiscard]] double work() const { return work_; }

  /// Of scoring or taking one action after `depth` others.
  [[nodiscard]] double work_at(Index depth) const {
    constexpr double outputs_to_double = 8;  // so many take as long as the exponentials do
    return 1 + (stacks_ ? static_cast<double>(depth) / outputs_to_double : 0);
  }

  void note_take(Index depth) { work_ += work_at(depth); }

  void note_scores(const Indices& taken, IndexSpan actions, const std::vector<Score>& scores) {
    for (Index k = 0; k < std::ssize(actions); ++k) {
      const Score& score = at(scores, k);
      gains_[taken].emplace_back(at(actions, k), score.value);
      work_ += score.tabulated ? 0 : work_at(std::ssize(taken));  // a table needs no experiments
    }
  }

  /// Each action's gain when it was last scored on the way along `path`; 0 if it never was.
  [[nodiscard]] std::vector<double> last_gains(IndexSpan path, Index actions) const {
    std::vector<double> last(to_size(actions));
    for (const auto& [taken, gains] : gains_) {  // a path's beginnings sort by their length
      if (taken.size() <= path.size() && std::equal(taken.begin(), taken.end(), path.begin())) {
        for (const auto& [action, gain] : gains) {
          at(last, action) = gain;
        }
      }
    }
    return last;
  }

 private:
  bool stacks_;
  double work_ = 0;
  std::map<Indices, std::vector<std::pair<Index, double>>> gains_;  // by the actions taken before
};

/// A *place* is one of the greedy batch's, whichever action now holds it.
class BatchSwaps {
 public:
  BatchSwaps(const BatchProblem& problem, const SearchRecord& record, const Indices& greedy)
      : problem_(problem), record_(record), greedy_(greedy), held_(greedy), order_(greedy) {}

  /// The batch after swaps. A newcomer goes to its end.
  [[nodiscard]] Indices run(const Experiments& start) && {
    const Chunk free{forced_, std::ssize(held_) - forced_};
    // Without a budget, the greedy pass has just found the best action for the last place.
    unsettled_ = problem_.options.budget ? free.size : free.size - 1;
    if (is_going() && free.size > 0) {
      const Experiments forced = with(start, {0, forced_}, 0);
      while (is_going()) {
        sweep(forced, free);
      }
    }
    return std::move(order_);
  }

 private:
  /// That a sweep makes any swap which gains nothing.
  static constexpr double swap_risk = 0.01;
  /// Rivals for a place, however many places share the work. Fewer would not repay the work of
  /// taking the place's action out.
  static constexpr double fewest_rivals = 4;

  [[nodiscard]] bool is_going() const { return unsettled_ > 0 && work_left_ > 0; }

  /// Experiments that have taken `depth` actions, after those in `places` too.
  [[nodiscard]] Experiments with(Experiments experiments, Chunk places, Index depth) {
    for (Index k = 0; k < places.size && is_going(); ++k) {
      report(problem_.options.executor, problem_.options.progress,
             {"swapping actions", k, places.size});
      problem_.take(experiments, at(held_, places.begin + k));
      work_left_ -= record_.work_at(depth + k);
    }
    return experiments;
  }

  /// Contests each of the places, given experiments that have taken all other actions. Halving the
  /// places leaves each of k actions out with k log k takes, not k squared.
  void sweep(const Experiments& others, Chunk places) {
    if (!is_going()) {
      return;
    }
    if (places.size == 1) {
      contest(others, places.begin);
      return;
    }
    const Chunk first{places.begin, places.size / 2};
    const Chunk second{first.begin + first.size, places.size - first.size};
    const Index depth = std::ssize(held_) - places.size;
    sweep(with(others, second, depth), first);
    sweep(with(others, first, depth), second);
  }

  void contest(const Experiments& others, Index place) {
    --unsettled_;
    if (others.total.at_ceiling()) {  // no action can show a gain over the others
      unsettled_ = 0;
      return;
    }
    Indices tried = rivals(place);
    const Index count = std::ssize(tried);
    if (count == 0) {
      return;
    }
    tried.push_back(at(held_, place));
    const std::vector<Score> scores = problem_.score(others, tried, "scoring swaps");
    work_left_ -= static_cast<double>(count + 1) * record_.work_at(std::ssize(held_) - 1);
    const double risk = swap_risk / static_cast<double>(count * (std::ssize(held_) - forced_));
    const double errors = student_quantile(-normal_quantile(risk), score_groups - 1);
    Index best = count;
    for (Index k = 0; k < count; ++k) {
      if (at(scores, k).value > at(scores, best).value &&
          is_clearly_better(at(scores, k), scores.back(), errors)) {
        best = k;
      }
    }
    if (best < count) {
      swap_in(place, at(tried, best));
    }
  }

  /// By so many standard errors of the difference, and by more than their biases may differ.
  [[nodiscard]] static bool is_clearly_better(const Score& rival, const Score& holder,
                                              double errors) {
    Score lead = rival;
    lead.add(holder, -1);
    return lead.value >
           errors * lead.error() + std::abs(rival.doubt - holder.doubt) + rounding_gain;
  }

  void swap_in(Index place, Index action) {
    const auto free = order_.begin() + forced_;
    order_.erase(std::find(free, order_.end(), at(held_, place)));
    order_.push_back(action);
    at(held_, place) = action;
    unsettled_ = std::ssize(held_) - forced_ - 1;
  }

  /// The most promising actions that may take the place. What one adds without the place's action
  /// is less than it added before the greedy pass got there, and more than it adds to the whole
  /// batch. So they rank by the sum of those two gains.
  [[nodiscard]] Indices rivals(Index place) const {
    Indices others = held_;
    others.erase(others.begin() + place);
    Indices allowed = problem_.additions_to(others);
    std::erase(allowed, at(held_, place));
    const Index actions = problem_.actions.count;
    const std::vector<double> before =
        record_.last_gains(IndexSpan(greedy_).first(to_size(place)), actions);
    const std::vector<double> after = record_.last_gains(greedy_, actions);
    std::stable_sort(allowed.begin(), allowed.end(), [&](Index a, Index b) {
      return at(before, a) + at(after, a) > at(before, b) + at(after, b);
    });
    allowed.resize(std::min(allowed.size(), most_rivals()));
    return allowed;
  }

  /// This place's share of the work that is left, less its takes and the holder's score.
  [[nodiscard]] std::size_t most_rivals() const {
    const double scores = work_left_ / record_.work_at(std::ssize(held_) - 1);
    const auto later = static_cast<double>(unsettled_);
    const double takes = later * std::log2(later + 1);
    return static_cast<std::size_t>(std::max((scores - takes) / (later + 1) - 1, fewest_rivals));
  }

  const BatchProblem& problem_;
  const SearchRecord& record_;
  const Indices& greedy_;
  Indices held_;   // by place
  Indices order_;  // the same actions, in the order chosen
  Index forced_ = std::ssize(problem_.options.forced);
  Index unsettled_ = 0;  // the places to contest before none can gain
  double work_left_ = record_.work();
};

}  // namespace infolith::detail
