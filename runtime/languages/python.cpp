// CPython.
#include "languages/language.hpp"
#include "languages/python/frames.hpp"
#include "text/name_parts.hpp"

#include <map>
#include <utility>

namespace tscope::languages {
namespace {

role role_of_script(std::string_view file) {
  return cpython::is_of_library(file) ? role::library : role::program;
}

/// Angle brackets would pass for a template's.
std::string plain_name(std::string name, std::string_view file) {
  if (name == "<module>" && !file.starts_with('<'))
    return std::string(file.substr(file.rfind('/') + 1));
  constexpr std::string_view inside = ".<locals>";
  for (std::size_t at = 0; (at = name.find(inside)) != std::string::npos;)
    name.erase(at, inside.size());
  std::erase_if(name, [](char each) { return each == '<' || each == '>'; });
  return name;
}

role describe_cpython(source_frame& frame) {
  if (frame.function.starts_with("_PyEval_EvalFrameDefault")) return role::evaluator;
  return frame.function == "gc_collect_main" || frame.function == "_PyGC_Collect"
             ? role::collector
             : role::interpreter;
}

/// "py::price:/home/ann/orders.py", from -X perf.
std::optional<role> describe_trampoline(source_frame& frame) {
  constexpr std::string_view mark = "py::";
  if (!frame.function.starts_with(mark)) return std::nullopt;
  const std::string name = frame.function.substr(mark.size());
  const std::size_t colon = name.find(':');
  const std::string file = name.substr(colon + 1);
  frame = {plain_name(name.substr(0, colon), file), file, 0};
  return role_of_script(frame.file);
}

class python_reader final : public script_reader {
public:
  explicit python_reader(const cpython::interpreter& its) : interpreter_(its) {}

  std::vector<frame> frames_of(pid_t thread) override {
    constexpr std::size_t deepest = 200;
    constexpr std::size_t most_kept = 50'000;
    if (known_.size() + states_.size() > most_kept) {
      known_.clear();
      states_.clear();
    }
    std::uint64_t& state = states_[thread];
    state = interpreter_.state_of(thread, state);
    std::vector<frame> frames;
    for (auto each = interpreter_.frame_from(interpreter_.innermost_frame_of(state));
         each && frames.size() < deepest;) {
      const std::uint64_t caller = std::exchange(each->caller, 0);
      const frame* const named = described(*each);
      if (named == nullptr) return {};
      frames.push_back(*named);
      each = interpreter_.frame_from(caller);
    }
    return frames;
  }

private:
  const frame* described(const cpython::running_frame& running) {
    if (const auto found = known_.find(running); found != known_.end()) return &found->second;
    cpython::frame_text text;
    if (!interpreter_.describe(running, text)) return nullptr;
    return &(known_[running] = {{plain_name(text.function.c_str(), text.file.view()),
                                 text.file.c_str(), text.line},
                                role_of_script(text.file.view()),
                                &python});
  }

  cpython::interpreter interpreter_;
  std::unordered_map<pid_t, std::uint64_t> states_;
  std::map<cpython::running_frame, frame> known_;
};

std::unique_ptr<script_reader> read_python(pid_t process, Elf* file, std::uint64_t bias) {
  const std::optional<GElf_Shdr> runtime = symbols::section_named(file, ".PyRuntime");
  const auto its =
      runtime ? cpython::interpreter::at(process, bias + runtime->sh_addr) : std::nullopt;
  return its ? std::make_unique<python_reader>(*its) : nullptr;
}

constexpr std::string_view remedy_for_gil =
    "More threads will not help. Use processes or a free-threaded Python, or move that work into "
    "code that releases the GIL.";

constexpr auto python_waits = std::to_array<wait_rule>({
    {cpython::name_of_gil, eventlog::stop_detail::other_lock, cpython::name_of_gil, remedy_for_gil},
    {"take_gil", eventlog::stop_detail::other_lock, cpython::name_of_gil, remedy_for_gil},
});

} // namespace

constexpr language python{
    .has_code_in = [](symbols::module& code) { return code.has_symbol("_PyRuntime"); },
    .describe = describe_cpython,
    .describe_generated = describe_trampoline,
    .waits = python_waits,
    .how_to_get_names = "use Python 3.13 or 3.14, with the right to ptrace it, or run 3.12 and "
                        "later with -X perf",
    .size_of_generated_frame = 16,
    .read_scripts = read_python};

} // namespace tscope::languages
