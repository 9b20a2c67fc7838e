#include <map>
#include <set>

#include "brain_decoding/command_line.hpp"

namespace brain_program {
namespace {

constexpr Index widest_slice = 200;

/// One character for each voxel of the slice `k`, with the first axis across and the second
/// upwards.
void draw_slice(const Scans& scans, const Eigen::VectorXd& weights, double k) {
  const Eigen::RowVector3d least = scans.coordinates.colwise().minCoeff();
  std::map<Index, std::string, std::greater<>> lines;
  for (Index voxel = 0; voxel < weights.size(); ++voxel) {
    if (scans.coordinates(voxel, 2) == k) {
      std::string& line = lines[static_cast<Index>(scans.coordinates(voxel, 1))];
      const auto place = static_cast<std::size_t>(2 * (scans.coordinates(voxel, 0) - least(0)));
      line.resize(std::max(line.size(), place + 1), ' ');
      line[place] = weights(voxel) > 0 ? '#' : weights(voxel) < 0 ? 'o' : '.';
    }
  }
  fmt::print("\nSlice {}\n", k);
  for (Index j = lines.begin()->first; j >= lines.rbegin()->first; --j) {
    fmt::print("  {}\n", lines[j]);
  }
}

void draw(const Scans& scans, const infolith::RegressionFit& fit) {
  const Eigen::RowVector3d extent =
      scans.coordinates.colwise().maxCoeff() - scans.coordinates.colwise().minCoeff();
  if (extent.head(2).maxCoeff() >= widest_slice) {
    note("slices of more than {} voxels a side are not drawn", widest_slice);
    return;
  }
  std::set<double> slices;
  for (const Index voxel : fit.support) {
    slices.insert(scans.coordinates(voxel, 2));
  }
  for (const double k : slices) {
    draw_slice(scans, fit.coefficients, k);
  }
  const bool classes = !scans.classes.empty();
  fmt::print("\n# speaks for {}, o for {}\n\n",
             classes ? in_quotes(scans.classes[0]) : "a high response",
             classes ? in_quotes(scans.classes[1]) : "a low one");
}

void print_strongest(const Scans& scans, const infolith::RegressionFit& fit) {
  const Eigen::VectorXd sizes = fit.coefficients.cwiseAbs();
  TextRows rows;
  for (const Index voxel : highest(fit.support, sizes)) {
    const auto place = scans.coordinates.row(voxel);
    rows.push_back(
        {at(scans.names, voxel), fmt::format("({}, {}, {})", place(0), place(1), place(2)),
         fmt::format("{:.3g}", fit.coefficients(voxel)), bar(sizes(voxel) / sizes.maxCoeff())});
  }
  print_table({"strongest", "place", "weight", ""}, rows);
}

/// A map of each of the slices that hold the most chosen voxels.
std::vector<Plot> plots_of(const Scans& scans, const infolith::RegressionFit& fit) {
  const Eigen::VectorXd sizes = fit.coefficients.cwiseAbs();
  std::vector<Plot> plots{
      {"weights", "The strongest voxels",
       "Of standardised signals. A positive weight speaks for the first class, or a high response.",
       "", "weight"}};
  for (const Index voxel : highest(fit.support, sizes, most_ranked)) {
    plots[0].rank(at(scans.names, voxel), fit.coefficients(voxel));
  }
  std::map<Index, Index> counts;
  for (const Index voxel : fit.support) {
    ++counts[static_cast<Index>(scans.coordinates(voxel, 2))];
  }
  const std::vector<Index> slices = mapped(counts, [](const auto& entry) { return entry.first; });
  for (const Index k : highest(
           slices, [&](Index own) { return counts.at(own); }, 4)) {
    Plot& map = plots.emplace_back(Plot{fmt::format("slice {}", k),
                                        fmt::format("Slice {}", k),
                                        "The chosen voxels, by the sign of their weights.",
                                        "i",
                                        "j",
                                        {{"positive", Mark::dots}, {"negative", Mark::dots}}});
    for (const Index voxel : fit.support) {
      if (const auto place = scans.coordinates.row(voxel); place(2) == static_cast<double>(k)) {
        map.series[fit.coefficients(voxel) > 0 ? 0 : 1].points.push_back(
            {place(0), place(1), {}, at(scans.names, voxel)});
      }
    }
  }
  return plots;
}

/// The variance of a measurement, or the mean deviance of two classes.
double error_without_voxels(const Scans& scans) {
  if (scans.classes.empty()) {
    return (scans.response.array() - scans.response.mean()).square().mean();
  }
  const double share = (1 + scans.response.mean()) / 2;
  return -2 * (share * std::log(share) + (1 - share) * std::log1p(-share));
}

}  // namespace

void report(const Settings& settings, const Scans& scans, const infolith::RegressionFit& fit) {
  const double baseline = error_without_voxels(scans);
  const double explained = 1 - fit.validation_error.value_or(baseline) / baseline;
  const std::vector<Plot> plots = plots_of(scans, fit);
  write_report(settings.report,
               fmt::format("{} of {} voxels", fit.support.size(), scans.voxels.cols()), plots);
  if (settings.json) {
    const auto names = mapped(fit.support, [&](Index voxel) { return at(scans.names, voxel); });
    const auto places =
        mapped(fit.support, [&](Index voxel) { return scans.coordinates.row(voxel); });
    print_json(Json::object({{"support", names},
                             {"coefficients", Json::object(names, fit.coefficients(fit.support))},
                             {"intercept", fit.intercept},
                             {"classes", scans.classes},
                             {"coordinates", Json::object(names, places)},
                             {"validation_r_squared", explained},
                             {"plots", json_of(plots)}}));
    return;
  }
  fmt::print("{} of {} voxels, from {} scans\n", fit.support.size(), scans.voxels.cols(),
             scans.voxels.rows());
  if (!fit.support.empty()) {
    draw(scans, fit);
    print_strongest(scans, fit);
    fmt::print("\n{} on held-out {} is {:.3f}, a little high as it chose the model.\n",
               scans.classes.empty() ? "R²" : "The share of the deviance explained",
               scans.runs.empty() ? "scans" : "runs", explained);
  }
}

}  // namespace brain_program
