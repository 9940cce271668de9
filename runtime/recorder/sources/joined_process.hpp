// The recorder's side of one process's arena. It trusts nothing that is in there.
#pragma once

#include "recorder/sources/buffer_reader.hpp"
#include "recorder/stacks/namer.hpp"
#include "trace/shared/arena_layout.hpp"

namespace tscope::recorder {

/// The totals of counters, by the log's id of their site.
using counter_totals = std::map<std::uint32_t, std::uint64_t>;

class joined_process {
public:
  /// Null if the descriptor is of no arena, or cannot be mapped.
  static std::unique_ptr<joined_process> map(int arena, pid_t id, std::uint64_t serial);

  joined_process(char* arena, buffer_reader::owner owner)
      : arena_(arena), owner_(std::move(owner)) {}
  joined_process(const joined_process&) = delete;
  joined_process& operator=(const joined_process&) = delete;
  ~joined_process();

  [[nodiscard]] pid_t id() const { return owner_.id; }
  [[nodiscard]] trace::process_state& state() const {
    return *reinterpret_cast<trace::process_state*>(arena_);
  }
  [[nodiscard]] trace::arena_header& header() const {
    return *reinterpret_cast<trace::arena_header*>(arena_ + trace::largest_page);
  }

  /// With those of engines that are new.
  std::vector<buffer_reader>& buffers();
  /// After its buffers have been copied, so that it has every site that their events use.
  void read_sites(namer& names);
  void read_samples(namer& names, bool only_in_kernel, facts& into);
  void read_pauses(facts& into);
  /// Adds what is new to the totals.
  void read_counters(counter_totals& totals);

  /// After a change of its state: makes every engine see that by its next event.
  void announce();
  /// No engine logs after this.
  void stop();
  /// Tells those who wait for that.
  void mark_closed() const;

  /// What it had asked to be flushed, as of the last reading.
  std::uint32_t flushes_read = 0;
  std::uint64_t lost_without_engine = 0;

private:
  char* arena_;
  buffer_reader::owner owner_;
  std::vector<buffer_reader> buffers_;
  std::array<bool, trace::max_engines> has_buffer_{};
  std::size_t definitions_read_ = 0;
  std::vector<std::uint64_t> counted_;
  std::uint32_t pauses_ = 0;
  bool is_paused_ = false;
};

} // namespace tscope::recorder
