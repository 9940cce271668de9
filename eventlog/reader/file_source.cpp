#include "reader/file_source.hpp"

#include <cstdlib>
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
      if (errno == EISDIR) throw read_error("this is a folder, not an eventlog");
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

/// Copies only as far as it is asked to read, so that input which is no log is refused at once.
class spooled_source final : public byte_source {
public:
  explicit spooled_source(std::unique_ptr<byte_source> stream) : stream_(std::move(stream)) {
    const char* chosen = std::getenv("TMPDIR");
    folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string name = folder_ + "/tscope-XXXXXX";
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail_to_spool();
    unlink(name.c_str());
    copy_ = std::make_unique<file_source>(descriptor_);
  }

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    if (offset < spooled_) return copy_->read(offset, into);
    const std::size_t got = stream_->read(spooled_, into);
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
  std::string folder_;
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
