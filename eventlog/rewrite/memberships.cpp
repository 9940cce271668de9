#include "rewrite/memberships.hpp"

namespace tscope::eventlog {

memberships::key memberships::key_of(const event& each) {
  switch (each.kind) {
  case id_of("engine_create"):
  case id_of("engine_delete"):
    return {id_of("engine_create"), get<"engine_create", "number">(each)};
  case id_of("set_join"):
  case id_of("set_leave"):
    return {id_of("set_join"),
            std::uint64_t{get<"set_join", "set">(each)} << 16U | get<"set_join", "member">(each)};
  default: return {id_of("thread_create"), get<"thread_create", "task">(each)};
  }
}

bool memberships::is_of_chosen_engine(const event& opening) const {
  if (opening.engine != no_engine && !engines_->has(opening.engine)) return false;
  if (opening.kind == id_of("engine_create"))
    return engines_->has(get<"engine_create", "number">(opening));
  return engines_->has(opening.kind == id_of("set_join") ? get<"set_join", "member">(opening)
                                                         : get<"thread_create", "on">(opening));
}

void memberships::add(const event& each, bool is_window_open, bool is_shown) {
  const key subject = key_of(each);
  const auto found = open_.find(subject);
  if (each.kind == subject.first) {
    if (found != open_.end() || !is_of_chosen_engine(each)) return;
    if (each.kind == id_of("thread_create") &&
        !live_threads_.insert(get<"thread_create", "tid">(each)).second)
      return;
    open_.emplace(subject, each);
  } else if (found == open_.end()) {
    return;
  } else if (each.kind != id_of("thread_migrate")) {
    if (each.kind == id_of("thread_delete"))
      live_threads_.erase(get<"thread_create", "tid">(found->second.get()));
    open_.erase(found);
  }
  event passed = each;
  if (!is_shown) passed.engine = no_engine;
  if (is_window_open) out_->put(passed);
}

void memberships::open_window(std::uint64_t time) {
  for (const std::uint16_t kind :
       {id_of("engine_create"), id_of("set_join"), id_of("thread_create")})
    for (const auto& [subject, opening] : open_)
      if (subject.first == kind) out_->put(opening.at(time, opening.get().engine));
}

} // namespace tscope::eventlog
