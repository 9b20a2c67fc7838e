#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include <infolith/planning/competing_likelihood.hpp>
#include <infolith/planning/particle_belief.hpp>

namespace infolith {
namespace detail {

/// A run of a competing likelihood's predictions, as the k-th model's own channel reads them.
template <std::size_t k, class Latent, class Action, class... Parts>
[[nodiscard]] Stored predictions_of_model(
    [[maybe_unused]] const CompetingLikelihood<Parts...>& likelihood,
    [[maybe_unused]] const Store& all, [[maybe_unused]] Chunk run) {
  using Steps = TwoSteps<CompetingLikelihood<Parts...>, Latent, Action>;
  using Own = TwoSteps<std::tuple_element_t<k, std::tuple<Parts...>>,
                       std::variant_alternative_t<k, Latent>, Action>;
  if constexpr (!PredictiveLikelihood<CompetingLikelihood<Parts...>, Latent, Action>) {
    return nullptr;
  } else if constexpr (ShareFamily<Parts...>) {
    return all.pick(indices_of(run));
  } else {
    const auto prediction = [&](Index j) {
      return std::get<k>(at(items_of<typename Steps::Prediction>(all), run.begin + j));
    };
    if constexpr (GaussianFamily<typename Own::Family>) {
      Columns moments;
      for (Index j = 0; j < run.size; ++j) {
        write_moments(std::get<k>(likelihood.parts).family(), prediction(j), j, run.size, moments);
      }
      return store_numbers(std::move(moments));
    } else {
      return store_each<typename Own::Prediction>(run.size, prediction);
    }
  }
}

}  // namespace detail

/// A belief over several models, each with its own kind of parameters and its own particles. As a
/// finite prior its latent is a `std::variant` whose index is the model, and planning with it seeks
/// information about the model and the parameters together.
template <class... Latents>
class ModelBelief {
  static constexpr std::size_t count = sizeof...(Latents);
  static_assert(count > 0, "infolith: ModelBelief needs at least one model");

 public:
  using Latent = std::variant<Latents...>;

  /// Equally likely models. Beliefs that have been updated must have seen the same observations.
  explicit ModelBelief(ParticleBelief<Latents>... models)
      : ModelBelief(std::vector<double>(count, 1.0), std::move(models)...) {}

  /// `probabilities` are those before any observation, and need not sum to 1.
  /// @throws std::invalid_argument unless each model has a finite probability >= 0, not all 0.
  template <detail::Values Probabilities = std::vector<double>>
  ModelBelief(const Probabilities& probabilities, ParticleBelief<Latents>... models)
      : models_(std::move(models)...) {
    const detail::Checks check{"ModelBelief"};
    log_priors_ = detail::normalised_weights(check, probabilities, count).unaryExpr([](double p) {
      return std::log(p);
    });
    std::optional<Index> seen;
    for_each_model([&](auto k) {
      const Index own = model<k>().observations();
      check.that(log_priors_[k] == -detail::infinity || own == seen.value_or(own),
                 "every model must have seen the same number of observations");
      seen = log_priors_[k] == -detail::infinity ? seen : own;
    });
    join(true);
  }

  /// Updates every model, or none if it throws. A model under which the outcome is impossible gets
  /// probability 0 for good. `surprising` needs all models to be surprised, and `degenerate` one
  /// whose probability is above 1%. It is also set when such a model is ruled out by particles
  /// alone, which may have missed the parameters that fit.
  /// @throws std::domain_error if the outcome is impossible under all models.
  template <class... Parts, class Action, class Outcome>
  INFOLITH_FRONT UpdateReport update(const detail::CompetingLikelihood<Parts...>& likelihood,
                                     const Action& action, const Outcome& outcome, Rng& rng) {
    return update_knowing(likelihood, action, outcome, rng, nullptr);
  }

  /// Of the models, given the observations.
  [[nodiscard]] const Eigen::VectorXd& probabilities() const { return probabilities_; }
  /// The belief about one model's parameters, given that it is the true one.
  template <std::size_t k>
  [[nodiscard]] const auto& model() const {
    return std::get<k>(models_);
  }
  /// The log density of all outcomes so far, averaged over the models.
  [[nodiscard]] double log_evidence() const { return log_evidence_; }

  [[nodiscard]] Latent sample(Rng& rng) const { return detail::at(points(), draw_(rng.uniform())); }
  [[nodiscard]] const std::vector<Latent>& points() const {
    return detail::items_of<Latent>(*points_);
  }
  [[nodiscard]] const Eigen::VectorXd& weights() const { return weights_; }
  [[nodiscard]] bool exact() const {
    return std::apply([](const auto&... model) { return (model.exact() && ...); }, models_);
  }

 private:
  friend struct detail::BeliefAccess;
  static constexpr double notable = 0.01;  // a probability

  template <class Visit>
  static void for_each_model(const Visit& visit) {
    [&]<std::size_t... k>(std::index_sequence<k...>) { (visit(detail::Alternative<k>{}), ...); }
    (std::make_index_sequence<count>{});
  }

