#include <infolith/core/random.hpp>

#include "brain_decoding/command_line.hpp"

namespace brain_program {
namespace {

/// An oval slice.
Eigen::MatrixXd simulated_coordinates() {
  std::vector<double> cells;
  for (Index i = -12; i <= 12; ++i) {
    for (Index j = -8; j <= 8; ++j) {
      if (i * i * 72 + j * j * 156 <= 72 * 156) {
        cells.insert(cells.end(), {static_cast<double>(i), static_cast<double>(j), 0.0});
      }
    }
  }
  return Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, 3, Eigen::RowMajor>>(
      cells.data(), std::ssize(cells) / 3, 3);
}

/// Eight runs in which one patch answers to each of two classes.
Table simulated_scans(const Eigen::MatrixXd& coordinates, const TableOptions& options) {
  infolith::Rng rng{1};
  Eigen::MatrixXd values =
      Eigen::MatrixXd::NullaryExpr(192, coordinates.rows() + 2, [&] { return rng.normal(); });
  for (Index scan = 0; scan < values.rows(); ++scan) {
    const Index run = scan / 24;
    values.row(scan).head(2) << static_cast<double>(run), static_cast<double>(1 + scan % 2);
    const Eigen::RowVector3d patch =
        scan % 2 == 0 ? Eigen::RowVector3d(-6, 2, 0) : Eigen::RowVector3d(5, -3, 0);
    for (Index voxel = 0; voxel < coordinates.rows(); ++voxel) {
      values(scan, voxel + 2) += (coordinates.row(voxel) - patch).norm() < 2.1 ? 0.6 : 0;
    }
  }
  std::vector<std::string> names{"run", "label"};
  for (Index voxel = 0; voxel < coordinates.rows(); ++voxel) {
    names.push_back(fmt::format("v{}", voxel));
  }
  note("no file was given, so two patches of 13 voxels are simulated");
  return simulated_table(names, values, options);
}

Eigen::MatrixXd coordinates_in(Table& table, const Settings& settings) {
  auto axes = mapped(settings.axes, [&](const std::string& name) { return table.column(name); });
  for (const char* name : {"i", "j", "k"}) {
    if (settings.axes.empty() && (axes.size() < 2 || table.find(name))) {
      axes.push_back(table.column(name));
    }
  }
  table.complete(axes);
  Eigen::MatrixXd coordinates = Eigen::MatrixXd::Zero(table.rows(), 3);
  for (Index axis = 0; axis < std::ssize(axes); ++axis) {
    for (Index row = 0; row < table.rows(); ++row) {
      const double value = coordinates(row, axis) = table.number(row, at(axes, axis));
      if (value != std::floor(value) || std::abs(value) > 1e6) {
        fail("{}: a grid index is a whole number of at most a million; see --axes",
             table.place(row, at(axes, axis)));
      }
    }
  }
  return coordinates;
}

/// Takes out each run's own level and gain.
void standardise_within_runs(Eigen::MatrixXd& voxels, const Categories& runs) {
  std::vector<std::vector<Index>> scans(runs.levels.size());
  for (Index scan = 0; scan < voxels.rows(); ++scan) {
    at(scans, at(runs.codes, scan)).push_back(scan);
  }
  for (Index voxel = 0; voxel < voxels.cols(); ++voxel) {
    for (const std::vector<Index>& run : scans) {
      Eigen::ArrayXd values = voxels.col(voxel)(run);
      values -= voxels(run.front(), voxel);
      values -= values.mean();
      const double spread = std::sqrt(values.square().mean());
      voxels.col(voxel)(run) = values / (spread > 0 ? spread : 1);
    }
  }
}

/// 1 and -1 for the two classes, and 0 for scans of any other.
Eigen::VectorXd class_signs(const Table& table, Index column, std::vector<std::string>& classes) {
  const Categories labels = table.categories(column);
  if (classes.empty() && labels.levels.size() != 2) {
    fail("{} has the values {}; pass two of them to --classes, or pass --continuous",
         in_quotes(table.name(column)), listed(labels.levels));
  }
  classes = classes.empty() ? labels.levels : classes;
  Eigen::VectorXd signs = Eigen::VectorXd::Zero(table.rows());
  for (const double sign : {1, -1}) {
    const std::string& name = sign > 0 ? classes[0] : classes[1];
    const std::optional<double> number = parse_number(name);
    const bool numeric = number && table.kind(column) == ColumnKind::numbers;
    for (Index scan = 0; scan < table.rows(); ++scan) {
      if (numeric ? table.number(scan, column) == *number : table.text(scan, column) == name) {
        signs(scan) = sign;
      }
    }
  }
  if (signs.maxCoeff() < 1 || signs.minCoeff() > -1) {
    fail("--classes must be two different values of {}, which has {}",
         in_quotes(table.name(column)), listed(labels.levels));
  }
  if (const Index others = (signs.array() == 0).count(); others > 0) {
    note("left out {} of {} scans, which are of neither class", others, signs.size());
  }
  return signs;
}

void keep_labelled_scans(Scans& scans) {
  std::vector<Index> kept;
  std::vector<Index> runs;
  for (Index scan = 0; scan < scans.response.size(); ++scan) {
    if (scans.classes.empty() || scans.response(scan) != 0) {
      kept.push_back(scan);
      runs.push_back(scans.runs.empty() ? 0 : at(scans.runs, scan));
    }
  }
  scans.voxels = scans.voxels(kept, Eigen::seqN(0, scans.voxels.cols())).eval();
  scans.response = scans.response(kept).eval();
  const bool several =
      std::adjacent_find(runs.begin(), runs.end(), std::not_equal_to{}) != runs.end();
  scans.runs = several ? runs : std::vector<Index>{};
}

}  // namespace

Settings read_settings(int argc, char** argv) {
  Settings settings;
  Flags flags("Finds and draws the voxels that tell two conditions apart.");
  flags.second_table("--coordinates", settings.coordinates,
                     "A table with a row of grid indices for each voxel column, in their order",
                     false);
  flags.option("--axes", settings.axes, "Its two or three columns of indices; i j k by default");
  flags.option("--response", settings.response, "The column of conditions");
  flags.option("--classes", settings.classes, "The two conditions to tell apart");
  flags.flag("--continuous", settings.continuous, "The response is a measurement");
  flags.option("--runs", settings.runs, "The column of runs; 'run' by default, if there is one");
  flags.option("--size", settings.size, "How many voxels; from the data by default", at_least(1));
  flags.flag("--identity-prior", settings.identity_prior, "Ignore which voxels are neighbours");
  flags.output(settings.json, settings.report);
  flags.table(settings.table, "A table with a row for each scan and a column for each voxel");
  flags.parse(argc, argv);
  if (settings.table.file.empty() != settings.coordinates.file.empty()) {
    fail("pass both a file of scans and --coordinates, or neither for simulated data");
  }
  if (!settings.classes.empty() && (settings.classes.size() != 2 || settings.continuous)) {
    fail("--classes takes two values, and does not go with --continuous");
  }
  if (settings.axes.size() == 1 || settings.axes.size() > 3) {
    fail("--axes takes two or three names");
  }
  return settings;
}

Scans read_scans(const Settings& settings) {
  const bool simulated = settings.table.file.empty();
  Scans scans;
  if (simulated) {
    scans.coordinates = simulated_coordinates();
  } else {
    use_second_table(settings.coordinates,
                     [&](Table& list) { scans.coordinates = coordinates_in(list, settings); });
  }
  Table table =
      simulated ? simulated_scans(scans.coordinates, settings.table) : read_table(settings.table);
  std::vector<Index> needed{table.column(settings.response)};
  if (!settings.runs.empty() || table.find("run")) {
    needed.push_back(table.column(settings.runs.empty() ? "run" : settings.runs));
  }
  const std::vector<Index> all = table.numeric_variables(needed);
  if (std::ssize(all) != scans.coordinates.rows()) {
    fail(
        "there are {} voxel columns but {} rows of coordinates; --skip the columns that are no "
        "voxels",
        all.size(), scans.coordinates.rows());
  }
  const std::vector<Index> voxels = table.complete(needed, all);
  for (Index voxel = 0; voxel < std::ssize(voxels); ++voxel) {
    const auto found = std::lower_bound(all.begin(), all.end(), at(voxels, voxel));
    scans.coordinates.row(voxel) = scans.coordinates.row(found - all.begin());
  }
  scans.coordinates.conservativeResize(std::ssize(voxels), 3);
  scans.names = table.names(voxels);
  scans.voxels = table.matrix(voxels);
  if (needed.size() > 1) {
    const Categories runs = table.categories(needed[1]);
    standardise_within_runs(scans.voxels, runs);
    scans.runs = runs.codes;
  }
  scans.classes = settings.classes;
  scans.response =
      settings.continuous ? table.numbers(needed[0]) : class_signs(table, needed[0], scans.classes);
  keep_labelled_scans(scans);
  return scans;
}

}  // namespace brain_program
