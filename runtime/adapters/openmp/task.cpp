#include "task.hpp"

#include <utility>

namespace tscope::adapters {

task::task(region* team, unsigned team_size, bool is_worker)
    : team_(team), inside_(team), team_size_(team_size), is_worker_(is_worker) {}

task::task(task& parent, tscope_site site, bool is_undeferred)
    : team_(parent.team_), inside_(parent.innermost()), team_size_(parent.team_size_),
      barriers_passed_(parent.barriers_passed_), site_(site), is_explicit_(true) {
  if (!parent.children_) parent.children_ = std::make_shared<gate>();
  // A region's implicit task outlives its children, which then need not fight over a count.
  const bool parent_lasts = !parent.is_explicit_ && team_ != nullptr;
  siblings_ = parent_lasts ? std::shared_ptr<gate>(std::shared_ptr<gate>(), parent.children_.get())
                           : parent.children_;
  if (is_undeferred) after_.push_back(parent.awaited_.emplace_back(std::make_shared<gate>()));
  static constexpr tscope_conjunction none{};
  TSCOPE_SPARK_CREATE_AT(spark_, inside_ != nullptr ? inside_->handle : none, site);
}

task::~task() {
  if (has_started_ && !has_ended_) TSCOPE_CONTEXT_RELEASE(context_);
}

void task::resume() {
  if (!is_explicit_) {
    TSCOPE_THREAD_UNBLOCK(blocked);
  } else if (std::exchange(has_started_, true)) {
    TSCOPE_CONTEXT_RUN(context_);
  } else {
    TSCOPE_SPARK_RUN(spark_, context_);
    awaited_ = std::move(before_);
  }
  pass_awaited();
}

void task::suspend(tscope_stop_reason reason, tscope_site site) {
  if (is_explicit_)
    TSCOPE_CONTEXT_STOP(context_, reason);
  else
    blocked = TSCOPE_THREAD_BLOCK_AT(reason, site);
}

void task::complete(bool runs_here) {
  if (!has_started_) {
    // It was cancelled.
    TSCOPE_SPARK_FIZZLE(spark_);
    if (inside_ != nullptr) TSCOPE_CONJUNCT_END(inside_->handle);
    return;
  }

  for (const auto& each : after_) each->arrive();
  siblings_->arrive();
  arrive_at_barrier();
  if (inside_ != nullptr) TSCOPE_CONJUNCT_END(inside_->handle);
  if (!runs_here) return;
  TSCOPE_CONTEXT_STOP(context_, TSCOPE_STOP_FINISHED);
  has_ended_ = true;
}

void task::end_conjunct() {
  if (team_ != nullptr && !std::exchange(has_ended_, true)) TSCOPE_CONJUNCT_END(team_->handle);
}

void task::rejoin() {
  if (team_ != nullptr && std::exchange(has_ended_, false)) TSCOPE_CONJUNCT_BEGIN(team_->handle);
}

void task::arrive_at_barrier() {
  if (team_ != nullptr) team_->barriers[barriers_passed_ % 2].arrive();
}

void task::pass_barrier() {
  if (team_ != nullptr) team_->barriers[barriers_passed_++ % 2].pass();
  pass_children();
}

void task::pass_children() {
  if (children_) children_->pass();
  dependences_.reset();
}

void task::begin_group(tscope_site site) {
  group& fresh = groups_.emplace_front();
  fresh.site = site;
  TSCOPE_CONJUNCTION_BEGIN(fresh.handle, site);
}

void task::end_body_of_group() {
  if (!groups_.empty() && !std::exchange(groups_.front().has_body_ended, true))
    TSCOPE_CONJUNCT_END(groups_.front().handle);
}

void task::end_group() {
  if (groups_.empty()) return;
  end_body_of_group();
  TSCOPE_CONJUNCTION_END(groups_.front().handle);
  groups_.pop_front();
}

void task::depend(task& parent, const void* variable, access way) {
  if (!parent.dependences_) parent.dependences_ = std::make_unique<dependence_table>();
  parent.dependences_->add(variable, way, before_, after_);
}

void task::await(const void* variable, access way) {
  if (dependences_) dependences_->add_wait(variable, way, awaited_);
}

void task::pass_awaited() {
  for (const auto& each : awaited_) each->pass();
  awaited_.clear();
}

tscope_site task::enclosing_site() const {
  if (!groups_.empty()) return groups_.front().site;
  return site_ != 0 || inside_ == nullptr ? site_ : inside_->site;
}

} // namespace tscope::adapters
