#pragma once

#include "recorder/stacks/unwinder.hpp"

namespace tscope::recorder {

/// Turns stacks into cost centres: one for each line of each function, inlined ones too.
class stack_namer {
public:
  /// Appends to `events` the definitions that are new, and gives the ids, innermost first.
  std::vector<std::uint32_t> name(const unwound_stack& stack, bool is_in_tracer,
                                  std::string& events);

  /// Whether `name` gave these for the tracer's or the scheduler's own time.
  [[nodiscard]] bool is_ours(std::span<const std::uint32_t> centres) const {
    return centres.size() == 1 && own_centres_.contains(centres.front());
  }

  /// For a name in angle brackets.
  std::uint32_t centre_for(std::string_view label, std::string& events) {
    return centre_for(label, "", "", events);
  }
  std::uint32_t centre_for(std::string_view label, std::string_view module,
                           std::string_view location, std::string& events);

  /// For one that `define` is to name later.
  std::uint32_t reserve_centre() { return ++last_centre_; }
  static void define(std::uint32_t centre, std::string_view label, std::string_view module,
                     std::string_view location, std::string& events);

private:
  enum class owner : std::uint8_t { program, system, tracer, scheduler, adapter };

  struct frame {
    symbols::source_frame source;
    owner by = owner::program;
    std::uint32_t centre = 0;
  };

  std::vector<frame>& frames_at(const code_place& place);
  static owner owner_of(const symbols::source_frame& source, std::string_view module);
  owner doer_of(const unwound_stack& stack);

  std::map<std::pair<const symbols::module*, std::uint64_t>, std::vector<frame>> frames_;
  std::unordered_map<std::string, std::uint32_t> centres_;
  std::set<std::uint32_t> own_centres_;
  std::uint32_t last_centre_ = 0;
};

} // namespace tscope::recorder
