#include "tests/programs/mixed_mode.hpp"

#ifdef PROFILE_PARALLEL
#error This half is to be built without the flag.
#endif

namespace untraced_half {

std::unique_ptr<tscope::scheduler> make_scheduler() {
  return std::make_unique<tscope::scheduler>(2);
}

std::unique_ptr<tscope::future<int>> make_future() {
  // Not make_unique: the linker keeps one copy of that for both halves.
  // NOLINTNEXTLINE(modernize-make-unique)
  return std::unique_ptr<tscope::future<int>>(new tscope::future<int>("made untraced"));
}

int run_beside(tscope::scheduler& pool, tscope::future<int>& input, tscope::future<int>& output,
               const std::function<void()>& work) {
  int result = 0;
  pool.run([&] { tscope::par([&] { result = output.get(); }, work, [&] { input.set(20); }); });
  return result;
}

std::array<std::size_t, 3> sizes() {
  return {sizeof(tscope::scheduler), sizeof(tscope::future<int>), sizeof(tscope_context)};
}

} // namespace untraced_half
