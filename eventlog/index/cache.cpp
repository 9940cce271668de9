#include "index/cache.hpp"

#include "format/kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tscope::eventlog::index {
namespace {

namespace fs = std::filesystem;

/// It goes up with any change to what an index holds.
constexpr unsigned layout = 4;
constexpr std::uintmax_t most_cached = std::uintmax_t{4} << 30U;

/// Empty if the user has no home.
fs::path cache_folder() {
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "."}, {"HOME", ".cache"}})
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder == '/')
      return (fs::path(folder) / below / "tscope").lexically_normal();
  return {};
}

fs::path path_for(const std::string& log) {
  std::error_code unknown;
  return cache_folder() / fmt::format("{:016x}.index", fs::hash_value(fs::canonical(log, unknown)));
}

/// The leftovers of a build that was killed count too, and so go in the end.
void make_room(const fs::path& kept) {
  std::error_code gone;
  std::vector<std::pair<fs::file_time_type, fs::directory_entry>> others;
  for (const fs::directory_entry& each : fs::directory_iterator(cache_folder(), gone))
    if (each.path() != kept && each.path().extension() == ".index" && each.is_regular_file(gone))
      others.emplace_back(each.last_write_time(gone), each);
  std::ranges::sort(others, std::greater{});
  std::uintmax_t total = fs::file_size(kept, gone);
  for (const auto& [used, each] : others)
    if (const std::uintmax_t size = each.file_size(gone); !gone && (total += size) > most_cached)
      fs::remove(each, gone);
}

} // namespace

std::optional<std::string> identity_of(const std::string& log) {
  struct stat status{};
  if (log == "-" || stat(log.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  return fmt::format("{} {} {} {} {} {} {}.{} {}.{}", TSCOPE_VERSION, layout, kind_count,
                     status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::unique_ptr<index_file> open_cached(const std::string& log) {
  const int descriptor =
      cache_folder().empty() ? -1 : open(path_for(log).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return nullptr;
  // Its time says when it was last used.
  futimens(descriptor, nullptr);
  return std::make_unique<index_file>(descriptor);
}

void remove_cached(const std::string& log) {
  if (!cache_folder().empty()) unlink(path_for(log).c_str());
}

new_index::new_index(bool is_for_cache) {
  const fs::path folder = is_for_cache ? cache_folder() : fs::temp_directory_path();
  if (folder.empty())
    throw std::system_error(ENOENT, std::generic_category(), "HOME is not set for the cache");
  std::error_code shown_below;
  fs::create_directories(folder, shown_below);
  constexpr std::string_view extension = ".index";
  path_ = (folder / "tscope-XXXXXX").string().append(extension);
  const int descriptor = mkostemps(path_.data(), extension.size(), O_CLOEXEC);
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(),
                            "cannot write an index in " + folder.string());
  file_ = std::make_unique<index_file>(descriptor);
  if (!is_for_cache) unlink(std::exchange(path_, {}).c_str());
}

new_index::~new_index() {
  if (!path_.empty()) unlink(path_.c_str());
}

void new_index::keep_for(const std::string& log) {
  const fs::path kept = path_for(log);
  if (path_.empty() || rename(path_.c_str(), kept.c_str()) != 0) return;
  path_.clear();
  make_room(kept);
}

} // namespace tscope::eventlog::index
