#include "adapters/pthread/pipes.hpp"

#include "adapters/common/process.hpp"
#include "adapters/pthread/waits.hpp"

#include <cstdio>

#include <sys/epoll.h>
#include <unistd.h>

namespace tscope::adapters {

constinit std::array<std::atomic<std::uint16_t>, 1U << 16U> end_by_descriptor{};
constinit std::array<pipe_end, 8192> pipe_ends{};

namespace {

constinit std::atomic<std::uint32_t> pairs_tried{0};

/// A child of `vfork` closes and copies descriptors of its own, in its parent's memory.
bool has_own_descriptors() {
  return is_tracing() && is_traced_process(getpid());
}

std::atomic<std::uint16_t>* entry_of(int descriptor) {
  const auto index = static_cast<unsigned>(descriptor);
  return index < end_by_descriptor.size() ? &end_by_descriptor[index] : nullptr;
}

bool is_pipe(int descriptor) {
  const auto* entry = entry_of(descriptor);
  return entry != nullptr && entry->load(std::memory_order_relaxed) != 0;
}

void assign(int descriptor, std::uint16_t number) {
  auto* const entry = entry_of(descriptor);
  if (entry == nullptr) return;
  if (number != 0) ++pipe_ends[number].descriptors;
  const std::uint16_t before = entry->exchange(number);
  if (before == 0 || --pipe_ends[before].descriptors != 0) return;
  for (const transfer way : {transfer::in, transfer::out}) pipe_ends[before].announce(way);
}

/// The first of two ends that are free, or 0.
std::uint16_t take_pair() {
  constexpr std::uint32_t pairs = std::tuple_size_v<decltype(pipe_ends)> / 2 - 1;
  for (int attempt = 0; attempt < 64; ++attempt) {
    const auto first = static_cast<std::uint16_t>(2 + 2 * (pairs_tried++ % pairs));
    if (pipe_ends[first].descriptors != 0 || pipe_ends[first + 1].descriptors != 0) continue;
    for (pipe_end* each : {&pipe_ends[first], &pipe_ends[first + 1]})
      for (pipe_side& side : each->sides) side.poller = side.epoll_set = nullptr;
    return first;
  }
  return 0;
}

int note_pair(int result, const int* descriptors) {
  const std::uint16_t first = result == 0 && is_tracing() ? take_pair() : 0;
  if (first == 0) return result;
  const auto second = static_cast<std::uint16_t>(first + 1);
  pipe_ends[first].other_end = second;
  pipe_ends[second].other_end = first;
  assign(descriptors[0], first);
  assign(descriptors[1], second);
  return result;
}

void note_closing(int descriptor) {
  if (is_pipe(descriptor) && has_own_descriptors()) assign(descriptor, 0);
}

} // namespace

void pipe_end::announce(transfer way) const {
  const pipe_side& waiting = other().side(way == transfer::in ? transfer::out : transfer::in);
  wake(&waiting, 1);
  for (const auto* watcher : {&waiting.poller, &waiting.epoll_set})
    if (const void* object = watcher->load(std::memory_order_relaxed)) wake(object, 1);
}

int note_client(int descriptor) {
  if (is_tracing()) assign(descriptor, end_of_clients);
  return descriptor;
}

bool has_made_pipes() {
  return pairs_tried.load(std::memory_order_relaxed) != 0;
}

void note_copy(int from, int to) {
  if (to < 0 || to == from || (!is_pipe(from) && !is_pipe(to)) || !has_own_descriptors()) return;
  assign(to, is_pipe(from) ? entry_of(from)->load() : std::uint16_t{0});
}

} // namespace tscope::adapters

using namespace tscope::adapters;

INTERPOSE(int, pipe, (int* ends)) {
  return note_pair(next_pipe.get()(ends), ends);
}

INTERPOSE(int, pipe2, (int* ends, int flags)) {
  return note_pair(next_pipe2.get()(ends, flags), ends);
}

INTERPOSE(int, socketpair, (int domain, int type, int protocol, int* ends)) {
  return note_pair(next_socketpair.get()(domain, type, protocol, ends), ends);
}

INTERPOSE(int, eventfd, (unsigned count, int flags)) {
  const int descriptor = next_eventfd.get()(count, flags);
  if (const std::uint16_t end = descriptor >= 0 && is_tracing() ? take_pair() : 0; end != 0) {
    pipe_ends[end].other_end = end;
    assign(descriptor, end);
  }
  return descriptor;
}

INTERPOSE(int, close, (int descriptor)) {
  note_closing(descriptor);
  return next_close.get()(descriptor);
}

INTERPOSE(int, fclose, (FILE * stream)) {
  if (stream != nullptr) note_closing(stream->_fileno);
  return next_fclose.get()(stream);
}

INTERPOSE(int, dup, (int from)) {
  const int copy = next_dup.get()(from);
  note_copy(from, copy);
  return copy;
}

INTERPOSE(int, dup2, (int from, int to)) {
  const int copy = next_dup2.get()(from, to);
  note_copy(from, copy);
  return copy;
}

INTERPOSE(int, dup3, (int from, int to, int flags)) {
  const int copy = next_dup3.get()(from, to, flags);
  note_copy(from, copy);
  return copy;
}

INTERPOSE(int, epoll_ctl, (int set, int operation, int descriptor, epoll_event* wanted)) {
  const int result = next_epoll_ctl.get()(set, operation, descriptor, wanted);
  pipe_end* const end = own_pipe(descriptor);
  if (result != 0 || end == nullptr) return result;
  const std::uint32_t events = operation != EPOLL_CTL_DEL ? wanted->events : 0;
  end->side(transfer::in).epoll_set = (events & EPOLLIN) != 0 ? epoll_object(set) : nullptr;
  // An edge-triggered watcher asks for room all the time, and seldom waits for it.
  end->side(transfer::out).epoll_set =
      (events & (EPOLLOUT | EPOLLET)) == EPOLLOUT ? epoll_object(set) : nullptr;
  return result;
}
