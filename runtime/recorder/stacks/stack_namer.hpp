#pragma once

#include "recorder/stacks/script_sampler.hpp"
#include "recorder/stacks/unwinder.hpp"

namespace tscope::recorder {

/// The code that a process has compiled for itself.
struct compiled_code {
  explicit compiled_code(pid_t process) : names(process) {}

  struct unnamed_code {
    std::uint32_t centre = 0;
    /// Those that it would have named.
    std::uint64_t samples = 0;
  };

  jit_map names;
  /// By address. The JVM gives its names only as it ends.
  std::map<std::uint64_t, unnamed_code> unnamed;
  /// The runtime that has compiled it, once a sample has shown that.
  const languages::language* by = nullptr;
};

/// Turns stacks into cost centres: one for each line of each function, inlined ones too. Each call
/// appends to `events` the definitions that are new.
class stack_namer {
public:
  /// Gives the ids, innermost first. `script` may be null.
  std::vector<std::uint32_t> name(const unwound_stack& stack, const script_stack& script,
                                  compiled_code& compiled, std::string& events);
  std::vector<std::uint32_t> name_tracer(std::string& events) {
    return {own_centre("<tracer>", events)};
  }
  /// For a name in angle brackets.
  std::uint32_t centre_for(std::string_view label, std::string& events) {
    return centre_for({{std::string(label), "", 0}}, "", events);
  }

  /// Whether these are for the time of the tracer, the scheduler or a runtime's own service.
  [[nodiscard]] bool is_ours(std::span<const std::uint32_t> centres) const {
    return !centres.empty() && own_centres_.contains(centres.back());
  }

  /// Once no more of its samples will come.
  void name_the_rest(compiled_code& compiled, std::string& events);
  /// Once no more samples will come at all.
  void say_how_to_get_names(std::string& events);

private:
  enum class owner : std::uint8_t { program, system, tracer, scheduler, adapter };

  struct frame {
    languages::frame source;
    std::string_view module;
    owner by = owner::program;
    /// Unless it is 0, it is of generated code that has no name yet.
    std::uint64_t unnamed_at = 0;
  };

  std::vector<frame> frames_of(const unwound_stack& stack, compiled_code& compiled);
  std::vector<frame> frames_at(const code_place& place, const jit_map& generated);
  static owner owner_of(const symbols::source_frame& source, std::string_view module);
  owner doer_of(const unwound_stack& stack, const jit_map& generated);
  static bool put_script_in(std::vector<frame>& frames, const script_stack& script);
  std::uint32_t centre_for(const languages::frame& source, std::string_view module,
                           std::string& events);
  std::uint32_t own_centre(std::string_view label, std::string& events);

  std::map<std::pair<const symbols::module*, std::uint64_t>, std::vector<frame>> frames_;
  std::unordered_map<std::string, std::uint32_t> centres_;
  std::set<std::uint32_t> own_centres_;
  std::uint32_t last_centre_ = 0;
  std::uint64_t samples_ = 0;
  /// By how to get them.
  std::map<std::string_view, std::uint64_t> without_names_;
};

} // namespace tscope::recorder
