#include "team_member.hpp"

#include "threads.hpp"

#include <utility>

namespace tscope::adapters {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local team_member* own_member = nullptr;

} // namespace

team_member::team_member() : current_(std::make_shared<task>(nullptr, 1, false)) {
  levels_.push_back({current_, nullptr});
}

team_member* team_member::of_this_thread() {
  if (!is_traced_thread()) return nullptr;
  return own_member != nullptr ? own_member : own_member = new team_member;
}

void team_member::end_thread() {
  delete std::exchange(own_member, nullptr);
}

void team_member::begin_as_worker() {
  begin_wait(TSCOPE_STOP_BARRIER, 0);
}

void team_member::begin_implicit_task(region* team, unsigned team_size, bool is_worker) {
  auto fresh = std::make_shared<task>(team, team_size, is_worker);
  // The context that the thread has goes on as the new task's.
  if (!std::exchange(is_running_, true)) current_->resume();
  levels_.push_back({fresh, std::exchange(current_, fresh)});
  if (team != nullptr) TSCOPE_CONJUNCT_BEGIN(team->handle);
}

void team_member::end_implicit_task() {
  if (levels_.size() == 1) return;
  switch_to(nullptr);
  const level ended = std::move(levels_.back());
  levels_.pop_back();
  if (is_running_) ended.implicit->end_conjunct();
  if (ended.interrupted->is_waiting) {
    stop_current(TSCOPE_STOP_BARRIER);
    ended.interrupted->blocked = ended.implicit->blocked;
  } else if (!std::exchange(is_running_, true)) {
    ended.implicit->resume();
  }
  current_ = ended.interrupted;
}

void team_member::switch_to(task* next) {
  if (next != nullptr) next->prefetch();
  const std::shared_ptr<task>& wanted = next != nullptr ? next->self : levels_.back().implicit;
  if (wanted != current_ && wanted) {
    stop_current(TSCOPE_STOP_YIELD);
    current_ = wanted;
  }
  run_current();
}

void team_member::complete(task& ended) {
  const bool is_current = &ended == current_.get();
  ended.complete(is_current && is_running_);
  if (is_current) is_running_ = false;
  ended.self.reset();
}

void team_member::begin_wait(tscope_stop_reason reason, tscope_site site) {
  current_->is_waiting = true;
  stop_current(reason, site);
}

void team_member::end_wait() {
  current_->is_waiting = false;
  run_current();
}

void team_member::stop_current(tscope_stop_reason reason, tscope_site site) {
  if (std::exchange(is_running_, false)) current_->suspend(reason, site);
}

void team_member::run_current() {
  if (!current_->is_waiting && !std::exchange(is_running_, true)) current_->resume();
}

} // namespace tscope::adapters
