// oneTBB's tasks, in the terms that OpenMP's have.
//
// An algorithm is a conjunction, whose tasks are its sparks. The tasks of a task group, a flow
// graph or a pipeline belong to none, since they are no shares of one job, and meet at a gate.
// `context` is always a `task_group_context`, and `address` a task's.
#pragma once

#include <tscope/trace.h>

namespace tscope::adapters::tbb {

/// `context` is null for a task that nobody can wait for.
void note_spawn(const void* address, const void* context, const void* caller);
void begin_task(const void* address);
void end_task();

/// Between two chunks of a range, which do not depend on each other.
void end_chunk(const void* context);

/// With a `root`, it is an algorithm's.
void begin_wait(const void* root, const void* context, tscope_site site);
/// For a pipeline, or a task group's `run_and_wait`.
void begin_wait_of_group(const void* root, const void* context, tscope_site site);
void end_wait();

/// From now on, a task may name the one that follows it, with no spawn.
void expect_bypasses();

/// From now on, oneTBB's threads are traced as plain ones.
void give_up_tasks();

/// A worker does none of the program's work outside its tasks.
void begin_as_worker();
void end_thread();
void forget_tasks_in_child();

} // namespace tscope::adapters::tbb
