// Turns what engines have published into eventlog blocks. It allocates nothing, so that a signal
// handler can close the log.
#pragma once

#include "board.hpp"
#include "counter_log.hpp"
#include "log_file.hpp"
#include "names.hpp"

namespace tscope::trace {

class log_writer {
public:
  /// Takes over the file, and writes the start of the log.
  bool begin(const log_file& claimed, definition_source& definitions);

  /// Writes all that is published, and a provisional end that closes the open runs. False if the
  /// file failed.
  bool write_pass();

  /// Writes the rest and the real end. No engine may publish anything that another has yet to see.
  void write_last_pass(std::string_view reason, bool is_paused, std::uint64_t now);

  void close() { file_.close(); }

  /// In a forked child: lets go of the parent's file and chunks.
  void disown();

private:
  /// What the file says of one channel.
  struct cursor {
    mark state;
    std::uint64_t lost_written = 0;
  };

  struct drained_chunk {
    channel* owner = nullptr;
    std::uint8_t index = 0;
  };

  static constexpr std::size_t max_blocks = 256;

  bool write_published(std::uint64_t now);
  bool gather(std::uint16_t number, channel& source);
  void gather_names();
  void add_block(std::uint16_t number, std::string_view events, std::uint64_t end_time);
  template <class Encoder>
  void add_own_block(std::uint16_t number, std::uint64_t time, Encoder encode);
  void add_loss(std::uint16_t number, std::uint64_t time, std::uint64_t lost,
                std::uint64_t& written);
  template <class Encoder> void add_block_per_engine(std::uint64_t now, Encoder encode);
  bool write_batch(std::uint64_t now);
  bool send(std::size_t provisional_size);
  void return_chunks();
  void limit_detail(std::uint64_t now);

  log_file file_;
  counter_log counters_;
  std::array<cursor, max_engines> cursors_{};
  definition_source* definitions_ = nullptr;
  std::uint64_t lost_without_engine_written_ = 0;
  std::uint64_t lost_total_ = 0;

  // The batch being gathered: pieces of chunks, and of `scratch_` for what the flusher itself
  // writes.
  piece_list batch_;
  std::array<drained_chunk, max_blocks> drained_{};
  std::size_t drained_count_ = 0;
  std::size_t block_count_ = 0;
  std::size_t scratch_used_ = 0;
  std::array<char, std::size_t{512} << 10U> scratch_{};
};

} // namespace tscope::trace
