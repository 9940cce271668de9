// Why a thread sleeps, by the kernel's function that /proc gives as its `wchan`.
#pragma once

#include "kernel/words.hpp"
#include "recorder/threads/facts.hpp"
#include "support/small_file.hpp"

namespace tscope::recorder {

/// By parts of names, since kernels rename and inline these functions.
inline wait_kind wait_kind_in(std::string_view function) {
  using enum wait_kind;
  static constexpr auto kinds = std::to_array<std::pair<std::string_view, wait_kind>>({
      {"pipe_write", pipe_write},
      {"pipe_wait_writable", pipe_write},
      {"pipe_", pipe_read},
      {"do_wait", child},
      {"kernel_wait", child},
      {"kernel_clone", child},
      {"vfork", child},
      {"sigsuspend", child},
      {"futex", futex},
      {"poll", poll},
      {"select", poll},
      {"nanosleep", sleep},
      {"sigtimedwait", sleep},
      {"pause", sleep},
      {"sk_wait_data", input},
      {"unix_stream_read", input},
      {"unix_stream_data_wait", input},
      {"wait_for_more_packets", input},
      {"accept", input},
      {"sock_alloc_send", output},
      {"sk_stream_wait_memory", output},
      {"writeback", disk},
      {"jbd2", disk},
      {"submit_bio_wait", disk},
      {"balance_dirty_pages", disk},
      {"folio_wait_bit", input},
      {"wait_on_page_bit", input},
      {"wait_on_buffer", input},
  });
  for (const auto& [part, kind] : kinds)
    if (function.find(part) != std::string_view::npos) return kind;
  // It has woken meanwhile, or the kernel has no names.
  return function.size() > 1 ? other : unknown;
}

/// By the start of its `syscall`, which only those may read who may trace it.
inline wait_kind wait_kind_in_call(std::string_view line) {
  if (line.empty() || line.front() < '0' || line.front() > '9') return wait_kind::other;
  switch (kernel::number_in(line)) {
  case SYS_write:
  case SYS_writev:
  case SYS_sendto:
  case SYS_sendmsg:
  case SYS_sendmmsg:
  case SYS_sendfile: return wait_kind::output;
  default: return wait_kind::input;
  }
}

/// By the thread's folder in /proc.
inline wait_kind wait_in(const fixed_text<64>& thread) {
  std::array<char, 64> text{};
  const wait_kind kind =
      wait_kind_in(input_file((fixed_text<64>(thread) << "/wchan").c_str()).read(text));
  // The kernel has one function for both directions of a socket or a terminal.
  if (std::string_view(text.data()) != "wait_woken") return kind;
  return wait_kind_in_call(input_file((fixed_text<64>(thread) << "/syscall").c_str()).read(text));
}

} // namespace tscope::recorder
