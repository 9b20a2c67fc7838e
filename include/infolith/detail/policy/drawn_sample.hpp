#pragma once

// Histories weighed by latents from the distribution that their true ones came from. Such latents
// know no history, so one sample serves many, and the model runs once for each distinct action.

#include <functional>
#include <vector>

#include <infolith/detail/belief/densities.hpp>
#include <infolith/detail/policy/device_sums.hpp>

namespace infolith::detail {

struct DrawnSample {
  std::function<Stored(Index count)> draw;
  Index count = 0;
  std::function<Targets(const Store&)> targets{};  ///< If they are classes.
  SharedDevice device{};
};

/// For each step of each history, with weights of 1. `predictions` may lack an action's.
[[nodiscard]] inline std::vector<InnerSums> direct_sums(const Histories& histories,
                                                        const Stored& latents,
                                                        const std::vector<Stored>& predictions,
                                                        const Indices& labels) {
  std::vector<InnerSums> sums;
  for (const Histories::History& history : histories.all()) {
    Eigen::ArrayXd logs = Eigen::ArrayXd::Zero(latents->size());
    for (const auto& [seen, action] : history.steps) {
      const Stored& known = at(predictions, action);
      const Stored predicted = known ? known : predict_all(*seen->channel, latents);
      logs += log_densities(*seen->channel, *seen->outcome, 0, *predicted);
      sums.push_back(inner_sums(logs, logs, labels, history.label));
    }
  }
  return sums;
}

/// As `direct_sums`, for one part of the sample.
[[nodiscard]] inline std::vector<InnerSums> part_sums(const Histories& histories,
                                                      const DrawnSample& sample, Index count) {
  constexpr Index least_for_device = 256;
  const Stored latents = sample.draw(count);
  const bool on_device =
      sample.device && !sample.targets && count >= least_for_device && suits_a_device(histories);
  std::vector<Stored> predictions;
  for (const auto& [channel, uses] : histories.actions()) {
    predictions.push_back(on_device || uses > 1 ? predict_all(*channel, latents) : nullptr);
  }
  if (on_device) {
    if (const HistoryProducts products(histories, predictions); products.is_accurate()) {
      return products.sums(*sample.device);
    }
  }
  return direct_sums(histories, latents, predictions,
                     sample.targets ? sample.targets(*latents).labels : Indices{});
}

/// How many latents are held at a time, so that their predictions take some tens of megabytes.
[[nodiscard]] inline Index part_size(const Histories& histories) {
  Index numbers = 1;
  for (const auto& [channel, uses] : histories.actions()) {
    if (uses > 1) {
      const Stored predicted = predict_all(*channel, histories.all().front().truth);
      numbers += predicted->coordinates(channel->traits.check).rows();
    }
  }
  return std::clamp<Index>((Index{1} << 21) / numbers, 16, 8192);
}

/// For each step of each history.
[[nodiscard]] inline std::vector<Weighing> weigh(const Histories& histories,
                                                 const DrawnSample& sample) {
  const double share = 1 / static_cast<double>(sample.count + 1);
  std::vector<Weighing> weighings;
  for (const Histories::History& history : histories.all()) {
    double own = 0;
    for (const Histories::Step& step : history.steps) {
      own += log_likelihoods({&step.seen, 1}, history.truth, {0, 1})[0];
      weighings.push_back({{}, std::log(share), own, share});
    }
  }
  const Chunks parts{sample.count, part_size(histories)};
  for (Index part = 0; part < parts.count(); ++part) {
    const std::vector<InnerSums> sums = part_sums(histories, sample, parts[part].size);
    for (Index k = 0; k < histories.steps(); ++k) {
      at(weighings, k).others += at(sums, k).scaled(std::log(share));
    }
  }
  return weighings;
}

}  // namespace infolith::detail
