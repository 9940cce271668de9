// Every number by which the analysis judges a run, and why it is what it is. Times are nanoseconds.
// Caps on memory stand beside the tables that they bound.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tscope::eventlog::threshold {

// Threads.

/// A helper has less than this share both of its own life and of its program's CPU time. Timers and
/// idle services stay far below it, and any worker is far above.
inline constexpr double cpu_of_a_helper = 0.05;
/// A helper for which workers wait this share of its life sets their pace, as a slow reader does.
inline constexpr double awaited_of_a_pacer = 0.1;
/// A poll works for less than this between two sleeps, and for less than this share of the sleep.
inline constexpr double work_of_a_poll = 100'000;
inline constexpr double share_of_a_poll = 0.05;
/// A thread that is woken runs sooner than this. So after as long a stall, no thread has woken it.
inline constexpr std::uint64_t longer_than_a_wake_up = 500'000;
/// Beyond this, a hand-over has most likely waited for a CPU.
inline constexpr std::uint64_t longest_hand_over = 100'000;
/// After so much work, no edge of the wait before it is still to come.
inline constexpr std::uint64_t longer_than_a_hook = 100'000;
/// Threads are alike if this much of the lesser one's samples are in the same functions. Few
/// samples of many functions overlap little.
inline constexpr double samples_of_like_threads = 0.3;
/// Threads share a stage if each has this much of the busiest one's load.
inline constexpr double load_of_like_threads = 0.7;
/// A thread with less of the busiest one's work does not count towards the size of their pool.
inline constexpr double load_in_a_pool = 0.25;
/// Many runtimes start this many threads more than there are CPUs, as ninja does.
inline constexpr unsigned spare_threads_of_a_pool = 2;
/// Like threads with less of the work do not decide how the program scales.
inline constexpr double work_of_a_pool = 1.0 / 3;
/// The kernel lets a thread that wants its CPU keep it for at least about this long.
inline constexpr double less_than_a_slice = 700'000;
/// And for at most about this long, if another wants it too.
inline constexpr double a_whole_slice = 4'000'000;
/// One that has work may lose its CPU this many times at once, to those that it wakes.
inline constexpr unsigned brief_turns_of_a_start = 2;
/// Threads are more than their CPUs if they want this share more than they get.
inline constexpr double demand_of_a_crowd = 0.25;

/// A member of a team with less of the busiest one's work had none, and one that works alone for
/// this share of its time is in serial code.
inline constexpr double work_of_an_idle_member = 0.05;
/// The same for telling a loop's iterations by its busy members, where cheap ones must still count.
inline constexpr double work_without_an_iteration = 0.02;
/// Chunks are fine enough to share evenly if each thread gets this many.
inline constexpr double chunks_for_each_thread = 20;
/// Work that follows input within this time, and within this many times the wait, only answers it.
inline constexpr std::uint64_t longest_reply = 50'000'000;
inline constexpr std::uint64_t reply_to_wait = 4;
/// A gap between two runs that is shorter is the runtime's own switch, or its search for a task.
inline constexpr std::uint64_t longest_switch = 3000;
inline constexpr std::uint64_t longest_search = 5000;

// What is worth saying.

/// A part with this much of a whole speaks for it.
inline constexpr double most = 0.5;
/// A part with this much is named beside the main cause.
inline constexpr double a_good_part = 0.2;
/// Less of the run is not worth a reader's time.
inline constexpr double worth_a_finding = 0.1;
/// Less of a whole is not named as a part of it.
inline constexpr double worth_naming = 0.05;
/// Less of a whole is within the error of measuring it.
inline constexpr double negligible = 0.01;
/// Work that fills this much of the CPUs' time leaves nothing to find.
inline constexpr double busy_enough = 0.85;
/// The tracer takes about 2 ms to start and stop.
inline constexpr std::uint64_t shortest_run_to_judge = 10'000'000;
/// The kernel counts idle time in hundredths of a second, and its own time in ticks.
inline constexpr std::uint64_t more_than_rounding = 100'000'000;
inline constexpr std::uint64_t enough_ticks = 40'000'000;
inline constexpr double long_enough_for_idle_time = 200e6;
/// Starting any program takes this long, and crowds its CPUs as much.
inline constexpr std::uint64_t more_than_start_up = 20'000'000;
/// Page faults explain that much of the waits that no hook does.
inline constexpr std::uint64_t more_than_page_faults = 1'000'000;

