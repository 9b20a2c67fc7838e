#pragma once

// Latents with outcomes simulated at them, as tables for the estimator that needs no density.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <infolith/detail/samples/samples.hpp>
#include <infolith/detail/scoring/score.hpp>

namespace infolith::detail {

/// Whether a finite prior's weights leave so many points in effect.
[[nodiscard]] inline bool has_rows(const Source& source, Index count) {
  return std::pow(source.weights.sum(), 2) >=
         static_cast<double>(count) * source.weights.squaredNorm();
}

/// Whether a measurement is valued from simulated outcomes alone. Where the rows of a table are a
/// sample, that serves a target better than sums over them, which a sharp outcome tells apart.
[[nodiscard]] inline bool values_by_samples(const Source& source, const Channel& channel) {
  return channel.traits.kind == OutcomeKind::simulated ||
         (source.is_sample && source.subject == Subject::target && channel.traits.numeric &&
          has_rows(source, least_sample_rows));
}

/// Whether a real target tells nearly all points of a finite prior apart. The information is then
/// about which point is true, which is seldom what the owner of a table means.
[[nodiscard]] inline bool separates_rows(const Checks& check, const Source& source,
                                         const Executor& executor) {
  if (!source.exact || source.subject != Subject::target ||
      source.target_kind != TargetKind::measured || !source.targets ||
      source.weights.size() < least_sample_rows) {
    return false;
  }
  const Stored points = source.points(indices_of({0, source.weights.size()}));
  return 10 * class_count(distinct_classes(targets_of(check, source, *points, executor))) >
         9 * points->size();
}

/// Points as rows.
[[nodiscard]] inline Columns as_rows(const Columns& points) {
  return filled_matrix(points.cols(), points.rows(),
                       [&](Index row, Index k) { return points(k, row); });
}

/// A likelihood's outcomes at the first latents of some JointDraws.
struct DrawnOutcomes {
  SharedChannel channel;
  std::uint64_t key = 0;  ///< Of their noise.
  Index action = 0;       ///< For a message.
  Columns rows{};
};

class JointDraws {
 public:
  /// It refers to the source.
  JointDraws(const Checks& check, const Source& source, Executor executor, Rng& rng)
      : check_(check),
        source_(source),
        plain_(without_target(source)),
        executor_(std::move(executor)),
        growing_(check, plain_, rng(), executor_),
        key_(rng()) {}
  JointDraws(const JointDraws&) = delete;  // `growing_` refers to `plain_`

  /// The rows of a sample, each of which is used once. Any other prior has no limit.
  [[nodiscard]] Index available() const { return growing_.available(); }
  [[nodiscard]] Index size() const { return latents_ ? latents_->size() : 0; }
  [[nodiscard]] const Store& latents() const { return *latents_; }

  /// The earlier latents stay the first ones.
  void grow(Index wanted) {
    if (std::min(wanted, available()) <= size()) {
      return;
    }
    const Pool pool = growing_.grow(wanted);
    latents_ = pool.latents;
    weights_[size()] = plain_.points ? pool.weights : Eigen::ArrayXd();
    if (source_.subject != Subject::latent) {
      const Targets targets = targets_of(check_, source_, *latents_, executor_);
      targets_ = targets.labels.empty() ? as_rows(targets.numbers)
                                        : filled_matrix(size(), 1, [&](Index k, Index) {
                                            return static_cast<double>(at(targets.labels, k));
                                          });
      targets_are_classes_ =
          !targets.labels.empty() && are_labels(targets_, "a whole-numbered target");
    }
    if (source_.subject != Subject::target) {
      coordinates_ = as_rows(latents_->coordinates(check_));
      check_.that(coordinates_.size() > 0,
                  "without a density the latent must be a number or a vector; use with_target to "
                  "say what to learn");
      check_.all_finite("every latent", coordinates_);
      latents_are_classes_ = source_.whole_latents && are_labels(coordinates_, "the latent");
    }
  }

  /// The outcomes of a run of the latents, with a row each. It may be called concurrently.
  [[nodiscard]] Columns outcomes(const Channel& channel, Chunk run, std::uint64_t key) const {
    Rng rng = Rng::stream(key, run.begin);
    const Columns found =
        simulate_each(channel, *channel.predict(latents_, run), rng).values->coordinates(check_);
    for (Index k = 0; k < found.size(); ++k) {
      if (!std::isfinite(found.data()[k])) {
        throw_model_fault(check_.function(), "the simulated outcome is ", found.data()[k],
                          latents_->spell(" at latent ", run.begin + k / found.rows()));
      }
    }
    if (found.size() == 0) {
      throw_model_fault(check_.function(), "the simulated outcome must not be empty");
    }
    return as_rows(found);
  }

