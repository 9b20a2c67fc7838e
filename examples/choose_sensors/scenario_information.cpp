#include "choose_sensors/scenario_information.hpp"

#include <numeric>

#include <infolith/information.hpp>
#include <infolith/model.hpp>
#include <infolith/selection/greedy_select.hpp>

namespace choose_sensors {
namespace {

namespace il = infolith;
using il::detail::at;

double row_entropy(const Eigen::MatrixXd& readings) {
  const auto before = [&](Index a, Index b) {
    const auto first = readings.row(a);
    const auto second = readings.row(b);
    return std::lexicographical_compare(first.begin(), first.end(), second.begin(), second.end());
  };
  std::vector<Index> rows(il::detail::to_size(readings.rows()));
  std::iota(rows.begin(), rows.end(), Index{0});
  std::sort(rows.begin(), rows.end(), before);
  double entropy = 0;
  for (auto begin = rows.begin(); begin != rows.end();) {
    const auto end = std::upper_bound(begin, rows.end(), *begin, before);
    entropy += il::detail::entropy_term(static_cast<double>(end - begin) /
                                        static_cast<double>(rows.size()));
    begin = end;
  }
  return entropy;
}

Estimate joint_information(const Eigen::MatrixXd& readings, const std::vector<Index>& sensors,
                           double tolerance, double risk, il::Rng& rng) {
  const il::Scenarios scenarios(readings(Eigen::seqN(0, readings.rows()), sensors));
  std::vector<Index> all(sensors.size());
  std::iota(all.begin(), all.end(), Index{0});
  const il::MutualInformation result =
      il::mutual_information(scenarios, il::gaussian_likelihood(scenarios.model(), 1.0), all, rng,
                             {.tolerance = tolerance, .confidence = 1 - risk});
  return {result.value, result.lower, result.upper};
}

/// The greatest sum of `gains` that the limits allow, or a bound on it.
double greatest_sum(const std::vector<double>& gains, il::SelectionOptions limits) {
  struct Additive {
    const std::vector<double>* gains;
    [[nodiscard]] double gain(Index sensor) const { return at(*gains, sensor); }
    void add(Index /*sensor*/) {}
  };
  limits.monotone = limits.submodular = true;
  limits.progress = {};
  return il::greedy_select(Additive{&gains}, std::ssize(gains), limits).upper_bound.value();
}

}  // namespace

ScenarioModel::ScenarioModel(const Eigen::MatrixXd& readings, double tolerance, il::Rng& rng,
                             il::ProgressCallback progress)
    : readings_(readings),
      tolerance_(tolerance),
      progress_(std::move(progress)),
      ceiling_(row_entropy(readings)) {
  const double risk = certificate_risk / 4 / static_cast<double>(sensor_count());
  const auto own_information = [&, key = rng()](Index sensor) {
    il::Rng stream{key};  // the same for all, so that the order of the columns does not matter
    return joint_information(readings_, {sensor}, tolerance_ / 5, risk, stream);
  };
  alone_ = il::Executor{}.map(sensor_count(), own_information, progress_, "single sensors");
}

const Estimate& ScenarioModel::alone(Index sensor) const { return at(alone_, sensor); }

std::vector<Estimate> ScenarioModel::cumulative(const std::vector<Index>& sensors,
                                                il::Rng& rng) const {
  std::vector<Estimate> totals;
  for (auto end = sensors.begin(); end != sensors.end();) {
    const Estimate last = totals.empty() ? Estimate{} : totals.back();
    ++end;
    if (totals.empty()) {
      totals.push_back(alone(sensors[0]));
    } else if (last.lower >= ceiling_ - tolerance_) {
      totals.push_back({last.value, last.lower, ceiling_});
    } else {
      const Estimate total = joint_information(readings_, {sensors.begin(), end}, tolerance_,
                                               certificate_risk / 4, rng);
      // More sensors never say less, and none says more than the ceiling.
      const double value = std::min(std::max(total.value, last.value), ceiling_);
      totals.push_back(
          {value, std::min(total.lower, value), std::max(value, std::min(total.upper, ceiling_))});
    }
    il::detail::notify(progress_, {"measuring", std::ssize(totals), std::ssize(sensors)});
  }
  return totals;
}

ScenarioGains::ScenarioGains(const ScenarioModel& model, il::Rng& rng)
    : model_(&model), rng_(rng()) {
  // Enough for a standard error of about half the tolerance, unless a pass over all sensors would
  // then take more than a few seconds.
  const auto rows = static_cast<double>(model.readings().rows());
  const double affordable = 2e9 / ((rows + 100) * static_cast<double>(model.sensor_count()));
  const double wanted = 1 / (model.tolerance() * model.tolerance());
  const double pairs = std::round(std::clamp(std::min(wanted, affordable), 1e3, 1e5));
  for (Index pair = 0; pair < static_cast<Index>(pairs); ++pair) {  // one row from each stratum
    const double row = (static_cast<double>(pair) + rng_.uniform()) / pairs * rows;
    true_rows_.insert(true_rows_.end(), 2, static_cast<Index>(std::min(row, rows - 1)));
  }
  terms_.setZero(std::ssize(true_rows_));
  draw_next_noise();
}

void ScenarioGains::draw_next_noise() {
  Eigen::ArrayXd& noise = noise_.emplace_back(terms_.size());
  for (Index sample = 0; sample < noise.size(); sample += 2) {
    noise[sample] = rng_.normal();
    noise[sample + 1] = -noise[sample];
  }
}

void ScenarioGains::add(Index sensor) {
  terms_ = terms_with(sensor);
  chosen_.push_back(sensor);
  draw_next_noise();
}

Eigen::ArrayXd ScenarioGains::terms_with(Index sensor) const {
  using Points = il::detail::PointColumns<double>;
  const Eigen::MatrixXd& readings = model_->readings();
  Points centres(std::ssize(chosen_) + 1, readings.rows());
  for (Index k = 0; k < centres.rows(); ++k) {
    centres.row(k) = readings.col(k < std::ssize(chosen_) ? at(chosen_, k) : sensor);
  }
  const double log_weight = -std::log(static_cast<double>(readings.rows()));
  const il::detail::GaussTransform<false> density(
      centres, {}, Eigen::ArrayXd::Constant(readings.rows(), log_weight), 1);

  Eigen::ArrayXd terms = Eigen::ArrayXd::Zero(terms_.size());
  const il::detail::Chunks chunks{terms.size(), 512};
  il::detail::for_each_local(il::Executor{}, chunks.count(), [&](Index chunk) {
    const auto [begin, size] = chunks[chunk];
    Points outcomes(centres.rows(), size);
    for (Index k = 0; k < centres.rows(); ++k) {
      const auto noise = at(noise_, k).segment(begin, size);
      for (Index i = 0; i < size; ++i) {
        outcomes(k, i) = centres(k, at(true_rows_, begin + i)) + noise[i];
      }
      terms.segment(begin, size) -= 0.5 * noise.square();
    }
    terms.segment(begin, size) -= density(outcomes).log_totals();
  });
  return terms;
}

Estimate ScenarioGains::estimate(Index sensor) const {
  const Estimate& alone = model_->alone(sensor);
  if (chosen_.empty() || alone.upper < 1e-9) {
    return alone;
  }
  const Eigen::ArrayXd differences = terms_with(sensor) - terms_;
  const Index count = differences.size() / 2;
  const Eigen::ArrayXd pairs =
      (differences(Eigen::seqN(0, count, 2)) + differences(Eigen::seqN(1, count, 2))) / 2;
  const auto n = static_cast<double>(count);
  const double risk = certificate_risk / 4 / static_cast<double>(item_count());
  const double error = std::sqrt((pairs - pairs.mean()).square().sum() / (n * (n - 1)));
  // The variance cannot show an outcome too rare to have been drawn; the second term allows for it.
  const double margin =
      -il::detail::normal_quantile(risk) * error - std::log(risk) * model_->ceiling() / n;
  const double value = std::clamp(pairs.mean(), 0.0, alone.upper);
  return {value, std::max(value - margin, 0.0), std::min(value + margin, alone.upper)};
}

double scenario_bound(const ScenarioModel& model, const Choice& choice,
                      const il::SelectionOptions& limits, il::Rng& rng) {
  // At any subset, the optimum is at most its information plus the largest single gains there.
  ScenarioGains gains(model, rng);
  std::vector<double> uppers(il::detail::to_size(model.sensor_count()));
  for (Index sensor = 0; sensor < model.sensor_count(); ++sensor) {
    at(uppers, sensor) = model.alone(sensor).upper;
  }
  const double at_start = std::min(model.ceiling(), greatest_sum(uppers, limits));
  if (choice.sensors.empty() || choice.information.back().upper >= at_start - model.tolerance()) {
    return at_start;
  }
  for (const Index sensor : choice.sensors) {
    gains.add(sensor);
    at(uppers, sensor) = 0;
  }
  for (Index sensor = 0; sensor < model.sensor_count(); ++sensor) {
    il::detail::notify(limits.progress, {"certifying", sensor + 1, model.sensor_count()});
    at(uppers, sensor) = at(uppers, sensor) > 0 ? gains.estimate(sensor).upper : 0;
  }
  return std::min(at_start, choice.information.back().upper + greatest_sum(uppers, limits));
}

}  // namespace choose_sensors