  template <class... Parts, class Action, class Outcome>
  INFOLITH_FRONT UpdateReport
  update_knowing(const detail::CompetingLikelihood<Parts...>& likelihood, const Action& action,
                 const Outcome& outcome, Rng& rng, const detail::Stored& known) {
    static_assert((detail::checked_likelihood<Parts, Latents, detail::OwnedCopy<Action>>() && ...));
    const std::uint64_t key = rng();
    std::array<std::optional<detail::PreparedUpdate>, count> prepared;
    std::array<std::optional<UpdateReport>, count> reports;
    Index first = 0;
    for_each_model([&](auto k) {
      const detail::Chunk run{first, model<k>().size()};
      first += run.size;
      if (log_priors_[k] > -detail::infinity) {
        const detail::Stored own =
            known ? detail::predictions_of_model<k, Latent, detail::OwnedCopy<Action>>(likelihood,
                                                                                       *known, run)
                  : nullptr;
        auto& update = std::get<k>(prepared);
        update = detail::BeliefAccess::prepare(std::get<k>(models_), std::get<k>(likelihood.parts),
                                               action, outcome, Rng::stream(key, k), own);
        reports[k] = update ? std::optional(update->report) : std::nullopt;
      }
    });
    if (std::none_of(reports.begin(), reports.end(), [](const auto& r) { return r.has_value(); })) {
      detail::throw_impossible(detail::Checks{"ModelBelief::update"}, detail::owned_copy(outcome));
    }
    bool moved = false;
    bool doubtful = false;
    for_each_model([&](auto k) {
      if (auto& update = std::get<k>(prepared)) {
        moved =
            moved || update->particles.points != detail::BeliefAccess::shared_points(model<k>());
        detail::BeliefAccess::commit(std::get<k>(models_), std::move(*update));
      } else {
        doubtful = doubtful || (probabilities_[k] > notable && !model<k>().exact());
        log_priors_[k] = -detail::infinity;
      }
    });
    const double before = log_evidence_;
    join(moved);
    return joint_report(reports, log_evidence_ - before, doubtful);
  }

  [[nodiscard]] UpdateReport joint_report(std::span<const std::optional<UpdateReport>> reports,
                                          double log_predictive, bool doubtful) const {
    UpdateReport joint{log_predictive, 1 / weights_.squaredNorm()};
    joint.surprising = true;
    joint.degenerate = doubtful;
    for (Index k = 0; k < std::ssize(reports); ++k) {
      if (const std::optional<UpdateReport>& report = detail::at(reports, k)) {
        joint.stages = std::max(joint.stages, report->stages);
        joint.resamplings += report->resamplings;
        joint.move_steps = std::max(joint.move_steps, report->move_steps);
        joint.refits += report->refits;
        joint.refitted = joint.refitted || report->refitted;
        joint.refused += report->refused;
        joint.surprising = joint.surprising && report->surprising;
        joint.degenerate = joint.degenerate || (report->degenerate && probabilities_[k] > notable);
      }
    }
    return joint;
  }

  /// Brings the joint points and weights up to date with the models.
  void join(bool moved) {
    Eigen::ArrayXd logs = log_priors_.array();
    Index size = 0;
    for_each_model([&](auto k) {
      logs[k] += model<k>().log_evidence();
      size += model<k>().size();
    });
    log_evidence_ = log_sum_exp(logs);
    probabilities_ = detail::weights_from_logs(logs.matrix()).values;
    weights_.resize(size);
    std::vector<Latent> points;
    Index done = 0;
    for_each_model([&](auto k) {
      weights_.segment(done, model<k>().size()) = probabilities_[k] * model<k>().weights();
      done += model<k>().size();
      for (Index j = 0; moved && j < model<k>().size(); ++j) {
        points.emplace_back(std::in_place_index<k>, detail::at(model<k>().points(), j));
      }
    });
    points_ = moved ? detail::store(std::move(points)) : points_;
    draw_ = detail::WeightedIndex(weights_);
  }

  [[nodiscard]] const detail::Stored& shared_points() const { return points_; }

  std::tuple<ParticleBelief<Latents>...> models_;
  Eigen::VectorXd log_priors_;  // -infinity for a model that has been ruled out
  Eigen::VectorXd probabilities_;
  double log_evidence_ = 0;
  detail::Stored points_;
  Eigen::VectorXd weights_;
  detail::WeightedIndex draw_{Eigen::VectorXd()};
};

namespace detail {

struct ModelIndex {
  template <class... Latents>
  [[nodiscard]] Index operator()(const std::variant<Latents...>& x) const {
    return static_cast<Index>(x.index());
  }
};

}  // namespace detail

/// A copy of `belief` whose information is about which model is true.
template <class... Latents>
[[nodiscard]] auto about_model(const ModelBelief<Latents...>& belief) {
  return with_target(belief, detail::ModelIndex{});
}

/// A copy of `belief` with which the planning functions seek information about the true model's
/// parameters: I(parameters; outcome | model).
template <class... Latents>
[[nodiscard]] auto about_parameters(const ModelBelief<Latents...>& belief) {
  return detail::GivenTarget<decltype(about_model(belief))>{about_model(belief)};
}

}  // namespace infolith