  /// Gives each list an outcome at the first `rows` latents, on the executor. Returns the runs
  /// made.
  Index extend(const std::vector<DrawnOutcomes*>& lists, Index rows, const ActionChannels& actions,
               const ProgressCallback& progress) const {
    std::vector<std::pair<DrawnOutcomes*, Chunk>> tasks;
    Index runs = 0;
    for (DrawnOutcomes* list : lists) {
      const Index known = list->rows.rows();
      const Chunks chunks{std::max<Index>(rows - known, 0), std::max<Index>(rows / 64, 32)};
      for (Index k = 0; k < chunks.count(); ++k) {
        tasks.emplace_back(list, Chunk{known + chunks[k].begin, chunks[k].size});
      }
      runs += chunks.total;
    }
    const auto simulate_task = [&](Index k) {
      const DrawnOutcomes& list = *at(tasks, k).first;
      return blaming(actions, list.action,
                     [&] { return outcomes(*list.channel, at(tasks, k).second, list.key); });
    };
    const std::vector<Columns> parts =
        executor_.map(std::ssize(tasks), simulate_task, progress, "running the simulator");
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      Columns& all = tasks[k].first->rows;
      check_.size("every outcome", parts[k].cols(), all.size() > 0 ? all.cols() : parts[k].cols());
      all.conservativeResize(rows, parts[k].cols());
      all.middleRows(tasks[k].second.begin, parts[k].rows()) = parts[k];
    }
    return runs;
  }

  /// The subject beside some outcomes, for a number of rows to which it has grown. It refers to
  /// both.
  [[nodiscard]] SampleTable table(const std::vector<const DrawnOutcomes*>& lists,
                                  Index rows) const {
    SampleTable found{check_, rows, {}, weights_.at(rows)};
    if (source_.subject != Subject::target) {
      found.add(coordinates_, Side::first, latents_are_classes_);
    }
    if (source_.subject != Subject::latent) {
      found.add(targets_, source_.subject == Subject::target ? Side::first : Side::given,
                targets_are_classes_);
    }
    for (const DrawnOutcomes* list : lists) {
      found.add(list->rows, Side::second, list->channel->traits.classes);
    }
    return found;
  }

  [[nodiscard]] FitPlan plan(Effort effort) const { return {effort, key_, executor_}; }

  /// The scores of one size share their folds, so their errors pair up. It may be called
  /// concurrently.
  [[nodiscard]] Score score(const std::vector<const DrawnOutcomes*>& lists, Index rows,
                            Effort effort) const {
    constexpr double quick_share = 0.05;  // of the value, which a quick fit may lack
    const SampleEstimate estimate = estimate_from_samples(table(lists, rows), plan(effort));
    const double doubt =
        estimate.doubt + (effort == Effort::quick ? quick_share * std::abs(estimate.value) : 0);
    Score found{estimate.value, group_sums(estimate.errors)};
    found.add_merging_loss(estimate.poor_fit ? std::max(doubt, 1.5 * Score::most_doubt)
                                             : std::min(doubt, Score::most_doubt));
    return found;
  }

  /// A quick score of one more channel beside some `held` outcomes, at all the latents. It may be
  /// called concurrently.
  [[nodiscard]] Score try_out(const SharedChannel& channel, std::uint64_t key,
                              const std::vector<DrawnOutcomes>& held = {}) const {
    const DrawnOutcomes own{.channel = channel, .rows = outcomes(*channel, {0, size()}, key)};
    auto lists = mapped(held, [](const DrawnOutcomes& list) { return &list; });
    lists.push_back(&own);
    return score(lists, size(), Effort::quick);
  }

 private:
  /// A belief's particles are a sample too. Drawn again and again, each would tie its real target
  /// to its other coordinates, and a fit would take that for information.
  [[nodiscard]] static Source without_target(Source source) {
    const bool once = source.points && !source.exact && source.subject == Subject::target &&
                      source.target_kind == TargetKind::measured &&
                      has_rows(source, 2 * least_sample_rows);
    source.subject = Subject::latent;
    if (!source.is_sample && !once) {
      source.points = nullptr;
    }
    return source;
  }

  /// Whole numbers are classes if they are few. Many are counts, unless they may number a table's
  /// rows.
  [[nodiscard]] bool are_labels(const Columns& values, const char* name) const {
    const auto distinct = std::ssize(std::set(values.data(), values.data() + values.rows()));
    const Index most = std::min(most_sample_classes, values.rows() / 8);
    check_.that(distinct <= most || !source_.points, name, " of this finite prior takes ", distinct,
                " values in ", values.rows(),
                " draws, too many for classes; use with_target to give the real numbers to learn");
    return distinct <= (source_.points ? most : std::min<Index>(most, 32));
  }

  Checks check_;
  const Source& source_;
  Source plain_;
  Executor executor_;
  GrowingPool growing_;
  std::uint64_t key_;
  Stored latents_;
  std::map<Index, Eigen::ArrayXd> weights_;  // at each size that it has had
  Columns coordinates_;
  Columns targets_;
  bool latents_are_classes_ = false;
  bool targets_are_classes_ = false;
};

}  // namespace infolith::detail
