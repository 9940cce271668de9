// What the engines, the flusher and the session all read. It needs no constructor and has no
// destructor, so events are safe at any time in the life of the process. A recorder maps it too, so
// it holds no pointer.
#pragma once

#include "trace/shared/channel.hpp"

#include <pthread.h>

namespace tscope::trace {

/// In one process. ThreadScope aborts on much more.
inline constexpr std::uint16_t max_engines = 512;

/// The sets of engines that the log declares.
inline constexpr std::uint32_t process_set = 0;
inline constexpr std::uint32_t clock_set = 1;

/// Memory that two processes share is laid out in multiples of this.
inline constexpr std::size_t largest_page = std::size_t{64} << 10U;

enum class phase : std::uint8_t { unstarted, recording, paused, closing, closed };

inline constexpr std::size_t longest_closing_reason = 200;

/// How the others talk to whoever writes the log. All seq_cst.
struct flusher_state {
  /// Whoever sets it may write, until clearing it.
  std::atomic<bool> role{false};
  futex_word flushes_wanted{0};
  futex_word flushes_done{0};
  /// Counts the logs closed, for those who wait for that.
  futex_word closings{0};
  /// The writing thread's id and how many CPUs it has, while it serves.
  std::atomic<pid_t> thread{0};
  std::atomic<unsigned> cpu_count{0};
  std::atomic<bool> is_on_lent_cpu{false};
  /// Set before the phase becomes `closing`.
  fixed_text<longest_closing_reason> closing_reason;
  bool closed_while_paused = false;
  /// A write to the file has failed.
  std::atomic<bool> has_failed{false};
  std::atomic<bool> has_recorder{false};
};

/// For asking whoever writes the log for a pass. All seq_cst.
struct doorbell {
  /// The writer sleeps on it.
  futex_word rings{0};
  std::atomic<bool> asleep{false};
};

/// What all the processes of a job have in common. Where there is a recorder, only that can write
/// to it.
struct alignas(largest_page) job_state {
  /// The log's time zero, by `time`.
  std::atomic<std::uint64_t> origin{0};
  /// The writer adds one whenever the file takes bytes.
  std::atomic<std::uint64_t> progress{1};
  std::uint64_t ticks_in_shortest_wait = 0;
  /// What two readings of the clock add to the time between them.
  std::uint64_t ticks_in_a_reading = 0;

  /// The recorder holds this robust mutex for as long as it lives.
  pthread_mutex_t recorder_life{};
  /// The segment of System V memory that holds its `doorbell`.
  int doorbell_segment = 0;
  /// `paused` until a delay is over, then `recording`, and at last `closed`.
  std::atomic<phase> phase_of_job{phase::unstarted};
  /// How often the recorder has taken in all the processes that were waiting to join.
  std::atomic<std::uint64_t> admissions{0};
  /// The recorder has switch records of every thread.
  std::atomic<bool> has_all_switches{false};
  /// The recorder's. Its `sample_hz` is for our signal.
  settings wanted_for_job;

  clock::timebase time;
};

/// What the threads of one process have in common.
struct process_state {
  settings wanted;
  pid_t process = 0;
  pid_t parent = 0;
  flusher_state flusher;

  /// Atomics here are seq_cst. What describes a log is set before the phase becomes `recording`.
  std::atomic<trace::phase> phase{phase::unstarted};
  /// Tells this log from the process's earlier ones, in chunks and handles. Never 0.
  std::atomic<std::uint32_t> log{0};
  std::atomic<std::uint32_t> pauses{0};
  std::atomic<std::uint64_t> paused_at{0};
  std::atomic<std::uint64_t> resumed_at{0};
  /// What is shorter is folded. It only grows within a log, and is 0 for no folding.
  std::atomic<std::uint64_t> grain{0};
  /// Folding has failed to hold the log to its size limit.
  std::atomic<bool> detail_off{false};

  /// For order between engines where no handle passes: the latest time of each kind of event.
  std::atomic<std::uint64_t> latest_thread_end{0};
  std::atomic<std::uint64_t> latest_gc_begin{0};
  std::atomic<std::uint64_t> latest_gc_summary{0};

  /// The value of `progress` that someone has already waited too long at.
  std::atomic<std::uint64_t> stalled_at{0};

