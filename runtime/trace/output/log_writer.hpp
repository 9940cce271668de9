// Turns what engines have published into eventlog blocks. It allocates nothing, so that a signal
// handler can close the log.
#pragma once

#include "trace/fold/folders.hpp"
#include "trace/output/counter_log.hpp"
#include "trace/output/log_sink.hpp"
#include "trace/output/run_sums.hpp"

namespace tscope::trace {

class log_writer {
public:
  /// Starts a log. The sources and the sink must last until it ends. Here and below, false means
  /// that the sink has failed.
  bool begin(const log_sources& sources, log_sink& sink);

  /// Writes all that is published, and a provisional end that closes the open runs. Unless
  /// `is_flush`, folding may hold back the last few milliseconds.
  bool write_pass(std::uint64_t now, bool is_flush = false);

  /// A pass cannot write the forks that an engine is still busy with. These two tell when later
  /// passes have written all that were held at the first call.
  void await_held_forks();
  [[nodiscard]] bool awaits_held_forks() const;

  /// From `now` on, engines' events are only summed.
  void begin_sums(std::uint64_t now, std::uint64_t limit);
  /// For the next pass.
  void add_sums(std::uint64_t now, bool with_waits);

  /// Writes the rest and the real end. No engine may publish anything that another has yet to see.
  bool write_last_pass(std::string_view reason, bool is_paused, std::uint64_t now);

  [[nodiscard]] std::uint64_t events_lost() const { return lost_total_; }

  /// In a forked child: lets go of the parent's chunks.
  void disown();

private:
  /// What the file says of one channel.
  struct cursor {
    mark state;
    summed_engine summed;
    /// The turn that is being read, and how much of its chunk is written.
    std::uint64_t turn = 0;
    std::uint32_t written = 0;
    /// Where this pass ends: before that turn, and at that mark of the last chunk.
    std::uint64_t end_turn = 0;
    mark end_mark;
    /// The position of held forks that a flush is to write, or 0.
    std::uint64_t awaited = 0;
    std::uint64_t lost_written = 0;
    std::uint64_t sealed_at = 0; ///< the end of the last chunk that was drained

    [[nodiscard]] bool is_active() const {
      return state.running_context() != 0 || state.has(mark::in_gc);
    }
  };

  static constexpr std::size_t max_blocks = 256;
  /// Two usual chunks. Engines get theirs back after each batch, and may be waiting. A larger write
  /// also takes larger pages of the cache, which a virtual machine has often given to its host.
  static constexpr std::size_t full_batch_size = std::size_t{400} << 10U;

  enum class pass : std::uint8_t { usual, flush, last };

  bool write_published(std::uint64_t now, pass kind);
  template <class Step> bool gather_from_each(Step step);
  [[nodiscard]] bool is_batch_full() const;
  bool gather(std::uint16_t number, channel& source);
  bool gather_held_forks(std::uint16_t number, channel& source, pass kind);
  void take_events(std::uint16_t number, channel& source, const char* first, mark published);
  bool add_taken(std::uint16_t number);
  bool flush_folder(std::uint16_t number, std::uint64_t now);
  void gather_names();
  void gather_accounts();
  void add_block(std::uint16_t number, std::string_view events, std::uint64_t end_time);
  template <class Encoder>
  void add_own_block(std::uint16_t number, std::uint64_t time, Encoder encode);
  void add_loss(std::uint16_t number, std::uint64_t time, std::uint64_t lost,
                std::uint64_t& written);
  [[nodiscard]] std::uint64_t time_after_all(std::uint16_t number, const channel& source,
                                             std::uint64_t now) const;
  std::uint64_t add_engine_end(std::uint16_t number, const channel& source, std::uint64_t now);
  void add_provisional_stop(std::uint16_t number, channel& source, std::uint64_t now);
  bool write_batch(std::uint64_t now);
  bool send(std::optional<std::size_t> provisional_size);
  void return_chunks();
  [[nodiscard]] channel* channel_of(std::uint16_t number) const {
    return (*sources_.channels)[number];
  }
  [[nodiscard]] shared_state& state() const { return *sources_.state; }

  log_sources sources_;
  log_sink* sink_ = nullptr;
  counter_log counters_;
  run_sums sums_;
  std::array<folder*, max_engines> folder_table_{};
  folders folders_{folder_table_};
  std::array<cursor, max_engines> cursors_{};
  std::uint64_t lost_without_engine_written_ = 0;
  std::uint64_t lost_total_ = 0;

  /// Events of the engine being gathered that have yet to find room in a batch.
  struct {
    std::string_view events;
    std::uint64_t end_time = 0;
    bool is_folded = false;
  } taken_;

  // The batch being gathered: pieces of chunks, and of `scratch_` for what the flusher itself
  // writes.
  piece_list batch_;
  std::array<channel*, max_blocks> drained_{};
  std::size_t drained_count_ = 0;
  bool borrows_chunks_ = false; ///< a folder copies what it keeps
  bool has_unseen_ = false;
  std::size_t block_count_ = 0;
  std::size_t scratch_used_ = 0;
  std::array<char, std::size_t{512} << 10U> scratch_{};
  alignas(held_forks) std::array<char, sizeof(held_forks)> copy_of_forks_{};
  std::array<char, held_forks::max_size> held_events_{};
};

} // namespace tscope::trace
