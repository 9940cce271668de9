#include "viewer/source_files.hpp"

#include <chrono>
#include <fstream>

#include <fmt/format.h>

namespace tscope::viewer {

namespace fs = std::filesystem;

source_files::source_files(const std::vector<std::string>& given, bool has_working_folder)
    : given_(given.size()) {
  folders_.reserve(given_ + 1);
  for (const std::string& each : given) folders_.push_back(fs::canonical(each));
  if (has_working_folder) folders_.push_back(fs::canonical("."));
}

fs::path source_files::allowed(const fs::path& path) const {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  const auto is_inside = [&](const fs::path& folder) {
    return std::ranges::mismatch(folder, real).in1 == folder.end();
  };
  return !error && fs::is_regular_file(real, error) && std::ranges::any_of(folders_, is_inside)
             ? real
             : fs::path();
}

fs::path source_files::find(const std::string& name) const {
  if (name.find('\0') != std::string::npos) return {};
  for (const fs::path& folder : folders_)
    if (fs::path found = allowed(folder / name); !found.empty()) return found;
  // A relative name is from the folder of its build, which the log does not have.
  const std::string plain = "/" + fs::path(name).lexically_normal().relative_path().string();
  bool is_whole = !name.starts_with('/');
  for (std::size_t at = 0; at != std::string::npos; at = plain.find('/', at + 1)) {
    const std::string ending = plain.substr(at + 1);
    if (ending.starts_with("../")) continue;
    for (const fs::path& folder : std::span(folders_).first(is_whole ? folders_.size() : given_))
      if (fs::path found = allowed(folder / ending); !found.empty()) return found;
    is_whole = false;
  }
  return {};
}

void source_files::write(eventlog::json_writer& json, const std::string& name,
                         std::uint64_t run_began) const {
  constexpr std::uintmax_t largest = 4U << 20U;
  const auto answer = [&](const std::optional<std::string>& text, const std::string& notice) {
    json.object([&] { json("text", text)("notice", notice); });
  };
  const fs::path path = find(name);
  std::ifstream file(path);
  if (path.empty()) {
    answer(std::nullopt, "It is not under the working folder. Give its folder with --source.");
  } else if (!file || fs::file_size(path) > largest) {
    answer(std::nullopt, file ? "It is larger than 4 MB." : "It cannot be read.");
  } else {
    const auto written = std::chrono::file_clock::to_sys(fs::last_write_time(path));
    std::string notice;
    if (run_began == 0)
      notice = "The log does not say when it was written, so this file may have changed since.";
    else if (written.time_since_epoch() > std::chrono::nanoseconds(run_began))
      notice = "This file has changed since the run, so its lines may have moved.";
    answer(std::string(std::istreambuf_iterator(file), {}), notice);
  }
}

} // namespace tscope::viewer
