#include "viewer/annotations.hpp"

#include "analysis/profile/cost_centres.hpp"
#include "model/string_table.hpp"
#include "rewrite/renumbering.hpp"
#include "viewer/answers.hpp"

namespace tscope::viewer {

using namespace eventlog;

void counter_series::add(const timeline::reading& taken) {
  constexpr std::size_t most_counters = 24;
  if (by_counter_.size() == most_counters && !by_counter_.contains(taken.counter)) return;
  const auto column_of = [this](std::uint64_t time) {
    return time < from_ ? 0 : (time - from_) / width_ + 1;
  };
  std::vector<timeline::reading>& readings = by_counter_[taken.counter];
  if (readings.empty() || column_of(readings.back().time) != column_of(taken.time))
    readings.emplace_back();
  readings.back() = taken;
}

void counter_series::write(json_writer& json, std::uint64_t origin, bool keeps_zeros) const {
  json.list(by_counter_, [&](const auto& each) {
    const std::vector<timeline::reading>& readings = each.second;
    if (!keeps_zeros && std::ranges::max(readings, {}, &timeline::reading::value).value == 0)
      return;
    json.object([&] {
      json("kind", each.first >> 32U)("site", static_cast<std::uint32_t>(each.first));
      json.key("times").list(readings, [&](const auto& one) { json.value(one.time - origin); });
      json.key("values").list(readings, [&](const auto& one) { json.value(one.value); });
    });
  });
}

void annotations::define(const event& each) {
  commands_.add(each);
  constexpr std::size_t most_sites = 50'000;
  constexpr std::size_t most_functions = 200'000;
  switch (each.kind) {
  case id_of("string"):
  case id_of("site"):
  case id_of("message"):
    if (site_ids_.size() == 2 * most_sites || !sites_.define(each)) break;
    if (each.kind == id_of("site")) files_.emplace(value_of<"site", "file">(each).bytes);
    site_ids_.push_back(
        name_defined_by(each).value_or(defined_name{get<"site", "id">(each), ""}).id);
    break;
  case id_of("cost_centre"):
    if (functions_.size() == most_functions) break;
    files_.emplace(centre_defined_by(each).file);
    functions_.push_back(
        {get<"cost_centre", "id">(each),
         std::string(value_of<"cost_centre", "label">(each).bytes.substr(0, longest_text))});
    break;
  case id_of("setting"):
    is_of_ring_ = is_of_ring_ || (value_of<"setting", "variable">(each).bytes == "TSCOPE_ON_FULL" &&
                                  value_of<"setting", "value">(each).bytes == "overwrite");
    break;
  default: break;
  }
}

void annotations::start(time_window window) {
  constexpr std::uint64_t counter_columns = 4000;
  window_ = window;
  counters_.emplace(window, counter_columns);
}

void annotations::note(const event& each) {
  constexpr std::size_t most_unthinned_markers = 1000;
  constexpr std::size_t most_labels = 50'000;
  if (each.kind == id_of("wall_clock")) run_began_ = wall_clock_at_zero(each);
  if (each.kind == id_of("context_label")) {
    if (labels_.size() < most_labels)
      labels_[get<"context_label", "context">(each)] =
          commands_.label(value_of<"context_label", "text">(each).bytes.substr(0, 64));
  }
  if (each.kind != id_of("marker") || each.time < window_.from ||
      each.payload().starts_with(gap_marker))
    return;
  const std::uint64_t time = each.time - window_.from;
  const std::uint64_t spacing = (window_.to - window_.from) / 1000;
  if (++markers_seen_ <= most_unthinned_markers || time > markers_.back().first + spacing)
    markers_.emplace_back(time, each.payload().substr(0, longest_text));
}

std::vector<named_id> annotations::sites() {
  std::ranges::sort(site_ids_);
  site_ids_.erase(std::ranges::unique(site_ids_).begin(), site_ids_.end());
  std::vector<named_id> all;
  for (const std::uint32_t id : site_ids_) {
    const site_name& name = sites_.by_id(id).name;
    // A compiler gives no better name for a lambda.
    const bool has_function = !name.function.empty() && name.function != "operator()" &&
                              name.title.find(name.function) == std::string::npos;
    all.push_back({id, name.described().substr(0, longest_text) +
                           (has_function ? " in " + name.function.substr(0, longest_text) : "")});
  }
  return all;
}

void annotations::write(json_writer& json) {
  json("markers_seen", markers_seen_).key("markers").objects(markers_, [&](const auto& each) {
    json("time", each.first)("text", each.second);
  });
  json.key("labels").object([&] {
    for (const auto& [context, label] : labels_) json(std::to_string(context), label);
  });
  json.key("sites").object([&] {
    for (const named_id& each : sites())
      json.key(std::to_string(each.id)).object([&] {
        json("name", each.name);
        write_source(json, sites_.by_id(each.id).name);
      });
  });
  counters_->write(json.key("counters"), window_.from, false);
}

} // namespace tscope::viewer
