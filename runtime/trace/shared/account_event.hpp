#pragma once

#include "format/encoder.hpp"
#include "kernel/accounts.hpp"
#include "text/utf8.hpp"

namespace tscope::trace {

inline constexpr std::size_t thread_name_limit = 15;
inline constexpr std::size_t account_event_size =
    eventlog::size_of<"thread_account"> + thread_name_limit;

inline char* encode_account(char* at, std::uint64_t time, pid_t process, pid_t thread,
                            const kernel::thread_account& account, bool has_ended,
                            const eventlog::mended_text& name) {
  using enum eventlog::account_state;
  const eventlog::account_state of_live = account.is_exact ? exact : behind;
  return eventlog::encode<"thread_account">(
      at, time, process, thread, account.cpu, account.in_kernel, account.runnable,
      account.page_faults, account.blocks, account.preemptions, has_ended ? ended : of_live, name);
}

inline char* encode_account(char* at, std::uint64_t time, pid_t process, pid_t thread,
                            const kernel::thread_account& account, bool has_ended) {
  return encode_account(at, time, process, thread, account, has_ended,
                        {account.name.view(), thread_name_limit});
}

} // namespace tscope::trace
