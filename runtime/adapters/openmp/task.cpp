#include "adapters/openmp/task.hpp"

#include <utility>

namespace tscope::adapters {
namespace {

/// One runtime's conjunction does not wait for another's tasks, and so may not outlive them.
template <class Conjunction> Conjunction* if_of(const openmp_runtime& runtime, Conjunction* open) {
  return open != nullptr && open->runtime == &runtime ? open : nullptr;
}

} // namespace

task::task(region* team, unsigned team_size, bool is_worker)
    : team_(team), inside_(team), is_worker_(is_worker), is_in_team_of_one_(team_size == 1) {}

task::task(task& parent, openmp_runtime& runtime, tscope_site site, task_traits traits)
    : team_(if_of(runtime, parent.team_)), inside_(if_of(runtime, parent.innermost())), site_(site),
      barrier_parity_(parent.barrier_parity_), traits_(traits), is_explicit_(true),
      is_in_team_of_one_(parent.is_in_team_of_one_) {
  if (!parent.children_) parent.children_ = new shared_gate;
  siblings_ = parent.children_.get();
  // A region's implicit task outlives its children, which then need not fight over a count.
  if (parent.is_explicit_ || team_ == nullptr) held_siblings_ = parent.children_;
  if (traits.is_undeferred) {
    const gate_pointer ended = new shared_gate;
    after_.add(ended);
    parent.awaited_.add(ended);
  }
  offer();
}

task::task(conjunction* inside, gate* ended, tscope_site site)
    : team_(nullptr), inside_(inside), siblings_(ended), site_(site), is_explicit_(true),
      is_in_team_of_one_(true) {
  offer();
}

void task::offer() {
  static constexpr tscope_conjunction none{};
  TSCOPE_SPARK_CREATE_AT(spark_, inside_ != nullptr ? inside_->handle : none, site_);
  is_listed_ = inside_ != nullptr && inside_->lists_pending;
  if (is_listed_) inside_->add_pending(*this);
}

task::~task() {
  if (has_started_ && !has_ended_) TSCOPE_CONTEXT_RELEASE(context_);
  // A cancelled task leaves its groups open.
  while (const task_group* open = group_) {
    group_ = open->outer;
    delete open;
  }
}

void task::retire() {
  if (traits_.is_shared)
    let_go();
  else
    delete this;
}

void task::leave_pending() {
  if (std::exchange(is_listed_, false)) inside_->remove_pending(*this);
}

void task::resume() {
  if (is_blocked_) {
    is_blocked_ = false;
    // Unblocking spends the handle, which an explicit task needs again.
    tscope_context blocked = context_;
    TSCOPE_THREAD_UNBLOCK(blocked);
  } else if (has_started_) {
    TSCOPE_CONTEXT_RUN(context_);
    // libomp may report an untied task's end on the thread that ran its previous part.
    if (traits_.is_shared) arrive_for_successors();
  } else {
    has_started_ = true;
    leave_pending();
    TSCOPE_SPARK_RUN(spark_, context_);
  }
  awaited_.pass_and_clear();
}

void task::suspend(tscope_stop_reason reason, tscope_site site) {
  // Only a thread's block has a site. A task that yields may go on on another thread.
  is_blocked_ = !is_explicit_ || site != 0;
  if (is_blocked_)
    context_ = TSCOPE_THREAD_BLOCK_AT(reason, site);
  else
    TSCOPE_CONTEXT_STOP(context_, reason);
}

void task::arrive_for_successors() {
  after_.arrive();
  if (siblings_ != nullptr) siblings_->arrive();
  arrive_at_barrier();
}

void task::complete(bool runs_here) {
  arrive_for_successors();
  if (inside_ != nullptr) TSCOPE_CONJUNCT_END(inside_->handle);
  if (!runs_here) return;
  TSCOPE_CONTEXT_STOP(context_, TSCOPE_STOP_FINISHED);
  has_ended_ = true;
}

void task::fulfil() {
  arrive_for_successors();
  if (inside_ != nullptr) inside_->fulfilled.arrive();
}

void task::drop() {
  leave_pending();
  TSCOPE_SPARK_FIZZLE(spark_);
  // Its event may be held for longer than these last.
  inside_ = team_ = nullptr;
  siblings_ = nullptr;
  retire();
}

void task::end_conjunct() {
  if (team_ == nullptr || has_ended_) return;
  has_ended_ = true;
  TSCOPE_CONJUNCT_END(team_->handle);
}

void task::rejoin() {
  if (team_ == nullptr || !has_ended_) return;
  has_ended_ = false;
  TSCOPE_CONJUNCT_BEGIN(team_->handle);
}

void task::arrive_at_barrier() {
  if (team_ != nullptr) team_->barriers[barrier_parity_].arrive();
}

void task::pass_barrier() {
  if (team_ != nullptr) team_->barriers[barrier_parity_].pass();
  barrier_parity_ ^= 1U;
  pass_children();
}

void task::pass_children() {
  if (children_) children_->pass();
  dependences_.reset();
}

void task::begin_group(openmp_runtime& runtime, tscope_site site) {
  if (auto* fresh = new task_group(runtime, site, group_)) group_ = fresh;
}

void task::end_body_of_group() {
  if (group_ == nullptr || group_->has_body_ended) return;
  group_->has_body_ended = true;
  TSCOPE_CONJUNCT_END(group_->handle);
}

void task::end_group() {
  if (group_ == nullptr) return;
  end_body_of_group();
  const std::unique_ptr<task_group> ended(std::exchange(group_, group_->outer));
  ended->end();
}

void task::depend(task& parent, dependence on) {
  if (!parent.dependences_)
    parent.dependences_.reset(new dependence_table); // NOLINT(modernize-make-unique)
  if (parent.dependences_) parent.dependences_->add(on, awaited_, after_);
}

void task::await(dependence on) {
  if (dependences_) dependences_->add_wait(on, awaited_);
}

tscope_site task::enclosing_site() const {
  if (group_ != nullptr) return group_->site;
  return site_ != 0 || inside_ == nullptr ? site_ : inside_->site;
}

} // namespace tscope::adapters
