#include "viewer/sweep_page.hpp"

#include "analysis/summary/sweep_output.hpp"
#include "text/units.hpp"
#include "viewer/page.hpp"

#include <fmt/format.h>

#include <ranges>

namespace tscope::viewer {
namespace {

using namespace eventlog;

/// The timeline's, by the kind of loss.
constexpr auto colours = std::to_array<std::string_view>(
    {"others", "searching", "lock", "io", "gc", "asleep", "runnable", "tracer", "unknown", "idle"});
static_assert(colours.size() == loss_keys.size());

std::string_view colour_of(loss_kind kind) {
  return colours.at(static_cast<std::size_t>(kind));
}

std::string title_of(loss_kind kind) {
  return loss_in_words(kind, "");
}

std::string link_to(const sweep_point& point, const std::string& content) {
  return fmt::format(R"(<a class="run" href="{}/">{}</a>)", as_html(point.run.log), content);
}

/// A picture cannot show a negative loss, so the others shrink to make up for it.
std::vector<double> stacked(const sweep_point& point, const std::vector<loss_kind>& kinds) {
  std::vector<double> tops{0};
  for (const loss_kind each : kinds)
    tops.push_back(tops.back() + std::max(point.speedup_lost_to(each), 0.0));
  const double scale = ratio(std::max(point.cores() - point.speedup(), 0.0), tops.back());
  for (double& each : tops) each = point.speedup() + scale * each;
  return tops;
}

class chart {
public:
  explicit chart(const sweep& whole)
      : whole_(&whole), kinds_(kinds_of_loss_in(whole)),
        most_(std::max(whole.points.back().cores(), 2U)) {}

  [[nodiscard]] std::string svg() const {
    return fmt::format(
        R"(<svg id="curve" viewBox="0 0 {} {}" aria-label="The speedup by the number of cores">{}{}{}{}</svg>)",
        left + width + margin, margin + height + left, bands(), axes(), curve(), marks());
  }

private:
  static constexpr int left = 46;
  static constexpr int margin = 16;
  static constexpr int width = 560;
  static constexpr int height = 400;

  [[nodiscard]] double x_of(double cores) const { return left + width * cores / most_; }
  [[nodiscard]] double y_of(double speedup) const {
    return margin + height * (1 - std::min(speedup / most_, 1.0));
  }
  [[nodiscard]] std::string at(double cores, double speedup) const {
    return fmt::format("{:.1f},{:.1f} ", x_of(cores), y_of(speedup));
  }

  [[nodiscard]] std::string bands() const {
    std::string all;
    for (std::size_t band = 0; band < kinds_.size(); ++band) {
      std::string outline;
      for (const sweep_point& each : whole_->points)
        outline += at(each.cores(), stacked(each, kinds_)[band]);
      for (const sweep_point& each : whole_->points | std::views::reverse)
        outline += at(each.cores(), stacked(each, kinds_)[band + 1]);
      all += fmt::format(
          R"svg(<polygon points="{}" style="fill: var(--{})"><title>{}</title></polygon>)svg",
          outline, colour_of(kinds_[band]), title_of(kinds_[band]));
    }
    return all;
  }

  [[nodiscard]] std::string axes() const {
    constexpr unsigned most_ticks = 8;
    std::string all = fmt::format(
        R"(<polyline class="axis" points="{}{}{}"/><polyline class="ideal" points="{}{}"/>)",
        at(0, most_), at(0, 0), at(most_, 0), at(1, 1), at(most_, most_));
    const unsigned step = std::bit_ceil((most_ + most_ticks - 1) / most_ticks);
    for (unsigned tick = step; tick <= most_; tick += step)
      all += fmt::format(
          R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text><text x="{}" y="{:.1f}" text-anchor="end" dy="4">{}</text>)",
          x_of(tick), margin + height + 17, tick, left - 7, y_of(tick), tick);
    return all +
           fmt::format(
               R"svg(<text x="{}" y="{}" text-anchor="middle">cores</text><text transform="translate(12 {}) rotate(-90)" text-anchor="middle">speedup</text>)svg",
               left + width / 2, margin + height + 37, margin + height / 2);
  }