  std::atomic<std::uint64_t> contexts_numbered{0};
  std::atomic<std::uint64_t> lost_without_engine{0};
  std::atomic<std::uint32_t> attached_threads{0};
  /// Counts every time that a thread became an engine.
  std::atomic<std::uint64_t> attachments{0};
  /// Whoever sets one owns that engine number, until clearing it.
  std::array<std::atomic<bool>, max_engines> is_taken{};
  /// Tells a recorder which of `channels` exist.
  std::array<std::atomic<bool>, max_engines> has_channel{};

  /// Whether this log is a flight recorder.
  std::atomic<bool> is_ring{false};
  /// Whether this log has a recorder that takes samples.
  std::atomic<bool> is_sampled{false};
  /// It has listened for connections.
  std::atomic<bool> is_server{false};
  /// The recorder sets it while the kernel names every waker, so that hooks need not tell of
  /// channels.
  std::atomic<bool> has_all_wakers{false};
  [[nodiscard]] bool wants_channels() const {
    return flusher.has_recorder && !has_all_wakers.load(std::memory_order_relaxed);
  }
  /// It has left its recorder for good, since it forbids what the tracer needs.
  std::atomic<bool> has_left{false};
  /// It began during a delay, and is paused until the recorder ends that.
  std::atomic<bool> awaits_job{false};
  /// By this many `admissions`, the recorder has either set it to 0 or failed to take us in.
  std::atomic<std::uint64_t> admitted_by{0};
  /// Keeps its conjunctions, futures and gates apart from those of the job's other processes.
  std::uint64_t id_offset = 0;

  /// The site that names each counter. Slots are taken in order, from 1.
  std::array<std::atomic<std::uint32_t>, counter_slots> counter_sites{};
  counter_array counts_without_engine{};
};

/// Each of its two parts has pages to itself, so that either can be shared.
struct shared_state : process_state, job_state {
  [[nodiscard]] bool is_calibrated() const { return ticks_in_shortest_wait != 0; }
  /// Only the first call of a process does anything, and no engine may log meanwhile.
  void calibrate();

  [[nodiscard]] std::uint64_t now() const {
    const std::uint64_t zero = origin;
    return std::max(time.now(), zero) - zero;
  }

  [[nodiscard]] bool is_open() const {
    const trace::phase current = phase;
    return current == phase::recording || current == phase::paused;
  }

  /// The classes that engines write.
  [[nodiscard]] std::uint32_t classes() const;

  /// Whether a thread that is an engine still lives.
  [[nodiscard]] bool has_live_engine() const;
};

static_assert(sizeof(process_state) <= largest_page);

extern constinit shared_state tracer;

/// The flusher's, or the recorder's. It changes only while no log is open.
extern constinit std::atomic<doorbell*> bell;
extern constinit doorbell own_bell;

/// As in `recorder_address`.
inline constexpr std::uint64_t layout_of_build =
    eventlog::format_version + 256 * (sizeof(process_state) + sizeof(channel));

/// Under a recorder, the context of the thread that is this engine. The recorder creates and ends
/// it.
constexpr std::uint32_t own_context_of(std::uint16_t engine) {
  return engine + 1U;
}

/// By engine. A channel, once there, stays for every thread that gets its number.
using channel_table = std::array<std::atomic<channel*>, max_engines>;
extern constinit channel_table channels;

/// After a change of `phase`, `grain` or `detail_off`: makes every engine see it by its next event.
void announce();

/// Brings the macros' mask up to date, which a recorder's `announce` cannot.
void publish_classes();

inline void raise_to(std::atomic<std::uint64_t>& latest, std::uint64_t time) {
  std::uint64_t seen = latest.load(std::memory_order_relaxed);
  while (seen < time && !latest.compare_exchange_weak(seen, time, std::memory_order_relaxed)) {
  }
}

/// Bounds a wait for the flusher: it is over after five seconds without progress. Once one waiter
/// has sat through a stall, the others give up at once. If a recorder has died, the log is closed.
class stall_timeout {
public:
  /// How long to sleep between two calls of `is_over`.
  static constexpr std::chrono::milliseconds step{50};

  bool is_over();

private:
  std::uint64_t progress_ = 0;
  std::uint64_t looked_at_ = 0;
  std::uint64_t waited_ns_ = 0;
};

} // namespace tscope::trace
