#include "recorder/stacks/job_code.hpp"

#include "support/nanoseconds.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace tscope::recorder {
namespace {

std::uint64_t time_of_writing(const input_file& file) {
  struct stat status{};
  fstat(file.descriptor(), &status);
  return nanoseconds_of(status.st_mtim);
}

bool overlaps(const mapping& one, const mapping& other) {
  return one.start < other.end && other.start < one.end;
}

bool is_same_code(const mapping& one, const mapping& other) {
  return one.inode == other.inode && one.start - one.offset == other.start - other.offset;
}

} // namespace

job_code::job_code(module_library& library)
    : library_(&library), most_files_(static_cast<std::size_t>(sysconf(_SC_OPEN_MAX)) / 4) {}

void job_code::rely_on_records(bool does_so) {
  relies_on_records_ = does_so;
  for (auto& [id, its] : processes_) its.is_recorded = false;
}

void job_code::note_fork(pid_t child, pid_t parent) {
  processes_.erase(child);
  const auto known = processes_.find(parent);
  if (known == processes_.end()) return;
  const process_code& before = known->second;
  process_code& its = processes_[child];
  its.mappings = before.mappings;
  its.view = before.view;
  its.is_recorded = before.is_recorded;
}

void job_code::note_exec(pid_t process) {
  processes_.erase(process);
  processes_[process].is_recorded = relies_on_records_;
}

void job_code::note_mapping(pid_t process, mapped_range code) {
  process_code& its = processes_[process];
  std::vector<mapping> kept;
  for (const mapping& old : its.mappings) {
    if (old.start < code.start) kept.emplace_back(old).end = std::min(old.end, code.start);
    if (const std::uint64_t from = std::max(old.start, code.end); from < old.end) {
      kept.emplace_back(old).start = from;
      kept.back().offset += from - old.start;
    }
  }
  const auto place = std::ranges::upper_bound(kept, code.start, {}, &mapping::start);
  if (!code.path.empty()) kept.insert(place, mapping{std::move(code)});
  its.mappings = std::move(kept);
  its.view.reset();
}

std::string job_code::read_maps(pid_t process, process_code& its) {
  const auto read_all = [&its] {
    std::string text;
    std::array<char, 16384> buffer{};
    if (!its.maps || lseek(its.maps->descriptor(), 0, SEEK_SET) != 0) return text;
    for (auto more = its.maps->read(buffer); !more.empty(); more = its.maps->read(buffer))
      text += more;
    return text;
  };
  if (std::string text = read_all(); !text.empty()) return text;
  if (const std::string folder = folder_with_memory_of(process); !folder.empty())
    its.maps.emplace((folder + "/maps").c_str());
  return read_all();
}

/// Once the process has gone, the last look stands.
void job_code::look_at(pid_t process, process_code& its) {
  its.looked_in_pass = pass_;
  std::vector<mapping> now;
  for (mapped_range& range : ranges_in(read_maps(process, its)))
    if (range.is_code) now.push_back({std::move(range)});
  if (now.empty()) return;
  its.is_recorded = relies_on_records_;
  std::vector<mapping> meanwhile;
  for (mapping& each : now) {
    const auto before = std::ranges::upper_bound(its.mappings, each.start, {}, &mapping::end);
    const bool was_there = before != its.mappings.end() && overlaps(each, *before);
    if (was_there && is_same_code(each, *before)) each.source = before->source;
  }
  open_files(process, now);
  // What is to be named may be in code that has gone. Where one plugin has replaced another, it may
  // be in either, and gets no name.
  const auto conflicts_with = [](const std::vector<mapping>& others, const mapping& each,
                                 bool if_same) {
    const auto other = std::ranges::upper_bound(others, each.start, {}, &mapping::end);
    return other != others.end() && overlaps(each, *other) &&
           (if_same || !is_same_code(each, *other));
  };
  for (const mapping& each : now)
    if (!conflicts_with(its.mappings, each, false)) meanwhile.push_back(each);
  for (const mapping& each : its.mappings)
    if (!conflicts_with(now, each, true)) meanwhile.push_back(each);
  std::ranges::sort(meanwhile, {}, &mapping::start);
  open_files(process, meanwhile);
  its.view = std::make_shared<address_space>(std::move(meanwhile), *library_);
  its.mappings = std::move(now);
}

void job_code::open_files(pid_t process, std::vector<mapping>& mappings) {
  std::optional<std::string> folder;
  for (mapping& each : mappings) {
    if (each.source != nullptr) continue;
    const auto known = files_.find({each.path, each.inode});
    if (known != files_.end() &&
        time_of_writing(*known->second.source->file) == known->second.written_at) {
      each.source = known->second.source;
      continue;
    }
    each.source = std::make_shared<code_file>();
    // The rest are sought by name when they are needed, so that descriptors do not run out.
    if (each.inode == 0 || files_.size() >= most_files_) continue;
    if (!folder) folder = folder_with_memory_of(process);
    each.source->file = open_mapped(*folder, each);
    if (each.source->file != nullptr)
      files_[{each.path, each.inode}] = {each.source, time_of_writing(*each.source->file)};
  }
}

std::shared_ptr<const address_space> job_code::of(pid_t process) {
  process_code& its = processes_[process];
  if (!its.is_recorded && its.looked_in_pass != pass_) look_at(process, its);
  if (its.view == nullptr) {
    open_files(process, its.mappings);
    its.view = std::make_shared<address_space>(its.mappings, *library_);
  }
  return its.view;
}

bool job_code::has_file(pid_t process, std::string_view ending) {
  process_code& its = processes_[process];
  const auto has_it = [&] {
    return std::ranges::any_of(
        its.mappings, [ending](const mapping& each) { return each.path.ends_with(ending); });
  };
  if (!has_it()) of(process);
  return has_it();
}

void job_code::open_files_of(pid_t process) {
  if (processes_[process].view == nullptr) of(process);
}

} // namespace tscope::recorder
