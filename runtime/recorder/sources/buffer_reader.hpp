// Reads one engine's buffer, and makes facts of it. The program may have written anything there.
#pragma once

#include "recorder/threads/facts.hpp"
#include "trace/shared/channel.hpp"

namespace tscope::recorder {

/// A copy goes on from the same place, by itself.
class buffer_reader {
public:
  /// What the buffers of a process have in common.
  struct owner {
    pid_t id = 0;
    std::shared_ptr<hooked_process> process;
    trace::settings wanted;
  };

  /// Both must outlive it.
  buffer_reader(const owner& process, trace::channel& source, std::uint16_t number)
      : owner_(&process), source_(&source), number_(number) {}

  /// Takes what is new. It gives the chunks back, unless they are a ring.
  void copy();
  /// Of what it has copied. `streams` counts those of the job.
  void take_facts(facts& into, std::uint64_t& streams);
  /// Once the engine will log no more.
  void finish(facts& into, std::uint64_t time);

  /// When the events start, if earlier ones have been overwritten. Otherwise 0.
  [[nodiscard]] std::uint64_t whole_from() const { return whole_from_; }
  [[nodiscard]] trace::channel& channel() const { return *source_; }

private:
  struct piece {
    std::string events;
    bool has_notices;
    std::uint64_t lost_before;
  };

  bool copy_chunk();
  void take_notices(piece& from, facts& into, std::uint64_t& streams);
  void take_notice(const char* event, std::size_t size, facts& into, std::uint64_t& streams);
  void add_events(std::string events, facts& into) const;
  void add_loss(std::uint64_t lost, std::uint64_t time, facts& into);
  void add_spins(facts& into);
  void end_stream(facts& into, std::uint64_t time);

  const owner* owner_;
  trace::channel* source_;
  std::uint16_t number_;
  std::uint64_t turn_ = 0;
  std::uint32_t copied_ = 0;
  bool is_sealed_ = false;
  /// Since the start, or since the engine overtook the copy.
  bool has_copied_ = false;
  std::uint64_t whole_from_ = 0;
  std::vector<piece> pieces_;
  std::optional<dated_call> call_;
  bool has_told_of_call_ = false;
  /// The first loop that may have more to tell, and until when all has been told.
  std::uint64_t next_spin_ = 0;
  std::uint64_t spins_told_until_ = 0;
  std::optional<std::uint64_t> lost_;
  /// 0 between threads.
  std::uint64_t stream_ = 0;
  pid_t thread_ = 0;
  bool has_thread_ended_ = false;
};

} // namespace tscope::recorder
