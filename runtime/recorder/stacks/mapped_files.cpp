#include "recorder/stacks/mapped_files.hpp"

#include "kernel/proc_ids.hpp"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace tscope::recorder {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view deleted_mark = " (deleted)";

std::string text_of_file(const std::string& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

bool has_its_inode(const struct stat& status, const mapped_range& code) {
  // An overlay keeps the number of its layer in the upper half.
  return static_cast<std::uint32_t>(status.st_ino) == static_cast<std::uint32_t>(code.inode);
}

/// Once its process has ended, a file that is built anew may get the same inode.
bool is_the_file(const struct stat& status, const mapped_range& code) {
  return has_its_inode(status, code) &&
         std::min(nanoseconds_of(status.st_mtim), nanoseconds_of(status.st_ctim)) <= code.seen_at;
}

/// Some file systems show other inodes in the maps. A file's times lag by up to a timer tick.
bool has_long_had_its_name(const struct stat& status, const mapped_range& code) {
  constexpr std::uint64_t longest_tick_ns = 10'000'000;
  return nanoseconds_of(status.st_ctim) + longest_tick_ns < code.seen_at;
}

/// It looks before it opens, since opening a device or a FIFO has effects.
template <class Condition>
std::shared_ptr<input_file> open_if(const std::string& path, Condition is_wanted) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || !is_wanted(status))
    return nullptr;
  auto file = std::make_shared<input_file>(path.c_str());
  return file->descriptor() >= 0 ? file : nullptr;
}

std::shared_ptr<input_file> open_by_name(const std::string& folder, const mapped_range& code) {
  // The process may have another root, as in a container.
  const std::array paths{folder.empty() ? code.path : folder + "/root" + code.path, code.path};
  for (const std::string& path : paths)
    if (auto file = open_if(path, [&](const auto& status) { return is_the_file(status, code); }))
      return file;
  return open_if(paths[0], [&](const auto& status) { return has_long_had_its_name(status, code); });
}

/// The first link needs privileges. The others serve a program, and a file that is still open.
std::shared_ptr<input_file> open_by_link(const std::string& folder, const mapped_range& code) {
  std::vector<std::string> links{
      fmt::format("{}/map_files/{:x}-{:x}", folder, code.start, code.end), folder + "/exe"};
  std::error_code unknown;
  for (fs::directory_iterator each(folder + "/fd", unknown); each != fs::directory_iterator();
       each.increment(unknown))
    links.push_back(each->path());
  const std::string target = code.path + std::string(deleted_mark);
  for (const std::string& link : links) {
    if (fs::read_symlink(link, unknown) != target) continue;
    if (auto file = open_if(link, [&](const auto& status) { return has_its_inode(status, code); }))
      return file;
  }
  return nullptr;
}

template <class Part> Part part_at(const std::string& image, std::uint64_t offset) {
  Part part{};
  if (offset < image.size() && image.size() - offset >= sizeof part)
    std::memcpy(&part, &image[offset], sizeof part);
  return part;
}

/// Sections are not loaded, and the loader has added its base to the addresses of the tables.
void undo_loading(std::string& image, std::uint64_t base) {
  auto header = part_at<Elf64_Ehdr>(image, 0);
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  std::memcpy(image.data(), &header, sizeof header);
  for (unsigned index = 0; index < header.e_phnum && header.e_type == ET_DYN; ++index) {
    const auto segment = part_at<Elf64_Phdr>(image, header.e_phoff + index * sizeof(Elf64_Phdr));
    for (std::uint64_t at = segment.p_offset; segment.p_type == PT_DYNAMIC;
         at += sizeof(Elf64_Dyn)) {
      const auto [tag, value] = part_at<std::array<std::uint64_t, 2>>(image, at);
      if (tag == DT_NULL) break;
      if (tag != DT_SYMTAB && tag != DT_STRTAB && tag != DT_HASH && tag != DT_GNU_HASH) continue;
      const std::uint64_t own = value >= base ? value - base : value;
      std::memcpy(&image[at + sizeof tag], &own, sizeof own);
    }
  }
}

