#include "support/plots.hpp"

#include <algorithm>

#include "support/output.hpp"
#include "support/text.hpp"

namespace programs {
namespace {

constexpr std::string_view style = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 760px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.5em; overflow-wrap: anywhere }
h2 { font-size: 1.15em; margin: 2em 0 0.2em }
p { color: #555; margin: 0.2em 0 0.8em }
ul { background: #fff6e0; padding: 0.7em 2em; overflow-wrap: anywhere }
svg { width: 100%; font-size: 13px }
text { fill: #333 })";

Json json_of(const Series& series) {
  std::vector<Json::Member> members{{"name", series.name},
                                    {"x", mapped(series.points, &PlotPoint::x)},
                                    {"y", mapped(series.points, &PlotPoint::y)}};
  const auto any = [&](const auto& test) {
    return std::any_of(series.points.begin(), series.points.end(), test);
  };
  const auto ends = [&](double std::pair<double, double>::*end) {
    return mapped(series.points, [&](const PlotPoint& point) {
      return point.interval ? Json(*point.interval.*end) : Json();
    });
  };
  if (any([](const PlotPoint& point) { return point.interval.has_value(); })) {
    members.emplace_back("lower", ends(&std::pair<double, double>::first));
    members.emplace_back("upper", ends(&std::pair<double, double>::second));
  }
  if (any([](const PlotPoint& point) { return !point.label.empty(); })) {
    members.emplace_back("labels", mapped(series.points, &PlotPoint::label));
  }
  return Json::object(members);
}

}  // namespace

void Plot::rank(std::string label, double value,
                std::optional<std::pair<double, double>> interval) {
  series.resize(1, {y_label, Mark::dots});
  std::vector<PlotPoint>& rows = series.front().points;
  if (std::ssize(rows) < most_ranked) {
    rows.push_back({static_cast<double>(rows.size() + 1), value, interval, std::move(label)});
  }
}

std::string as_html(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return html;
}

Json json_of(const std::vector<Plot>& plots) {
  return Json::object(
      mapped(plots, &Plot::key), mapped(plots, [](const Plot& plot) {
        return Json::object(
            {{"title", plot.title},
             {"x", plot.x_label},
             {"y", plot.y_label},
             {"series", mapped(plot.series, [](const Series& own) { return json_of(own); })}});
      }));
}

void write_report(const std::string& path, const std::string& title,
                  const std::vector<Plot>& plots) {
  if (path.empty()) {
    return;
  }
  std::string page = fmt::format(
      "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width'>\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      as_html(title), style);
  std::string remarks;
  for (const std::string& message : messages_so_far()) {
    remarks += fmt::format("<li>{}</li>\n", as_html(message));
  }
  page += remarks.empty() ? "" : "<ul>\n" + remarks + "</ul>\n";
  for (const Plot& plot : plots) {
    page += fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", as_html(plot.title), as_html(plot.caption),
                        plot.series.empty() ? "<p>There is nothing to show.</p>\n" : drawn(plot));
  }
  write_file(path, page + "</html>\n");
}

}  // namespace programs
