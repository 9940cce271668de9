// Contexts and threads that wait for futures, kept by the future's address.
//
// A future may be gone the moment it is set, so its setter wakes by address alone. A wake-up may
// thus be meant for an earlier future at the same address, and waiters look again.
#pragma once

#include <tscope/detail/fork_join.hpp>

namespace tscope::detail {

/// Suspends the context, or blocks a plain thread. It returns at once if `state` has `ready`,
/// having set `awaited` there otherwise, or if an enclosing conjunction has failed.
void wait_on(std::atomic<unsigned>& state, unsigned awaited, unsigned ready, bool is_traced);

void wake_waiters_on(const std::atomic<unsigned>* state);

/// Makes `error` the conjunction's, unless an earlier conjunct has failed, and wakes all who wait
/// inside it.
void record_failure(conjunction& open, unsigned conjunct, std::exception_ptr error);

/// For a failed conjunction whose conjuncts have all ended.
std::exception_ptr take_failure(conjunction& ended);

/// The exception of the nearest failed conjunction from `innermost` outwards, or null.
std::exception_ptr failure_around(const conjunction* innermost);

} // namespace tscope::detail
