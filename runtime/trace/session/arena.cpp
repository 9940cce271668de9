#include "trace/session/arena.hpp"

#include "format/hash.hpp"
#include "support/host_guard.hpp"

#include <fcntl.h>
#include <sys/shm.h>

#include <cstring>

namespace tscope::trace {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;

/// The file up to its channels, or null. Set before any engine of the log exists.
constinit char* arena_start = nullptr;
/// A fork keeps it mapped.
constinit bool has_state_of_job = false;
constinit bool has_joined_before = false;
constinit std::span<char* const> own_arguments;

/// The C library gives a constructor the program's arguments.
[[gnu::constructor(101)]] void note_arguments(int count, char** arguments) {
  own_arguments = {arguments, static_cast<std::size_t>(count)};
}

/// The kernel puts the words one after another.
std::string_view own_command() {
  constexpr std::size_t longest = std::size_t{32} << 10U;
  std::size_t size = 0;
  for (const char* word : own_arguments) {
    if (word != own_arguments[0] + size) break;
    size += std::strlen(word) + 1;
  }
  return {size != 0 ? own_arguments[0] : "", std::min(size, longest)};
}

void* place_of_process_state() {
  return static_cast<process_state*>(&tracer);
}

void* place_of_job_state() {
  return static_cast<job_state*>(&tracer);
}

/// In place, which needs no new address space.
bool make_blank(void* place, std::size_t size) {
  if (direct::mmap(place, size, read_write, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
                   -1, 0) == MAP_FAILED)
    return false;
  tag_as_ours(place, size);
  return true;
}

/// Null on failure.
void* attach_segment(int id, void* place, int flags) {
  void* const pages = shmat(id, place, flags);
  return pages != MAP_FAILED ? pages : nullptr;
}

/// In another namespace, the same number may be of any segment.
bool map_job_state(const recorder_address& recorder) {
  if (has_state_of_job) return true;
  const auto segment = static_cast<int>(recorder.job_state);
  shmid_ds facts{};
  if (shmctl(segment, IPC_STAT, &facts) != 0) return false;
  errno = ESRCH;
  if (facts.shm_segsz != sizeof(job_state) ||
      std::cmp_not_equal(facts.shm_cpid, recorder.process) ||
      attach_segment(segment, place_of_job_state(), SHM_RDONLY | SHM_REMAP) == nullptr)
    return false;
  has_state_of_job = true;
  void* const of_recorder = attach_segment(tracer.doorbell_segment, nullptr, 0);
  if (of_recorder != nullptr) bell = static_cast<doorbell*>(of_recorder);
  return of_recorder != nullptr;
}

void follow_job_settings() {
  const settings& of_job = tracer.wanted_for_job;
  tracer.wanted.sample_hz = of_job.sample_hz;
  tracer.is_sampled = of_job.sample_hz != 0;
  tracer.is_ring = tracer.wanted.overwrite_when_full = of_job.overwrite_when_full;
  if (!tracer.is_ring) return;
  tracer.wanted.chunk_count = of_job.chunk_count;
  tracer.wanted.chunk_size = of_job.chunk_size;
  tracer.grain = 0;
}

/// After a fork the thread that forked is an engine already, with a blank channel.
bool share_kept_channel() {
  channel* kept = channels[0];
  if (kept == nullptr) return true;
  const pid_t thread = kept->thread;
  if (!share_channel(0, kept)) return false;
  kept->thread = thread;
  return true;
}

bool fill_arena(int descriptor) {
  const write_signal_guard no_signal_for_the_size_limit;
  // Sealed, since the recorder would crash if the file were cut short.
  if (ftruncate(descriptor, static_cast<off_t>(offset_of_channel(max_engines, tracer.wanted))) !=
          0 ||
      syscall(SYS_fcntl, descriptor, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
    return false;
  void* const start =
      direct::mmap(nullptr, channels_offset, read_write, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
  if (start == MAP_FAILED) return false;
  arena_start = static_cast<char*>(start);
  direct::madvise(start, channels_offset, MADV_DONTDUMP);
  // Most processes have no counters, whose pages then stay untouched.
  const std::size_t size =
      tracer.counter_sites[1] != 0 ? sizeof(process_state) : offsetof(process_state, counter_sites);
  return syscall(SYS_pwrite64, descriptor, place_of_process_state(), size, 0L) > 0 &&
         share_kept_channel() &&
         direct::mmap(place_of_process_state(), largest_page, read_write, MAP_SHARED | MAP_FIXED,
                      descriptor, 0) != MAP_FAILED;
}

bool hand_over_arena(int connection, const recorder_address& recorder) {
  errno = ESHUTDOWN;
  if (!map_job_state(recorder) || tracer.phase_of_job == phase::closed) return false;
  follow_job_settings();
  tracer.id_offset =
      tscope::hash_of(tracer.time.ticks() + static_cast<std::uint64_t>(getpid())) >> 18U;
  raise_to(tracer.contexts_numbered, own_context_of(max_engines));
  const int arena = memfd_create("tscope", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (arena < 0) return false;
  const message_head head{.secret = recorder.secret,
                          .is = message_head::kind::arena,
                          .parent = tracer.parent,
                          .is_fork = std::exchange(has_joined_before, true),
                          .time = tracer.now(),
                          .cpu_time = system_nanoseconds(CLOCK_THREAD_CPUTIME_ID)};
  std::uint64_t undecided = tracer.admitted_by = ~std::uint64_t{0};
  const bool is_sent =
      fill_arena(arena) && send_message(connection, head, head.is_fork ? "" : own_command(), arena);
  tracer.admitted_by.compare_exchange_strong(undecided, is_sent ? tracer.admissions + 2 : 0);
  const errno_guard keep_errno;
  syscall(SYS_close, arena);
  return is_sent;
}

/// In another pid namespace, our ids would mean nothing to it.
bool is_in_namespace_of(const recorder_address& recorder, int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  errno = ESRCH;
  return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         std::cmp_equal(peer.pid, recorder.process);
}

} // namespace

int join_recorder(const recorder_address& recorder) {
  if (recorder.layout != layout_of_build) return EPROTO;
  const int connection = connect_to(recorder);
  if (connection < 0) return ESHUTDOWN;
  const bool has_joined =
      is_in_namespace_of(recorder, connection) && hand_over_arena(connection, recorder);
  const int error = errno;
  syscall(SYS_close, connection);
  if (!has_joined) {
    tracer.is_ring = tracer.is_sampled = false;
    forget_arena();
    return error;
  }
  names.share_with(header_of_arena().definitions);
  return 0;
}

bool make_job_state_private() {
  if (!has_state_of_job) return true;
  char* const copy = map_pages(sizeof(job_state));
  if (copy == nullptr) return false;
  std::memcpy(copy, place_of_job_state(), sizeof(job_state));
  bell = &own_bell;
  has_state_of_job =
      direct::mremap(copy, sizeof(job_state), sizeof(job_state), MREMAP_MAYMOVE | MREMAP_FIXED,
                     place_of_job_state()) == MAP_FAILED;
  return !has_state_of_job;
}

arena_header& header_of_arena() {
  return *reinterpret_cast<arena_header*>(arena_start + largest_page);
}

bool is_state_shared() {
  return arena_start != nullptr;
}

bool share_channel(std::uint16_t number, void* place) {
  return arena_start == nullptr ||
         map_channel(arena_start, number, tracer.wanted, place) != nullptr;
}

void unshare_state() {
  // The arena still shows the parent's.
  if (arena_start != nullptr && make_blank(place_of_process_state(), largest_page))
    std::memcpy(place_of_process_state(), arena_start, sizeof(process_state));
  // Outside ts-record, a child has a recorder of its own.
  if (!is_recorded()) make_job_state_private();
}

void unshare_channel(void* place) {
  if (arena_start != nullptr) make_blank(place, channel_size(tracer.wanted));
}

void forget_arena() {
  if (arena_start != nullptr) direct::munmap(std::exchange(arena_start, nullptr), channels_offset);
}

} // namespace tscope::trace
