// The functions behind support/adapter_calls.hpp, which describes them.
#pragma once

#include "support/adapter_calls.hpp"

#pragma GCC visibility push(hidden)
namespace tscope::trace {

extern constinit sleeper_table sleepers;

bool begin_sleep(const void* object, const tscope_context* blocked);
void end_sleep(tscope_context* blocked, wait_result result);
void wake(const void* object, unsigned count);

bool want_lock(contended_lock& lock);
bool end_hold(contended_lock& lock, const ended_hold& hold);

void begin_work_share(std::uint8_t kind, std::uint64_t iterations, std::uint64_t chunk_size);
void begin_chunk(std::uint64_t iterations);

tscope_context block_in_mpi(std::uint8_t call, tscope_site site, std::uint64_t meeting);
void note_rank(std::uint32_t rank);

} // namespace tscope::trace
#pragma GCC visibility pop