// Findings.

/// With this many pieces for each core, a scheduler can even out the load.
inline constexpr double enough_slack = 4;
/// Fewer are phases, and no pipeline.
inline constexpr std::uint64_t least_hand_overs = 8;
/// A piece that is this much longer than the mean wastes a quarter of the cores' time.
inline constexpr double uneven = 4.0 / 3;
/// Threads whose work is under this many times the span only take turns.
inline constexpr double most_overlap_of_turns = 1.25;
/// So do like threads that mostly wake each other, if no more than this share of them overlap.
inline constexpr double overlap_of_a_queue = 0.25;
/// A thread with more of the work is a slow stage or serial code, and takes no turns.
inline constexpr double most_work_of_a_turn_taker = 0.75;
/// A chain through one site is its cause if it makes up this much of the span.
inline constexpr double span_of_a_chain = 1.0 / 3;
/// Programs that are healthy have less of their work in the kernel.
inline constexpr double work_in_the_kernel = 0.2;
/// A task below this is little more than its cost. A region costs this many times as much.
inline constexpr double small_task = 1000;
inline constexpr double cost_of_a_region = 5;
/// A process that lives longer is a worker, which -j would not start any sooner.
inline constexpr double life_of_a_short_command = 0.25;
/// Fewer sparks say nothing of a strategy.
inline constexpr std::uint64_t fewest_sparks = 8;

/// With this many events, half of them for what takes under the grain, folding is worth a note.
inline constexpr std::uint64_t events_worth_folding = 1'000'000;
inline constexpr std::uint64_t grain_to_suggest = 100'000;

// Samples that are no useful work.

/// Threads that all seem to spin at once only do so by the chance of sampling, until one of them
/// owes this many samples.
inline constexpr std::uint64_t samples_of_chance = 8;
/// Contention has been seen to make work up to twenty times slower.
inline constexpr double least_work_without_contention = 0.05;
/// Fewer samples are no evidence.
inline constexpr std::uint64_t fewest_samples = 5;
/// Loops that stream through more regions than this, and than so many for each thread, miss the
/// caches.
inline constexpr std::size_t regions_in_caches = 32;
inline constexpr std::size_t regions_of_a_thread = 4;

// Typical costs, as measured on the machines of docs/benchmarks.md.

inline constexpr double cost_of_a_task = 200;
inline constexpr double cost_of_an_event = 15;
inline constexpr double cost_of_a_wasted_spark = 10;
inline constexpr double cost_of_a_switch = 5000;
inline constexpr double cost_of_a_page_fault = 1000;
inline constexpr std::uint64_t most_for_a_page_fault = 20'000;
inline constexpr std::uint64_t most_for_a_huge_page = 1'000'000;

// The forecast.

/// More cores pay if twice as many are this much faster.
inline constexpr double worth_a_doubling = 1.1;
/// A smaller gain is within the noise of timing a run.
inline constexpr double least_gain = 1.02;
/// Replay and the run agree, and a range is one number, within this factor.
inline constexpr double within_noise = 1.05;
/// A caller with this much of a function's work says no more than the function does.
inline constexpr double sole_caller = 0.8;

// Sweeps.

/// The standard deviation of a time from run to run, until repeats say otherwise.
inline constexpr double usual_noise = 0.025;
/// A difference of fewer standard errors is noise.
inline constexpr double errors_of_noise = 2;
/// A speedup that falls by less fails no check, so that one on a shared runner does not cry wolf.
inline constexpr double least_regression = 0.1;
/// On a modest machine, so many cores use up the bandwidth of memory if they stream, and so many
/// if they only miss the caches.
inline constexpr double streams_that_fill_memory = 4;
inline constexpr double cores_that_fill_memory = 8;
/// A thread that faults in more pages has data that no cache holds: 128 MB.
inline constexpr std::uint64_t pages_beyond_caches = 32'768;
/// A cache line takes this much longer between the cores of a large machine than of a small one.
inline constexpr double far_cores = 2;
/// Large machines lose this much for each core even on work that shares nothing, to lower clocks
/// and distant memory.
inline constexpr double loss_for_each_core = 0.003;

/// With fewer from the waits themselves, all that a lock's holders ever ran says more.
inline constexpr std::uint64_t samples_of_holders = 10;

} // namespace tscope::eventlog::threshold
