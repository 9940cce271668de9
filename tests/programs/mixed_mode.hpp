// The half of a program that is built without -DPROFILE_PARALLEL.
#pragma once

#include <tscope/parallel.hpp>

#include <array>
#include <functional>
#include <memory>

namespace untraced_half {

std::unique_ptr<tscope::scheduler> make_scheduler();
std::unique_ptr<tscope::future<int>> make_future();

/// Sets `input` to 20 and waits for `output`, in parallel with `work`.
int run_beside(tscope::scheduler& pool, tscope::future<int>& input, tscope::future<int>& output,
               const std::function<void()>& work);

std::array<std::size_t, 3> sizes();

} // namespace untraced_half
