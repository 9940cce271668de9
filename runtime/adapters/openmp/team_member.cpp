#include "adapters/openmp/team_member.hpp"

#include <utility>

namespace tscope::adapters {

team_member* team_member::create() {
  auto* initial = new task(nullptr, 1, false);
  if (initial != nullptr) own = new team_member(*initial);
  return own;
}

team_member::~team_member() {
  current_->let_go();
  while (const task* ended = implicit_) {
    implicit_ = ended->outer;
    delete ended;
  }
}

void team_member::begin_as_worker() {
  if (team_member* self = of_this_thread()) self->begin_wait(TSCOPE_STOP_BARRIER, 0);
}

void team_member::end_thread() {
  if (own == nullptr) return;
  own->end_wait();
  // A thread that ends inside its own region leaves the others running, and they refer to its task.
  const bool leaves_team = own->implicit_->team() != nullptr && !own->implicit_->is_worker();
  if (!leaves_team) delete own;
  own = nullptr;
}

bool team_member::begin_implicit_task(region* team, unsigned team_size, bool is_worker) {
  auto* fresh = new task(team, team_size, is_worker);
  if (fresh == nullptr) return false;
  // The context that the thread has goes on as the new task's.
  if (!is_running_) current_->resume();
  is_running_ = true;
  fresh->outer = std::exchange(implicit_, fresh);
  fresh->link = std::exchange(current_, fresh);
  if (team != nullptr) TSCOPE_CONJUNCT_BEGIN(team->handle);
  return true;
}

void team_member::end_implicit_task() {
  if (implicit_->outer == nullptr) return;
  switch_to(nullptr);
  const std::unique_ptr<task> ended(std::exchange(implicit_, implicit_->outer));
  task& interrupted = *ended->link;
  if (is_running_) ended->end_conjunct();
  if (interrupted.is_waiting) {
    stop_current(TSCOPE_STOP_BARRIER);
    interrupted.take_context_of(*ended);
  } else if (!is_running_) {
    is_running_ = true;
    ended->resume();
  }
  current_ = &interrupted;
}

void team_member::switch_to(task* next) {
  task& wanted = next != nullptr ? *next : *implicit_;
  if (&wanted != current_) {
    wanted.prefetch();
    stop_current(TSCOPE_STOP_YIELD);
    make_current(wanted);
  }
  run_current();
}

void team_member::complete(task& ended, task* next) {
  const bool is_current = &ended == current_;
  ended.complete(is_current && is_running_);
  if (is_current) is_running_ = false;
  switch_to(next != &ended ? next : nullptr);
}

void team_member::begin_wait(tscope_stop_reason reason, tscope_site site) {
  current_->is_waiting = true;
  latest_wait_ = {reason, site};
  stop_current(reason, site);
}

void team_member::end_wait() {
  current_->is_waiting = false;
  run_current();
}

void team_member::make_current(task& next) {
  next.hold();
  std::exchange(current_, &next)->let_go();
}

void team_member::stop_current(tscope_stop_reason reason, tscope_site site) {
  if (!is_running_) return;
  is_running_ = false;
  current_->suspend(reason, site);
}

void team_member::run_current() {
  if (is_running_ || current_->is_waiting) return;
  is_running_ = true;
  current_->resume();
}

} // namespace tscope::adapters
