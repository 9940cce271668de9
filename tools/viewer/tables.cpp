#include "analysis/summary/summary_json.hpp"
#include "viewer/answers.hpp"

#include <fmt/format.h>

namespace tscope::viewer {
namespace {

using namespace eventlog;

std::string lead_of(const table_row& row, std::string_view table) {
  const run_figures& run = *row.run;
  if (row.waits != nullptr) return lead_to_waits(row.waits->why, *row.place);
  if (row.threads != nullptr) return lead_to_account(*row.threads, row.threads->count > 1);
  if (row.rank != nullptr) return lead_to("thread", run.threads[row.rank->thread].name);
  const std::string& title = row.place->name.title;
  if (row.holds != nullptr) return lead_to_holds(row.lock->index, *row.place);
  if (table == "locks") return lead_to("waits", title);
  return lead_to(table == "futures" ? "future" : "site", title);
}

/// Null for a figure that is unknown, and for text, which sorts as it is.
std::optional<double> sort_key_of(const cell& figure) {
  if (const auto* whole = std::get_if<std::uint64_t>(&figure.value()))
    return static_cast<double>(*whole);
  const auto* fraction = std::get_if<double>(&figure.value());
  return fraction != nullptr ? std::optional(*fraction) : std::nullopt;
}

void write_table(json_writer& json, const listing& list, std::span<const table_row> all) {
  const std::span rows = all.first(std::min(all.size(), most_table_rows));
  std::vector<placed_column> shown = placed_in(list.its_columns(), view::page);
  std::erase_if(shown, [&](const placed_column& each) {
    return std::ranges::all_of(rows, [&](const table_row& row) {
      const std::string text = each.source->text_for(row);
      return text.empty() || text == "-";
    });
  });
  json("id", list.key)("title", list.page_title);
  json("note",
       rows.size() < all.size() ? fmt::format("The first {} of {}", rows.size(), all.size()) : "");
  json.key("columns").objects(shown, [&](const placed_column& each) {
    json("heading", each.where.heading)("is_text", each.source->its_unit == unit::name);
  });
  json.key("rows").objects(rows, [&](const table_row& row) {
    json.key("cells").list(shown,
                           [&](const auto& each) { json.value(each.source->text_for(row)); });
    json.key("keys").list(
        shown, [&](const auto& each) { json.value(sort_key_of(each.source->value(row))); });
    json("lead", lead_of(row, list.key));
    if (row.place != nullptr) write_source(json, row.place->name);
  });
}

} // namespace

void write_tables(json_writer& json, const run_summary& run) {
  json.key("tables").list(listings(), [&](const listing& list) {
    if (const std::vector<table_row> rows = list.rows(run);
        !list.page_title.empty() && !rows.empty())
      json.object([&] { write_table(json, list, rows); });
  });
}

} // namespace tscope::viewer
