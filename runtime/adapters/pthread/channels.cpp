#include "adapters/pthread/channels.hpp"

#include "kernel/words.hpp"
#include "support/host_guard.hpp"
#include "support/line_reader.hpp"
#include "support/pages.hpp"

#include <charconv>

namespace tscope::adapters {
namespace {

constexpr std::uintptr_t least_page = 4096;

/// The two words are written apart, so the second says whether they belong together.
struct known_page {
  std::atomic<std::uint64_t> key{0};
  std::atomic<std::uint64_t> page_and_key{0};
};

constinit std::array<known_page, 512> known_pages{};

known_page& entry_for(std::uintptr_t page) {
  return known_pages[hash_of(page) >> 55U];
}

std::uint64_t hexadecimal(std::string_view digits) {
  std::uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, 16);
  return number;
}

/// By its file and its place in that, or 0 if it is private.
std::uint64_t identity_in(line_reader& maps, std::uintptr_t page) {
  while (auto line = maps.next()) {
    const std::uint64_t start = hexadecimal(kernel::take_word(*line, '-'));
    if (hexadecimal(kernel::take_word(*line)) <= page) continue;
    if (start > page || !kernel::take_word(*line).ends_with('s')) return 0;
    const std::uint64_t offset = hexadecimal(kernel::take_word(*line)) + (page - start);
    const std::uint64_t major = hexadecimal(kernel::take_word(*line, ':'));
    const std::uint64_t device = mixed(major, hexadecimal(kernel::take_word(*line)));
    return mixed(mixed(device, kernel::number_in(*line)), offset);
  }
  return 0;
}

/// Reading the maps is slow. After the first few pages, it gets a hundredth of the time.
[[gnu::noinline]] std::uint64_t look_up(std::uintptr_t page) {
  constexpr unsigned free_readings = 64;
  static constinit std::atomic<unsigned> readings{0};
  static constinit std::atomic<std::uint64_t> allowed_at{0};
  const std::uint64_t began = for_adapters::ticks();
  if (readings >= free_readings && began < allowed_at) return 0;
  const errno_guard keep_errno;
  // It is too large for the stack of some threads.
  char* const room = map_pages(sizeof(line_reader));
  if (room == nullptr) return 0;
  auto* const maps = new (room) line_reader("/proc/thread-self/maps");
  const std::uint64_t key = identity_in(*maps, page);
  maps->~line_reader();
  direct::munmap(room, sizeof(line_reader));
  entry_for(page).key = key;
  entry_for(page).page_and_key = page ^ key;
  ++readings;
  allowed_at = began + 100 * (for_adapters::ticks() - began);
  return key;
}

} // namespace

/// What a library does inside a wait that is shown, as MPI does, is its own business.
void signal_channel(channel_key key, signal_kind kind, std::uint64_t began) {
  if (!has_context() || current_wait.is_open) return;
  const deferred_cancellation not_now;
  for_adapters::note_signal(key, kind, began);
}

void channel_wait::note_waker(channel_key key) const {
  if (key == 0 || current_wait.is_open) return;
  const deferred_cancellation not_now;
  for_adapters::note_wait_on(key, began_);
}

channel_key key_of_memory(const volatile void* object) {
  if (!has_context()) return 0;
  const auto address = reinterpret_cast<std::uintptr_t>(object);
  const std::uintptr_t page = address / least_page * least_page;
  std::uint64_t key = entry_for(page).key;
  if (entry_for(page).page_and_key != (page ^ key)) {
    const deferred_cancellation not_now;
    key = look_up(page);
  }
  return key != 0 ? key_of_channel(channel_family::memory, key, address - page) : 0;
}

void forget_memory(const volatile void* object) {
  entry_for(reinterpret_cast<std::uintptr_t>(object) / least_page * least_page).page_and_key = 0;
}

} // namespace tscope::adapters
