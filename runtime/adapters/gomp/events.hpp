// The events of detached tasks.
#pragma once

#include "adapters/openmp/task.hpp"

namespace tscope::adapters::gomp {

/// Holds the task until the event is fulfilled. libgomp makes an event only as it creates the task,
/// so both the creator and the task itself call this, before either can hand the event on.
void note_event(task& detached, openmp_runtime& runtime, unsigned long event);

/// After a fork, which may have caught another thread at work on them.
void forget_events_in_child();

} // namespace tscope::adapters::gomp
