#include "adapters/pthread/descriptors.hpp"

#include "adapters/pthread/descriptor_keys.hpp"
#include "support/host_guard.hpp"

#include <cstdio>

#include <unistd.h>

namespace tscope::adapters {

constinit std::array<std::atomic<std::uint8_t>, most_descriptors> descriptor_traits{};
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_at_channel = false;

namespace {

struct stored_keys {
  std::atomic<channel_key> inbound{0};
  std::atomic<channel_key> outbound{0};
};

constinit std::array<stored_keys, most_descriptors> keys_by_descriptor{};

bool is_in_table(int descriptor) {
  return static_cast<unsigned>(descriptor) < most_descriptors;
}

stored_keys& keys_of(int descriptor) {
  return keys_by_descriptor[static_cast<unsigned>(descriptor)];
}

unsigned stored_traits(int descriptor) {
  return is_in_table(descriptor) ? descriptor_traits[static_cast<unsigned>(descriptor)].load() : 0U;
}

void store_traits(int descriptor, unsigned traits) {
  if (stored_traits(descriptor) != traits && is_in_table(descriptor))
    descriptor_traits[static_cast<unsigned>(descriptor)] = static_cast<std::uint8_t>(traits);
}

/// A child of `vfork` has descriptors of its own, in its parent's memory.
bool has_own_descriptors() {
  return is_tracing() && is_traced_process(getpid());
}

unsigned traits_of(int descriptor) {
  unsigned traits = stored_traits(descriptor);
  if ((traits & is_known) != 0 || !is_in_table(descriptor) || !has_context() ||
      !has_own_descriptors())
    return traits;
  const errno_guard keep_errno;
  const deferred_cancellation not_now;
  const std::optional<descriptor_keys> found = find_keys(descriptor);
  if (!found) return traits;
  keys_of(descriptor).inbound = found->inbound;
  keys_of(descriptor).outbound = found->outbound;
  store_traits(descriptor, traits |= is_known | (found->is_channel ? unsigned{is_channel} : 0U));
  return traits;
}

void signal_closing(int descriptor) {
  if ((stored_traits(descriptor) & (is_channel | is_locked)) == 0) return;
  const stored_keys& keys = keys_of(descriptor);
  for (const channel_key key : {keys.outbound.load(), counterpart_of(keys.inbound)})
    if (key > counterpart_of(own_signals)) signal_channel(key, signal_kind::close);
}

void note_closing(int descriptor) {
  const unsigned traits = stored_traits(descriptor);
  // To forget a plain file is safe in any process.
  if (traits > is_known && !has_own_descriptors()) return;
  signal_closing(descriptor);
  store_traits(descriptor, 0);
}

/// An end that is closed unused must still be known by then.
int note_pair(int result, const int* ends) {
  if (result == 0)
    for (const int each : {ends[0], ends[1]}) traits_of(note_opening(each, is_own_pipe));
  return result;
}

} // namespace

channel_key key_awaited(int descriptor, transfer way) {
  if ((traits_of(descriptor) & is_channel) == 0) return 0;
  const channel_key outbound = keys_of(descriptor).outbound;
  if (way == transfer::in) return keys_of(descriptor).inbound;
  return outbound != 0 ? counterpart_of(outbound) : 0;
}

unsigned begin_transfer(int descriptor, transfer way) {
  channel_key awaited = key_awaited(descriptor, way);
  if (awaited == own_signals) awaited = 0;
  if (std::exchange(is_at_channel, awaited != 0) || awaited != 0)
    signal_channel(awaited != 0 ? counterpart_of(awaited) : 0,
                   way == transfer::in ? signal_kind::read : signal_kind::write);
  return stored_traits(descriptor);
}

/// Taking it is a signal too. That tells who holds it, should the holder just end.
channel_key note_use_of_lock(int descriptor) {
  const unsigned traits = traits_of(descriptor);
  if ((traits & is_known) == 0) return 0;
  store_traits(descriptor, traits | is_locked);
  signal_channel(keys_of(descriptor).outbound, signal_kind::lock);
  return keys_of(descriptor).outbound;
}

int note_opening(int descriptor, unsigned traits) {
  if (stored_traits(descriptor) != traits && has_own_descriptors())
    store_traits(descriptor, traits);
  return descriptor;
}

void signal_closing_of_all() {
  // Every process pays for the look, and few have more.
  constexpr int usual_limit = 1024;
  for (int each = 0; each < usual_limit; ++each) signal_closing(each);
}

void note_copy(int from, int to) {
  if (to < 0 || to == from) return;
  note_closing(to);
  note_opening(to, stored_traits(from) & (is_own_pipe | is_client));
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
  return note_opening(next_eventfd.get()(count, flags), is_own_pipe);
}

INTERPOSE(int, close, (int descriptor)) {
  note_closing(descriptor);
  return next_close.get()(descriptor);
}

INTERPOSE(int, fclose, (FILE * stream)) {
  if (stream != nullptr) note_closing(stream->_fileno);
  return next_fclose.get()(stream);
}

INTERPOSE(int, pclose, (FILE * stream)) {
  if (stream != nullptr) note_closing(stream->_fileno);
  return waiting(TSCOPE_STOP_JOIN, CALLER, next_pclose, stream);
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
