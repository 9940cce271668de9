#include "model/tracker.hpp"

namespace tscope::eventlog {

void string_table::add(const event& definition) {
  constexpr std::size_t max_memory = std::size_t{16} << 20U;
  constexpr std::size_t entry_overhead = 96;
  const std::string_view text = value_of<"string", "text">(definition).bytes;
  if (memory_ + text.size() > max_memory) return;
  memory_ += text.size() + entry_overhead;
  by_id_[value_of<"string", "id">(definition).number] = text;
}

const std::string* string_table::find(std::uint64_t id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? &found->second : nullptr;
}

std::uint64_t tracker::scope_owner(std::uint16_t engine) const {
  const std::uint32_t context = running_on(engine);
  return context != 0 ? context : std::uint64_t{1} << 32U | engine;
}

std::span<const tracker::open_scope> tracker::scopes_on(std::uint16_t engine) const {
  return scopes_of(scope_owner(engine));
}

std::span<const tracker::open_scope> tracker::scopes_of(std::uint64_t context) const {
  const auto found = scopes_.find(context);
  return found != scopes_.end() ? std::span(found->second) : std::span<const open_scope>();
}

std::uint32_t tracker::site_ended_by(const event& scope_end) const {
  const auto scopes = scopes_on(scope_end.engine);
  const auto found = std::ranges::lower_bound(scopes, get<"scope_end", "depth">(scope_end), {},
                                              &open_scope::depth);
  return found != scopes.end() && found->depth == get<"scope_end", "depth">(scope_end) ? found->site
                                                                                       : 0;
}

/// Scopes at `depth` or deeper are over, also those whose ends were lost.
std::vector<tracker::open_scope>& tracker::scopes_outside(std::uint16_t engine,
                                                          std::uint16_t depth) {
  std::vector<open_scope>& scopes = scopes_[scope_owner(engine)];
  while (!scopes.empty() && scopes.back().depth >= depth) scopes.pop_back();
  return scopes;
}

void tracker::update(const event& each) {
  const auto set_running = [&](std::uint32_t context) {
    if (each.engine >= running_.size()) running_.resize(each.engine + std::size_t{1});
    running_[each.engine] = context;
  };
  switch (each.kind) {
  case id_of("string"): strings_.add(each); break;
  case id_of("context_run"): set_running(get<"context_run", "context">(each)); break;
  case id_of("context_stop"):
    set_running(0);
    if (!scopes_.empty() &&
        get<"context_stop", "status">(each) == static_cast<unsigned>(stop_status::finished))
      scopes_.erase(get<"context_stop", "context">(each));
    break;
  case id_of("context_release"): scopes_.erase(get<"context_release", "context">(each)); break;
  case id_of("scope_begin"): {
    const std::uint16_t depth = get<"scope_begin", "depth">(each);
    scopes_outside(each.engine, depth).push_back({get<"scope_begin", "site">(each), depth});
    break;
  }
  case id_of("scope_end"): scopes_outside(each.engine, get<"scope_end", "depth">(each)); break;
  default: break;
  }
}

} // namespace tscope::eventlog
