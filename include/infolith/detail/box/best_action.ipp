#pragma once

// The search of `best_action_in_box`: spread, evolve and climb on a small pool, which understates
// information but ranks well, and then race the peaks on a fresh and larger one.

#include <algorithm>
#include <limits>
#include <vector>

#include <infolith/detail/box/climb.hpp>
#include <infolith/detail/box/evolution.hpp>
#include <infolith/detail/box/leads.hpp>
#include <infolith/detail/samples/joint_draws.hpp>
#include <infolith/detail/scoring/scorer.hpp>

namespace infolith::detail {

inline void check_box_options(const Checks& check, const BoxOptions& options) {
  constexpr Index most_candidates = 100'000;
  constexpr Index least_evaluations = 1000;
  check.at_least("candidates", options.candidates.value_or(1), 1);
  check.at_most("candidates", options.candidates.value_or(1), most_candidates);
  check.at_least("starts", options.starts, 1);
  check.open_unit("resolution", options.resolution);
  check_samples(check, options.samples, most_choice_samples);
  check.at_least("max_evaluations", options.max_evaluations.value_or(least_evaluations),
                 least_evaluations);
}

class BoxSearch {
 public:
  BoxSearch(const BoxProblem& problem, Rng rng, const BoxOptions& options)
      : problem_(problem),
        options_(options),
        space_(problem, options),
        rng_(rng),
        progress_(options.executor, options.progress, "searching the box"),
        count_(options.candidates.value_or(32 * space_.size())),
        budget_(options.max_evaluations.value_or(std::numeric_limits<Index>::max())) {
    space_.check_points("every guess", options.guesses.points());
  }

  [[nodiscard]] BoxChoice<Point> run() && {
    const Candidates candidates = candidates_in(problem_, space_, options_.guesses.points(), count_,
                                                budget_ / 8, options_.executor, rng_);
    const Index affordable = budget_ - budget_ / race_parts - candidates.evaluations;
    Index spent = candidates.evaluations;
    const std::vector<Trial> peaks =
        by_samples_ ? search_by_samples(candidates.actions, affordable, spent)
                    : search_by_densities(candidates.actions, affordable, spent);
    return race(peaks, spent);
  }

 private:
  /// The race of the peaks gets one part in this many of a budget.
  static constexpr Index race_parts = 4;
  /// A climb ends when a step costs less than this share of the information. A fit's value is
  /// rougher.
  static constexpr double peak_loss = 0.01;
  static constexpr double fitted_peak_loss = 0.05;

  /// By quick fits. Like the next two, it adds its evaluations to `spent`.
  [[nodiscard]] std::vector<Trial> search_by_samples(const Points& actions, Index affordable,
                                                     Index& spent) {
    constexpr Index usual_runs = 1024;
    constexpr Index trials_per_candidate = 3;
    JointDraws draws(problem_.check, problem_.source, options_.executor, rng_);
    draws.grow(std::max(
        std::min({usual_runs, options_.samples, affordable / (trials_per_candidate * count_)}),
        2 * least_sample_rows));
    const auto worth = [&, key = rng_()](const Point& action) {
      return draws.try_out(problem_.channel_at(action), key).value;
    };
    Trials trials(space_, worth, options_.executor, progress_);
    const Index most =
        std::min(affordable / draws.size(), trials_per_candidate * std::ssize(actions));
    std::vector<Trial> peaks = find_peaks(trials, actions, most, false);
    spent += trials.count() * draws.size();
    return peaks;
  }

  [[nodiscard]] std::vector<Trial> search_by_densities(Points actions, Index affordable,
                                                       Index& spent) {
    const Index size = search_size(affordable);
    std::vector<Trial> peaks = search(actions, size, affordable, spent);
    // A part of the prior that the pool is too small to hold could then tell more than any peak.
    constexpr double unseen_points = 4;
    if (peaks.front().value < unseen_points / static_cast<double>(size) &&
        size < options_.samples && !options_.max_evaluations) {
      count_ = options_.candidates.value_or(32 * space_.size());
      actions.push_back(peaks.front().action);
      peaks = search(actions, options_.samples, affordable, spent, false);
    }
    return peaks;
  }

