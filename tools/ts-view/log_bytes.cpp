#include "ts-view/log_bytes.hpp"

#include "common/live_log.hpp"
#include "reader/decompression.hpp"
#include "reader/file_source.hpp"

#include <mutex>

namespace tscope::tools {
namespace {

using eventlog::byte_source;

class shared_source final : public byte_source {
public:
  explicit shared_source(std::unique_ptr<byte_source> source) : source_(std::move(source)) {}

  std::size_t read(std::uint64_t offset, std::span<char> into) override {
    const std::lock_guard lock(mutex_);
    return source_->read(offset, into);
  }

  [[nodiscard]] bool can_seek() const override { return true; }
  [[nodiscard]] std::string trouble() const override {
    const std::lock_guard lock(mutex_);
    return source_->trouble();
  }

private:
  mutable std::mutex mutex_;
  std::unique_ptr<byte_source> source_;
};

} // namespace

log_bytes open_as_it_is(const std::string& path) {
  std::unique_ptr<byte_source> source = eventlog::decompressed(eventlog::open_file(path));
  if (source->can_seek()) return {frozen(std::move(source)), true};
  return {std::make_unique<shared_source>(eventlog::make_seekable(std::move(source))), false};
}

} // namespace tscope::tools
