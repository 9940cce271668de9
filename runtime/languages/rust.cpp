// Rust, with rayon and tokio. Its standard library is in text/library_code.hpp.
#include "languages/language.hpp"
#include "text/name_parts.hpp"

namespace tscope::languages {
namespace {

using eventlog::stop_detail;

role describe_rust(source_frame& frame) {
  std::string_view name = frame.function;
  name.remove_prefix(std::min(name.find_first_not_of("<&"), name.size()));
  if (eventlog::starts_with_any(
          name, {"rayon", "tokio::", "crossbeam", "parking_lot", "mio::", "futures_"}))
    return role::machinery;
  return frame.file.find("cargo/registry/") != std::string::npos ? role::library : role::program;
}

constexpr auto rust_waits = std::to_array<wait_rule>({
    {"std::sys::sync::mutex::futex::Mutex::lock_contended", stop_detail::other_lock},
    {"std::sys::sync::rwlock::futex::RwLock::", stop_detail::other_lock},
    {"std::sys::unix::locks::futex::Mutex::lock_contended", stop_detail::other_lock},
    {"std::sys::unix::locks::futex_mutex::Mutex::lock_contended", stop_detail::other_lock},
    {"parking_lot::raw_mutex::RawMutex::lock_slow", stop_detail::other_lock},
    {"parking_lot::raw_rwlock::RawRwLock::lock_", stop_detail::other_lock},
    {"rayon_core::sleep::Sleep::sleep", stop_detail::idle},
    {"tokio::runtime::scheduler::multi_thread::park::", stop_detail::idle},
    {"tokio::runtime::scheduler::multi_thread::worker::Context::park", stop_detail::idle},
});

} // namespace

constexpr language rust{
    .has_code_in = [](symbols::module& code) { return code.has_symbol("rust_eh_personality"); },
    .describe = describe_rust,
    .waits = rust_waits};

} // namespace tscope::languages