  /// The peaks on a pool of `size` latents.
  [[nodiscard]] std::vector<Trial> search(const Points& actions, Index size, Index affordable,
                                          Index& spent, bool may_densify = true) {
    const Pool pool =
        GrowingPool(problem_.check, problem_.source, rng_(), options_.executor).grow(size);
    const Experiments experiments(pool, size, Rng{rng_()});
    // What a saturated pool hides grows with the truth, so it keeps a slope under the search.
    const auto worth = [&](const Point& action) {
      const SharedChannel channel = problem_.channel_at(action);
      const Score score =
          score_action(pool, experiments, *channel, *predict_all(*channel, pool.latents));
      return score.value + (pool.subject == Subject::target ? 0 : score.doubt);
    };
    Trials trials(space_, worth, options_.executor, progress_);
    std::vector<Trial> peaks = find_peaks(trials, actions, affordable / pool.size(), may_densify);
    spent += trials.count() * pool.size();
    return peaks;
  }

  [[nodiscard]] Index search_size(Index affordable) const {
    constexpr Index usual = 128;
    constexpr Index sample_parts = 16;
    constexpr Index trials_per_candidate = 4;
    const Index size = std::min(options_.samples, std::max(usual, options_.samples / sample_parts));
    return std::clamp(affordable / (trials_per_candidate * count_), least_choice_samples, size);
  }

  /// Of the `most` trials, the spread may take half, and evolution a quarter.
  [[nodiscard]] std::vector<Trial> find_peaks(Trials& trials, Points actions, Index most,
                                              bool may_densify) {
    constexpr double no_sign = 1e-7;  // nats; if no point has more, a far denser spread may
    constexpr Index dense_count = 4096;
    progress_.next_phase(0.3);
    trials.limit_to(most / 2);
    std::vector<Trial> ranked = trials.ranked(actions);
    if (ranked.front().value < no_sign && may_densify && !options_.candidates) {
      together(options_.executor,
               [&] { actions = space_.spread(count_ = dense_count, actions, rng_); });
      ranked = trials.ranked(actions);
    }
    progress_.next_phase(0.6, generations(space_));
    trials.limit_to(most - most / 4);
    const std::vector<Trial> evolved = evolve(trials, ranked, rng_);

    const double gap = spread_gap(space_, count_);
    const double width =
        space_.distance(evolved.front().action, evolved[evolved.size() / 4].action);
    std::vector<Climber> climbers{
        {space_, evolved.front(), width > 0 ? std::min(width, gap) : gap}};
    ranked.insert(ranked.begin(), evolved.front());
    const std::vector<Trial> tops = hilltops(space_, ranked, gap, options_.starts);
    for (std::size_t k = 1; k < tops.size(); ++k) {
      climbers.emplace_back(space_, tops[k], gap / 2);
    }
    progress_.next_phase(0.9, 20);
    trials.limit_to(most);
    return climb(
        trials, std::move(climbers),
        by_samples_ ? Precision{1, fitted_peak_loss} : Precision{options_.resolution, peak_loss});
  }

  [[nodiscard]] BoxChoice<Point> race(std::vector<Trial> peaks, Index spent) {
    constexpr double rival_share = 0.6;  // of the best peak's value; a small pool errs by less
    const double best = peaks.front().value;
    const Index most =
        (budget_ - spent) / (by_samples_ ? 4 * least_sample_rows : least_choice_samples);
    peaks.resize(std::min(peaks.size(), to_size(most)));
    peaks.erase(std::find_if(peaks.begin() + 1, peaks.end(),
                             [&](const Trial& peak) { return !(peak.value > rival_share * best); }),
                peaks.end());
    progress_.next_phase(1);
    const Choice choice = choose_action(
        problem_.check, problem_.source,
        {std::ssize(peaks), [&](Index k) { return problem_.channel_at(at(peaks, k).action); }},
        Rng{rng_()},
        {.samples = options_.samples,
         .max_evaluations =
             options_.max_evaluations ? std::optional(budget_ - spent) : std::nullopt,
         .race = false,
         .executor = options_.executor,
         .progress = progress_.loop()});
    progress_.finish();
    const ActionEstimate& winner = at(choice.estimates, choice.index);
    return {at(peaks, choice.index).action, winner.information, winner.standard_error,
            spent + choice.evaluations, choice.saturated};
  }

  const BoxProblem& problem_;
  const BoxOptions& options_;
  BoxSpace space_;
  Rng rng_;
  SteadyProgress progress_;
  Index count_;  // of the spread
  Index budget_;
  bool by_samples_ = values_by_samples(problem_.source, *problem_.channel_at(problem_.lower));
};

INFOLITH_ENGINE BoxChoice<Point> search_box(const BoxProblem& problem, Rng rng,
                                            const BoxOptions& options) {
  check_box_options(problem.check, options);
  return BoxSearch(problem, rng, options).run();
}

}  // namespace infolith::detail
