// Draws a plot in SVG.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "support/plots.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

constexpr double page_width = 760;
constexpr double line_height = 20;
constexpr double top_margin = 12;

/// The first seven are Okabe and Ito's, which suit colour-blind readers too.
const char* colour_of(Index series) {
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                               "#56b4e9", "#000000", "#7f3c8d", "#8c6d31", "#888888"};
  return at(colours, series % std::ssize(colours));
}

/// Turns values into places from `start` to `end`.
class Axis {
 public:
  Axis(double start, double end) : start_(start), end_(end) {}

  void cover(double value) {
    if (std::isfinite(value)) {
      least_ = std::min(least_, value);
      most_ = std::max(most_, value);
      whole_ = whole_ && value == std::floor(value);
    }
  }

  void cover_y(const PlotPoint& point) {
    cover(point.y);
    if (point.interval) {
      cover(point.interval->first);
      cover(point.interval->second);
    }
  }

  /// Widens the range a little, and returns about six round values in it.
  std::vector<double> finish() {
    if (least_ > most_) {
      cover(0);
    }
    const double size = std::max({std::abs(least_), std::abs(most_), 1e-300});
    const double margin = most_ - least_ > 1e-12 * size ? (most_ - least_) / 25
                          : size > 1e-300               ? size / 2
                                                        : 1;
    least_ -= margin;
    most_ += margin;
    const double rough = std::max((most_ - least_) / 8, whole_ ? 1.0 : 0.0);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const double step = power * (rough <= power       ? 1
                                 : rough <= 2 * power ? 2
                                 : rough <= 5 * power ? 5
                                                      : 10);
    std::vector<double> ticks;
    for (int count = 0; (std::ceil(least_ / step) + count) * step <= most_ && count < 12; ++count) {
      ticks.push_back((std::ceil(least_ / step) + count) * step + 0.0);
    }
    return ticks;
  }

  /// An infinite value lies at the end.
  [[nodiscard]] double operator()(double value) const {
    return std::lerp(start_, end_, std::fmin(std::fmax((value - least_) / (most_ - least_), 0), 1));
  }

 private:
  double start_;
  double end_;
  double least_ = std::numeric_limits<double>::infinity();
  double most_ = -least_;
  bool whole_ = true;
};

class Drawing {
 public:
  void text(double x, double y, const char* anchor, std::string_view words, int turn = 0) {
    svg_ += fmt::format(
        "<text transform='translate({:.1f} {:.1f}) rotate({})' dy='4' text-anchor='{}'>{}</text>\n",
        x, y, turn, anchor, as_html(words));
  }

  void rule(double x1, double y1, double x2, double y2, const char* colour, double width = 1) {
    svg_ += fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' stroke-width='{}'/>\n",
                        x1, y1, x2, y2, colour, width);
  }

  /// The pointer shows its label and its value.
  void dot(double x, double y, const char* colour, const PlotPoint& point) {
    svg_ += fmt::format(
        "<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}'><title>{} {:.5g}</title></circle>\n", x,
        y, colour, as_html(point.label), point.y);
  }

  void line(const std::string& points, const char* colour, Mark mark) {
    svg_ += fmt::format("<polyline points='{}' fill='none' stroke='{}' stroke-width='2'{}/>\n",
                        points, colour, mark == Mark::dashes ? " stroke-dasharray='6 4'" : "");
  }

  void band(const std::string& points, const char* colour) {
    svg_ += fmt::format("<polygon points='{}' fill='{}' opacity='0.15'/>\n", points, colour);
  }

  /// The ticks and the name of the horizontal axis, under plots that end at `bottom`.
  void x_axis(Axis& axis, double middle, double bottom, const std::string& name) {
    for (const double tick : axis.finish()) {
      rule(axis(tick), top_margin, axis(tick), bottom, tick == 0 ? "#aaa" : "#eee");
      text(axis(tick), bottom + 14, "middle", fmt::format("{:.12g}", tick));
    }
    text(middle, bottom + 36, "middle", name);
  }

  [[nodiscard]] std::string svg(const std::string& title, double bottom) const {
    return fmt::format("<svg viewBox='0 0 {} {}' role='img' aria-label='{}'>\n{}</svg>\n",
                       page_width, bottom + 50, as_html(title), svg_);
  }

 private:
  std::string svg_;
};

std::string place_of(double x, double y) { return fmt::format("{:.1f},{:.1f} ", x, y); }

std::string drawn_ranking(const Plot& plot) {
  constexpr double left = 200;
  const std::vector<PlotPoint>& rows = plot.series.front().points;
  const double bottom = top_margin + line_height * static_cast<double>(rows.size() + 1);
  Axis across(left, page_width - 20);
  for (const PlotPoint& row : rows) {
    across.cover_y(row);
    across.cover(plot.shows_zero ? 0 : row.y);
  }
  Drawing drawing;
  drawing.x_axis(across, (left + page_width) / 2, bottom, plot.y_label);
  for (const PlotPoint& row : rows) {
    const double y = top_margin + line_height * row.x;
    drawing.text(left - 10, y, "end", shortened(row.label, 24));
    if (row.interval) {
      drawing.rule(across(row.interval->first), y, across(row.interval->second), y, colour_of(0),
                   2);
    }
    drawing.dot(across(row.y), y, colour_of(0), row);
  }
  return drawing.svg(plot.title, bottom);
}

void draw_series(const Series& series, const Axis& across, const Axis& up, const char* colour,
                 Drawing& drawing) {
  std::string line;
  std::string band;
  for (const PlotPoint& point : series.points) {
    if (!std::isfinite(point.y)) {
      continue;
    }
    const double x = across(point.x);
    line += place_of(x, up(point.y));
    if (point.interval) {  // it grows at both ends
      band.insert(0, place_of(x, up(point.interval->first)));
      band += place_of(x, up(point.interval->second));
    }
    if (series.mark == Mark::dots || (series.mark == Mark::line && series.points.size() <= 30)) {
      drawing.dot(x, up(point.y), colour, point);
    }
  }
  if (series.mark != Mark::dots) {
    drawing.band(band, colour);
    drawing.line(line, colour, series.mark);
  }
}

}  // namespace

std::string drawn(const Plot& plot) {
  if (plot.x_label.empty()) {
    return drawn_ranking(plot);
  }
  constexpr double left = 90;
  constexpr double bottom = 320;
  const double right = page_width - (plot.series.size() > 1 ? 185 : 20);
  Axis across(left, right);
  Axis up(bottom, top_margin);
  for (const Series& series : plot.series) {
    for (const PlotPoint& point : series.points) {
      across.cover(point.x);
      up.cover_y(point);
    }
  }
  Drawing drawing;
  drawing.x_axis(across, (left + right) / 2, bottom, plot.x_label);
  for (const double tick : up.finish()) {
    drawing.rule(left, up(tick), right, up(tick), tick == 0 ? "#aaa" : "#eee");
    drawing.text(left - 6, up(tick), "end", fmt::format("{:.8g}", tick));
  }
  drawing.text(10, bottom / 2, "middle", shortened(plot.y_label, 46), -90);
  for (Index index = 0; index < std::ssize(plot.series); ++index) {
    const Series& series = at(plot.series, index);
    draw_series(series, across, up, colour_of(index), drawing);
    if (const double y = top_margin + line_height * static_cast<double>(index);
        plot.series.size() > 1) {
      drawing.rule(right + 12, y, right + 26, y, colour_of(index), 4);
      drawing.text(right + 32, y, "start", shortened(series.name, 20));
    }
  }
  return drawing.svg(plot.title, bottom);
}

}  // namespace programs
