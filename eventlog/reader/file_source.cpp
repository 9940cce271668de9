#include "reader/file_source.hpp"

#include "text/typed_values.hpp"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tscope::eventlog {
namespace {

[[noreturn]] void fail(const std::string& doing) {
  throw read_error(doing + std::generic_category().message(errno));
}

class file_source final : public byte_source {
public:
  explicit file_source(int descriptor) : descriptor_(descriptor) {
    fstat(descriptor_, &status_);
    // Standard input may have been read from already.
    if (can_seek()) start_ = lseek(descriptor_, 0, SEEK_CUR);
  }
  file_source(const file_source&) = delete;
  file_source& operator=(const file_source&) = delete;
  ~file_source() override { close(descriptor_); }

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    for (;;) {
      const ssize_t got = can_seek() ? pread(descriptor_, into.data(), into.size(),
                                             start_ + static_cast<off_t>(offset))
                                     : ::read(descriptor_, into.data(), into.size());
      if (got >= 0) return static_cast<std::size_t>(got);
      if (errno == EISDIR)
        throw read_error("this is a folder, not an eventlog; ts-scale reads that of a sweep");
      if (errno != EINTR) fail("cannot read it: ");
    }
  }

  [[nodiscard]] bool can_seek() const override { return S_ISREG(status_.st_mode); }
  [[nodiscard]] std::uint64_t size() const override {
    return can_seek() ? static_cast<std::uint64_t>(status_.st_size - start_) : 0;
  }

private:
  int descriptor_;
  struct stat status_{};
  off_t start_ = 0;
};

/// Without limit if it is unknown.
std::uint64_t free_space_in(const std::string& folder) {
  std::error_code unknown;
  return std::filesystem::space(folder, unknown).available;
}

/// Keeps a temporary copy from filling the disk.
class spool_limit {
public:
  explicit spool_limit(std::string folder)
      : folder_(std::move(folder)), half_of_free_(free_space_in(folder_) / 2) {
    const char* chosen = std::getenv("TSCOPE_MAX_SPOOL");
    if (chosen == nullptr || is_blank(chosen)) return;
    chosen_ = parse_size(chosen);
    if (!chosen_) throw read_error("TSCOPE_MAX_SPOOL must be a size, such as 200G");
  }

  void check(std::uint64_t size, std::uint64_t packed_size) const {
    constexpr std::uint64_t greatest_ratio = 500;
    constexpr std::uint64_t harmless = std::uint64_t{64} << 20U;
    if (chosen_) {
      if (size > *chosen_) refuse("is larger than TSCOPE_MAX_SPOOL");
    } else if (size > half_of_free_) {
      refuse("would take over half of the free space in " + folder_ + " (TMPDIR)");
    } else if (size > harmless && packed_size != 0 && size / greatest_ratio > packed_size) {
      refuse("is over 500 times its packed size, unlike any real log");
    }
  }

private:
  [[noreturn]] static void refuse(const std::string& why) {
    throw read_error("its temporary copy " + why +
                     "; to raise the limit, set TSCOPE_MAX_SPOOL to a size such as 200G");
  }

  std::string folder_;
  std::uint64_t half_of_free_;
  std::optional<std::uint64_t> chosen_;
};

std::string temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

/// Copies only as far as it is asked to read, so that input which is no log is refused at once.
class spooled_source final : public byte_source {
public:
  explicit spooled_source(std::unique_ptr<byte_source> stream) : stream_(std::move(stream)) {
    std::string name = folder_ + "/tscope-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail_to_spool();
    unlink(name.c_str());
    copy_ = std::make_unique<file_source>(descriptor_);
  }

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    if (offset < spooled_) return copy_->read(offset, into);
    const std::size_t got = stream_->read(spooled_, into);
    limit_.check(spooled_ + got, stream_->packed_so_far());
    for (std::span<char> rest = into.first(got); !rest.empty();) {
      const ssize_t written = write(descriptor_, rest.data(), rest.size());
      if (written < 0) fail_to_spool();
      rest = rest.subspan(static_cast<std::size_t>(written));
    }
    spooled_ += got;
    return got;
  }

  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] std::string trouble() const override { return stream_->trouble(); }

private:
  [[noreturn]] void fail_to_spool() const {
    fail("cannot keep a temporary copy in " + folder_ + " (TMPDIR): ");
  }

  std::unique_ptr<byte_source> stream_;
  std::unique_ptr<file_source> copy_;
  std::string folder_ = temporary_folder();
  spool_limit limit_{folder_};
  int descriptor_;
  std::uint64_t spooled_ = 0;
};

} // namespace

std::unique_ptr<byte_source> open_file(const std::string& path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail("");
  return std::make_unique<file_source>(descriptor);
}

std::unique_ptr<byte_source> make_seekable(std::unique_ptr<byte_source> source) {
  if (source->can_seek()) return source;
  return std::make_unique<spooled_source>(std::move(source));
}

} // namespace tscope::eventlog
