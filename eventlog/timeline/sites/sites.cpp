#include "timeline/sites/sites.hpp"

#include "model/marked_scopes.hpp"
#include "model/string_table.hpp"
#include "text/source_place.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// It keeps memory bounded for a program that makes up a name for each scope.
constexpr std::size_t max_names_size = std::size_t{12} << 20U;

} // namespace

std::string site_name::location() const {
  return location_of(file, line);
}

std::string site_name::described() const {
  return line == 0 || title == location() ? title : fmt::format("\"{}\" ({})", title, location());
}

bool site_name::is_called(const std::string& given) const {
  const std::string whole = fmt::format("/{}:{}", file, line);
  return given == title ||
         (line != 0 && (whole.ends_with("/" + given) || whole.substr(1) == given));
}

site_table::site_table() {
  add_named({std::string(serial_name), "", "", 0});
}

bool site_table::define(const event& each) {
  const std::optional<defined_name> title = name_defined_by(each);
  if (each.kind == id_of("message") && (!title || names_.contains(title->id))) return false;
  if ((names_size_ += each.size + sizeof(site_name)) > max_names_size) return false;
  if (title) {
    names_[title->id].title = title->text;
    return true;
  }
  if (each.kind == id_of("site_callers")) {
    const std::uint32_t id = get<"site_callers", "id">(each);
    names_[id].is_sampled = get<"site_callers", "is_sampled">(each) != 0;
    callers_[id] = value_of<"site_callers", "callers">(each).bytes;
    return true;
  }
  if (each.kind == id_of("site_meaning")) {
    site_name& name = names_[get<"site_meaning", "id">(each)];
    name.lock = value_of<"site_meaning", "lock">(each).bytes;
    name.remedy = value_of<"site_meaning", "remedy">(each).bytes;
    return true;
  }
  site_name& name = names_[get<"site", "id">(each)];
  name.function = value_of<"site", "function">(each).bytes;
  name.file = value_of<"site", "file">(each).bytes;
  name.line = get<"site", "line">(each);
  return true;
}

std::string site_table::callers_of(std::uint32_t id) const {
  const auto known = callers_.find(id);
  return known != callers_.end() ? known->second : "";
}

site& site_table::add(std::uint32_t id) {
  const auto defined = names_.find(id);
  const bool is_full = sites_.size() >= most_sites;
  site_name name = defined != names_.end() && !is_full
                       ? defined->second
                       : site_name{is_full ? "(other sites)" : "(unnamed)", "", "", 0};
  site*& same = by_description_[fmt::format("{}\n{}:{}", name.title, name.file, name.line)];
  if (same == nullptr) same = &add_named(std::move(name));
  same->is_marked = same->is_marked || is_marked_site(id);
  if (by_id_.size() < 10 * most_sites) *by_id_.insert(id).first = same;
  return *same;
}

site& site_table::add_named(site_name name) {
  site& fresh = sites_.emplace_back();
  fresh.index = static_cast<std::uint32_t>(sites_.size() - 1);
  fresh.name = std::move(name);
  return fresh;
}

void site_table::forget_counts() {
  for (site& each : sites_) {
    each.figures = {};
    each.running.forget_peak();
    each.runnable.forget_peak();
  }
}

} // namespace tscope::eventlog