  [[nodiscard]] std::string curve() const {
    std::string measured;
    std::string forecast;
    for (const sweep_point& each : whole_->points) {
      const std::string place = at(each.cores(), each.speedup());
      if (each.measured) {
        measured += place;
        forecast.clear();
      }
      forecast += place;
    }
    return fmt::format(
        R"(<polyline class="measured" points="{}"/><polyline class="forecast" points="{}"/>)",
        measured, forecast);
  }

  [[nodiscard]] std::string marks() const {
    std::string all;
    for (const sweep_point& each : whole_->points) {
      const char* const how = each.measured ? "measured" : "forecast";
      all += fmt::format(R"(<polyline class="range" points="{}{}"/>)", at(each.cores(), each.low),
                         at(each.cores(), each.high));
      all += link_to(
          each,
          fmt::format(
              R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4.5"><title>{} x on {}, {}</title></circle>)",
              how, x_of(each.cores()), y_of(each.speedup()), multiple(each.speedup()), each.cores(),
              how));
    }
    return all;
  }

  const sweep* whole_;
  std::vector<loss_kind> kinds_;
  unsigned most_;
};

/// The small counts are hard to see in the chart, so each also has its cores as a bar.
std::string bar_of(const sweep_point& point) {
  const auto part = [&](std::string_view colour, double cores, const std::string& words) {
    return fmt::format(
        R"html(<span style="flex-grow: {:.4f}; background: var(--{})" title="{}: {}"></span>)html",
        100 * cores / point.cores(), colour, multiple(cores), as_html(printable(words)));
  };
  std::vector<loss> losses = point.losses();
  std::ranges::stable_sort(losses, {}, &loss::kind);
  std::string bar = part("working", point.speedup(), "speedup");
  for (const loss& each : losses)
    if (each.speedup_lost >= threshold::negligible / 4 * point.cores())
      bar += part(colour_of(each.kind), each.speedup_lost, loss_in_words(each.kind, each.name));
  return bar;
}

std::string table_of(const sweep& whole) {
  std::string rows = "<tr><th>cores<th><th>speedup<th>range<th>time<th>where the cores go<th>";
  for (const sweep_point& each : whole.points)
    rows += fmt::format(
        R"(<tr class="{0}"><td>{1}<td>{0}<td>{2}<td>{3}<td>{4}<td><div class="cores">{5}</div><td>{6})",
        each.measured ? "measured" : "forecast", each.cores(), multiple(each.speedup()),
        range_of(each), brief_time(whole.elapsed_at(each)), bar_of(each),
        link_to(each, "timeline"));
  std::string legend =
      R"html(<li><i class="swatch" style="background: var(--working)"></i>speedup)html";
  for (const loss_kind each : kinds_of_loss_in(whole))
    legend += fmt::format(R"html(<li><i class="swatch" style="background: var(--{})"></i>{})html",
                          colour_of(each), title_of(each));
  return fmt::format(
      R"(<div><table id="counts">{}</table><ul id="kinds">{}</ul><p class="quiet">A filled point is measured, and a hollow one is a forecast. The dotted line is the ideal. A forecast's timeline shows its threads taking turns on this machine's CPUs.</p></div>)",
      rows, legend);
}

} // namespace

std::string sweep_page(const sweep& whole, const std::map<std::string, std::string>& pages) {
  return front_page_with(
      fmt::format(R"(<h1>{}</h1><div id="sweep">{}{}</div><pre id="causes" class="card">{}</pre>)",
                  as_html(printable(headline_of(whole))), chart(whole).svg(), table_of(whole),
                  as_html(causes_of(whole))),
      pages);
}

} // namespace tscope::viewer
