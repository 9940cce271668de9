#include "ts-report/annotations.hpp"

#include <utility>

namespace tscope::tools {
namespace {

using namespace eventlog;

constexpr std::size_t longest_text = 120;
constexpr std::size_t most_unthinned_markers = 1000;
constexpr std::size_t most_labels = 4000;
constexpr std::size_t most_counters = 12;

} // namespace

void annotations::note(const event& each) {
  const std::uint64_t time = std::max(each.time, window_.from) - window_.from;
  switch (each.kind) {
  case id_of("string"): strings_.add(each); break;
  case id_of("marker"):
    if (each.time >= window_.from) add_marker(time, each.payload());
    break;
  case id_of("context_label"):
    if (labels_.size() < most_labels)
      labels_[get<"context_label", "context">(each)] =
          value_of<"context_label", "text">(each).bytes.substr(0, longest_text);
    break;
  case id_of("heap_size"):
    add_point("heap size", "bytes", time, get<"heap_size", "bytes">(each));
    break;
  case id_of("heap_live"):
    add_point("heap live", "bytes", time, get<"heap_live", "bytes">(each));
    break;
  case id_of("spark_counters"): {
    const std::uint64_t remaining = get<"spark_counters", "remaining">(each);
    pooled_ += remaining - std::exchange(pools_[each.engine], remaining);
    add_point("spark pool", "sparks", time, pooled_);
    break;
  }
  case id_of("counter"):
    if (const std::string* name = strings_.find(get<"counter", "site">(each)))
      add_point(name->substr(0, longest_text), "so far", time, get<"counter", "total">(each));
    break;
  default: break;
  }
}

void annotations::add_marker(std::uint64_t time, std::string_view text) {
  if (++markers_seen_ <= most_unthinned_markers ||
      slice_of(time) != slice_of(markers_.back().first))
    markers_.emplace_back(time, text.substr(0, longest_text));
}

void annotations::add_point(const std::string& name, std::string_view unit, std::uint64_t time,
                            std::uint64_t value) {
  if (!counters_.contains(name) && (value == 0 || counters_.size() == most_counters)) return;
  series& counter = counters_[name];
  counter.unit = unit;
  if (counter.points.empty() || slice_of(counter.points.back().first) != slice_of(time))
    counter.points.emplace_back();
  counter.points.back() = {time, value};
}

void annotations::write(json_writer& json) const {
  json("markers_seen", markers_seen_).key("markers").objects(markers_, [&](const auto& each) {
    json("time", each.first)("text", each.second);
  });
  json.key("labels").object([&] {
    for (const auto& [context, label] : labels_) json(std::to_string(context), label);
  });
  json.key("counters").objects(counters_, [&](const auto& each) {
    json("name", each.first)("unit", each.second.unit);
    json.key("times").list(each.second.points, [&](const auto& point) { json.value(point.first); });
    json.key("values").list(each.second.points,
                            [&](const auto& point) { json.value(point.second); });
  });
}

} // namespace tscope::tools
