// Reading TSCOPE_* variables. A bad value gives one line that names it, and counts as unset.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace tscope {

/// For TSCOPE_SAMPLE_HZ.
inline constexpr std::uint64_t max_sample_hz = 10'000;

/// ts-record --as-cpus sets it. The limit is what a cpu_set_t holds.
inline constexpr const char* as_cpus_variable = "TSCOPE_AS_CPUS";
inline constexpr unsigned most_told_cpus = 1024;

/// The value, or nothing if it is unset or blank, or the program is set-uid.
std::string_view variable(const char* name);

void reject_variable(const char* name, std::string_view expected);

/// The value, if it is one of `choices`.
std::optional<std::string_view> choice_variable(const char* name,
                                                std::initializer_list<std::string_view> choices);

std::optional<std::uint64_t> count_variable(const char* name, std::uint64_t least,
                                            std::uint64_t most);

/// TSCOPE_PIN, which both the tracer and the scheduler obey.
std::optional<bool> pin_variable();

} // namespace tscope
