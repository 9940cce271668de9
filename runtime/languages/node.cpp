// Node and its V8.
#include "kernel/words.hpp"
#include "languages/language.hpp"
#include "text/name_parts.hpp"

namespace tscope::languages {
namespace {

using eventlog::starts_with_any;
using eventlog::stop_detail;

constexpr std::string_view worker_of_libuv = "uv::worker";

role describe_v8(source_frame& frame) {
  constexpr std::string_view inside = "v8::internal::";
  if (frame.function == "worker") frame.function = worker_of_libuv;
  if (!frame.function.starts_with(inside)) return role::machinery;
  const std::string_view name = std::string_view(frame.function).substr(inside.size());
  if (starts_with_any(name, {"Heap::CollectGarbage", "Heap::PerformGarbage", "Scavenger",
                             "MarkCompact", "MinorMark", "ConcurrentMarking", "IncrementalMarking",
                             "Sweeper", "Evacuator", "PageEvacuationJob", "PointersUpdatingJob"}))
    return role::collector;
  return starts_with_any(name, {"compiler::", "maglev::", "baseline::", "Compiler::Compile"})
             ? role::compiler
             : role::machinery;
}

/// "JS:*price /home/ann/orders.js:10:20", where the sign tells the tier.
std::optional<role> describe_function(source_frame& frame) {
  std::string_view name = frame.function;
  if (starts_with_any(name, {"Builtin:", "BytecodeHandler:", "Handler:", "Stub:"}))
    return role::machinery;
  if (!starts_with_any(name, {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"}))
    return std::nullopt;
  kernel::take_word(name, ':');
  name.remove_prefix(std::min(name.find_first_not_of("~^+*'"), name.size()));
  // A name may have spaces, as "get size" has, and so may a path.
  std::size_t gap = std::min({name.find(" /"), name.find(" file:"), name.find(" node:")});
  if (gap == std::string_view::npos) gap = std::min(name.rfind(' '), name.size());
  std::string_view place = name.substr(std::min(gap + 1, name.size()));
  place = place.substr(0, place.rfind(':'));
  if (place.starts_with("file://")) place.remove_prefix(std::string_view("file://").size());
  const std::size_t colon = std::min(place.rfind(':'), place.size());
  frame = {gap != 0 ? std::string(name.substr(0, gap)) : "(anonymous)",
           std::string(place.substr(0, colon)),
           static_cast<std::uint32_t>(
               kernel::number_in(place.substr(std::min(colon + 1, place.size()))))};
  return frame.file.starts_with("node:") || frame.file.find("/node_modules/") != std::string::npos
             ? role::library
             : role::program;
}

constexpr auto node_waits = std::to_array<wait_rule>({
    {"v8::internal::FutexEmulation::Wait", stop_detail::other_lock, "a lock in Atomics.wait"},
    {worker_of_libuv, stop_detail::idle},
    {"node::PlatformWorkerThread", stop_detail::idle},
    {"node::TaskQueue<v8::Task>::BlockingPop", stop_detail::idle},
    {"node::inspector::StartIoThreadMain", stop_detail::idle},
});

} // namespace

constexpr language node{
    .has_code_in = [](symbols::module& code) { return code.has_symbol("node_module_register"); },
    .describe = describe_v8,
    .describe_generated = describe_function,
    .waits = node_waits,
    .how_to_get_names = "run node with --perf-basic-prof --interpreted-frames-native-stack",
    .has_frame_pointers = true};

} // namespace tscope::languages
