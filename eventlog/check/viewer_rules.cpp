#include "check/viewer_rules.hpp"

#include "text/utf8.hpp"

#include <utility>

namespace tscope::eventlog {
namespace {

constexpr unsigned most_engines_shown = 512;

} // namespace

void viewer_rules::check_header() {
  const header& declared = *log_->declared;
  const event start;
  if (log_->facts->events() == 0)
    log_->report(start, "no-events", "the log has no event, on which ThreadScope aborts");
  if (log_->facts->engines() > most_engines_shown)
    log_->report(start, "engine-count",
                 "engine numbers reach {}, and ThreadScope is known to load only {} engines",
                 log_->facts->engines() - 1, most_engines_shown);
  if (declared.declares(id_of("marker")) && !declared.declares(id_of("not_ghc_7_8_2")) &&
      !log_->its_dialect().defines_the_format())
    log_->report(
        start, "header",
        "event 58 is declared without 59, so ghc-events shifts the stop statuses as for GHC 7.8.2");
}

void viewer_rules::check(const event& each) {
  const traits its = traits_of(each.kind);
  if (each.engine == no_engine && its.has(needs::engine))
    log_->report(each, "no-engine", "{} is outside any engine's block",
                 log_->declared->type_for(each.id).schema->name());
  if (its.has(needs::utf8)) check_text(each);
  switch (each.kind) {
  case id_of("context_stop"): check_status(each); break;
  case id_of("engine_create"):
  case id_of("engine_delete"): check_engine(each); break;
  case id_of("thread_create"):
  case id_of("thread_delete"): check_thread(each); break;
  default: break;
  }
}

void viewer_rules::check_status(const event& stop) {
  // Logs from before markers have their own numbering.
  const std::uint16_t status = get<"context_stop", "status">(stop);
  if (todays_status(status) != status && log_->declared->declares(id_of("not_ghc_7_8_2")) &&
      !log_->its_dialect().defines_the_format())
    log_->report(stop, "stop-status", "new versions of ghc-events abort on stop status {}", status);
}

void viewer_rules::check_text(const event& each) {
  const std::size_t numbers = log_->declared->type_for(each.id).schema->fixed_payload_size();
  if (each.size < numbers)
    log_->report(each, "text", "the payload is shorter than its fields");
  else if (!is_utf8(each.payload().substr(numbers)))
    log_->report(each, "text", "the text is not UTF-8, so ghc-events drops the rest of the log");
}

void viewer_rules::check_engine(const event& each) {
  const std::uint16_t number = get<"engine_create", "number">(each);
  if (each.kind == id_of("engine_create") ? !live_engines_.insert(number).second
                                          : live_engines_.erase(number) == 0)
    log_->report(each, "engine-state", "engine {} {}", number,
                 each.kind == id_of("engine_create") ? "is created while it exists"
                                                     : "is deleted, but does not exist");
}

void viewer_rules::check_thread(const event& each) {
  constexpr std::string_view harm = "; ThreadScope discards all that follows";
  if (std::exchange(microsecond_, microsecond_of(each.time)) != microsecond_of(each.time))
    just_ended_.clear();
  const std::uint64_t task = get<"thread_delete", "task">(each);
  if (each.kind == id_of("thread_delete")) {
    const auto found = thread_of_task_.find(task);
    if (found == thread_of_task_.end()) {
      if (thread_of_task_.size() < max_tracked)
        log_->report(each, "thread", "task {:#x} ends, but has not been created{}", task, harm);
      return;
    }
    if (just_ended_.size() < max_tracked)
      just_ended_[task] = just_ended_[~found->second] = each.offset;
    live_threads_.erase(found->second);
    thread_of_task_.erase(found);
    return;
  }
  const std::uint64_t thread = get<"thread_create", "tid">(each);
  const auto seems_alive = [&](std::uint64_t key) {
    return just_ended_.contains(key) && just_ended_[key] > each.offset;
  };
  if (thread_of_task_.contains(task) || seems_alive(task))
    log_->report(each, "thread", "task {:#x} is created while it exists{}", task, harm);
  else if (live_threads_.contains(thread) || seems_alive(~thread))
    log_->report(each, "thread", "thread {} is created while it exists{}", thread, harm);
  if (thread_of_task_.size() >= max_tracked) return;
  thread_of_task_[task] = thread;
  live_threads_.insert(thread);
}

} // namespace tscope::eventlog
