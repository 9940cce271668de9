// A region or a task group: what tasks belong to, and what outlives them.
#pragma once

#include "adapters/openmp/gate.hpp"
#include "support/futex_lock.hpp"

#include <boost/intrusive/list.hpp>

#include <array>

namespace tscope::adapters {

struct openmp_runtime;

/// A task's place among those that have yet to start.
using pending_task =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::safe_link>>;

class conjunction {
public:
  /// `owner` is null for one of oneTBB's.
  conjunction(openmp_runtime* owner, tscope_site place);
  conjunction(const conjunction&) = delete;
  conjunction& operator=(const conjunction&) = delete;
  ~conjunction() = default;

  /// Once the runtime is done with all its tasks.
  void end();

  /// libgomp frees a cancelled task without a word. So where that can happen, those that have not
  /// started are listed, and any that are left at the end were cancelled.
  void add_pending(pending_task& fresh);
  void remove_pending(pending_task& started);

  tscope_conjunction handle{};
  openmp_runtime* const runtime;
  const tscope_site site;
  const bool lists_pending;
  /// Whoever fulfils the event of a detached task arrives here.
  gate fulfilled;

private:
  futex_lock pending_lock_;
  boost::intrusive::list<pending_task, boost::intrusive::base_hook<pending_task>,
                         boost::intrusive::constant_time_size<false>>
      pending_;
};

struct region : conjunction, in_block<region> {
  region(openmp_runtime& owner, tscope_site place) : conjunction(&owner, place) {}

  /// One thread may reach the next barrier before another has left this one, but never the one
  /// after.
  std::array<gate, 2> barriers;
  /// The address by which OMPT knows it.
  const void* code = nullptr;
  /// It is a `teams` construct, whose members each lead a team.
  bool is_league = false;
};

struct task_group : conjunction, in_block<task_group> {
  task_group(openmp_runtime& owner, tscope_site place, task_group* around)
      : conjunction(&owner, place), outer(around) {}

  task_group* outer; ///< of the same task
  bool has_body_ended = false;
};

} // namespace tscope::adapters
