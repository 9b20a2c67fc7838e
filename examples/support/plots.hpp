#pragma once

// A result as plots. The same description becomes a page for --report and a member of the JSON.

#include <string>
#include <vector>

#include "support/json.hpp"

namespace programs {

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::optional<std::pair<double, double>> interval{};  ///< Of y.
  std::string label{};
};

enum class Mark { line, dashes, dots };

struct Series {
  std::string name;
  Mark mark = Mark::line;
  std::vector<PlotPoint> points{};
};

struct Plot {
  std::string key;  ///< In the JSON.
  std::string title;
  std::string caption;  ///< How to read it.
  std::string
      x_label;  ///< Empty for a ranking: a row for each point of the one series, with y across.
  std::string y_label;
  std::vector<Series> series{};
  bool shows_zero = true;  ///< Whether the axis of a ranking reaches to 0.

  /// Adds a row to a ranking.
  void rank(std::string label, double value,
            std::optional<std::pair<double, double>> interval = {});
};

/// So many rows of a ranking, or points of a series, are enough to see.
inline constexpr Index most_ranked = 40;
inline constexpr Index most_points = 2000;

/// The plots by key, each with its labels and its series' numbers.
[[nodiscard]] Json json_of(const std::vector<Plot>& plots);

/// Writes one page that needs no other file, with the notes and warnings so far. No `path`, no
/// page.
void write_report(const std::string& path, const std::string& title,
                  const std::vector<Plot>& plots);

/// An <svg> element.
[[nodiscard]] std::string drawn(const Plot& plot);

/// `text` as a browser will show it, and never interpret it.
[[nodiscard]] std::string as_html(std::string_view text);

}  // namespace programs
