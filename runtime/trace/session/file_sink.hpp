#pragma once

#include "trace/output/log_file.hpp"
#include "trace/output/log_sink.hpp"
#include "trace/output/process_facts.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

/// The session's log file. It tells the engines how the writing goes.
class file_sink final : public log_sink {
public:
  constexpr explicit file_sink(log_file& file) noexcept : file_(&file) {}

  bool append(piece_list& bytes, std::optional<std::size_t> provisional_size) override {
    watcher waiting;
    const bool is_written = file_->append(bytes, provisional_size, waiting);
    if (!is_written) tracer.flusher.has_failed = true;
    return is_written;
  }

  [[nodiscard]] bool can_replace_end() const override { return file_->is_regular(); }

private:
  struct watcher final : write_watcher {
    stall_timeout timeout;

    void note_progress() override { ++tracer.progress; }

    /// While the program runs the reader may take its time: the engines bound their own waits.
    bool gives_up() override {
      const bool holds_up_the_end =
          tracer.phase == phase::closing || (!tracer.has_live_engine() && main_thread_has_ended());
      return holds_up_the_end && timeout.is_over();
    }
  };

  log_file* file_;
};

} // namespace tscope::trace
