// Says of each sample of one process whether it spins, streams or contends, and names the data.
#pragma once

#include "recorder/instructions/inspection.hpp"
#include "recorder/instructions/line_watch.hpp"
#include "recorder/stacks/thread_snapshot.hpp"
#include "recorder/stacks/unwinder.hpp"
#include "recorder/threads/facts.hpp"

namespace tscope::recorder {

class use_finder {
public:
  /// `places` counts those that the job's processes have numbered.
  use_of_sample find(const thread_snapshot& taken, const unwound_stack& stack,
                     const address_space& code, std::uint64_t& places);

private:
  /// An address can tell of the data that it was worked out from, so the log has only numbers.
  std::uint64_t place_of(std::uint64_t start, std::uint64_t& places);
  [[nodiscard]] bool is_on_a_stack(std::uint64_t address, const address_space& code) const;
  void name(std::uint64_t address, const stopped_thread& thread, const unwound_stack& stack,
            const address_space& code, use_of_sample& into) const;

  line_watch lines_;
  std::unordered_map<std::uint64_t, std::uint64_t> places_;
  /// The sizes of the stacks that samples have shown, by their ends.
  std::map<std::uint64_t, std::uint64_t> stacks_;
};

/// For an instruction that is in no file, while its process may still be there.
void copy_compiled_code(pid_t process, thread_snapshot& taken);

} // namespace tscope::recorder
