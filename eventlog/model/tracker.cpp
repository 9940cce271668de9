#include "model/tracker.hpp"

namespace tscope::eventlog {

void scope_stacks::on(const event& at, scope_entered entered) {
  outside(at.engine, entered.depth).push_back({entered.site, entered.depth});
}

std::uint64_t scope_stacks::owner_on(std::uint16_t engine) const {
  return marked_scopes::owner_on(engine, model_->engine(engine));
}

std::span<const logged_scope> scope_stacks::of(std::uint64_t context) const {
  const auto found = by_owner_.find(context);
  return found != by_owner_.end() ? std::span(found->second) : std::span<const logged_scope>();
}

std::uint32_t scope_stacks::site_ended_by(const event& scope_end) const {
  const std::uint16_t depth = get<"scope_end", "depth">(scope_end);
  const auto scopes = on_engine(scope_end.engine);
  const auto found = std::ranges::lower_bound(scopes, depth, {}, &logged_scope::depth);
  return found != scopes.end() && found->depth == depth ? found->site : 0;
}

/// Ends the scopes at `depth` or deeper, and gives the rest.
std::vector<logged_scope>& scope_stacks::outside(std::uint16_t engine, std::uint16_t depth) {
  std::vector<logged_scope>& scopes = by_owner_[owner_on(engine)];
  while (!scopes.empty() && scopes.back().depth >= depth) scopes.pop_back();
  return scopes;
}

} // namespace tscope::eventlog