std::shared_ptr<input_file> copy_from_memory(const std::string& folder, const mapped_range& code) {
  constexpr std::uint64_t largest_image = std::uint64_t{256} << 20U;
  const std::vector<mapped_range> all = ranges_in(text_of_file(folder + "/maps"));
  const auto own = std::ranges::find(all, code.start, &mapped_range::start);
  if (own == all.end() || own->path != code.path) return nullptr;
  const input_file memory((folder + "/mem").c_str());
  std::string image;
  std::uint64_t base = 0;
  for (const mapped_range& each : all) {
    const std::uint64_t size = each.end - each.start;
    if (each.inode != own->inode || each.path != own->path || each.offset + size > largest_image)
      continue;
    if (base == 0) base = each.start;
    image.resize(std::max<std::size_t>(image.size(), each.offset + size));
    // The gaps between segments may not be readable.
    std::ignore =
        pread(memory.descriptor(), &image[each.offset], size, static_cast<off_t>(each.start));
  }
  if (!image.starts_with(ELFMAG)) return nullptr;
  undo_loading(image, base);
  const int copy = memfd_create("image", MFD_CLOEXEC);
  const bool is_whole = write(copy, image.data(), image.size()) == std::ssize(image);
  auto file = std::make_shared<input_file>(fmt::format("/proc/self/fd/{}", copy).c_str());
  close(copy);
  return is_whole ? file : nullptr;
}

} // namespace

void note_deletion(mapped_range& range) {
  range.is_deleted = range.path.ends_with(deleted_mark);
  if (range.is_deleted) range.path.resize(range.path.size() - deleted_mark.size());
}

std::vector<mapped_range> ranges_in(const std::string& maps) {
  std::vector<mapped_range> ranges;
  std::istringstream lines(maps);
  const std::uint64_t now = system_nanoseconds(CLOCK_REALTIME);
  for (std::string line; std::getline(lines, line);) {
    // Most of a large process's are of no file.
    if (line.ends_with(' ')) continue;
    mapped_range range;
    std::string access;
    std::string device;
    std::istringstream fields(line);
    (fields >> std::hex >> range.start).ignore() >> range.end >> access >> range.offset >> device >>
        std::dec >> range.inode >> std::ws;
    if (!std::getline(fields, range.path)) continue;
    range.is_code = access.find('x') != std::string::npos;
    range.seen_at = now;
    note_deletion(range);
    ranges.push_back(std::move(range));
  }
  return ranges;
}

std::string folder_with_memory_of(pid_t process) {
  const auto has_memory = [](const fs::path& folder) {
    return std::ifstream(folder / "maps").get() != std::ifstream::traits_type::eof();
  };
  std::string own(kernel::folder_of(process).view());
  if (has_memory(own)) return own;
  std::error_code unknown;
  for (fs::directory_iterator each(own + "/task", unknown); each != fs::directory_iterator();
       each.increment(unknown))
    if (has_memory(each->path())) return "/proc" / each->path().filename();
  return "";
}

pid_t own_id_of(pid_t id) {
  const std::string status = text_of_file(fmt::format("/proc/{}/status", id));
  const std::size_t line = status.find("\nNSpid:");
  if (line == std::string::npos) return id;
  return static_cast<pid_t>(kernel::number_in(
      std::string_view(status).substr(status.rfind('\t', status.find('\n', line + 1)) + 1)));
}

std::shared_ptr<input_file> open_mapped(const std::string& folder, const mapped_range& code) {
  std::shared_ptr<input_file> file = code.is_deleted ? nullptr : open_by_name(folder, code);
  if (file == nullptr && !folder.empty()) file = open_by_link(folder, code);
  return file != nullptr || folder.empty() ? file : copy_from_memory(folder, code);
}

} // namespace tscope::recorder
