// The writer alone: the tests play the engines, and decide what is published when.
#include "tests/support/checks.hpp"
#include "trace/output/log_writer.hpp"

namespace log_writer_test {
namespace {

using namespace tscope::testing;
using namespace tscope::trace;
using tscope::eventlog::literal;
using tscope::eventlog::stop_detail;
using tscope::eventlog::stop_status;

class memory_sink final : public log_sink {
public:
  bool append(piece_list& more, std::optional<std::size_t> provisional_size) override {
    for (const iovec& piece : more.pieces())
      lasting_.append(static_cast<const char*>(piece.iov_base), piece.iov_len);
    if (!provisional_size) return true;
    bytes = lasting_;
    lasting_.resize(lasting_.size() - *provisional_size);
    return true;
  }
  [[nodiscard]] bool can_replace_end() const override { return true; }

  std::string bytes;

private:
  std::string lasting_;
};

/// The writer asks for names just after it has looked at an engine, which is where a race can be.
class interruption final : public definition_source {
public:
  std::string_view take_new() override {
    if (const auto once = std::exchange(action, nullptr)) once();
    return {};
  }

  std::function<void()> action;
};

class played_engine {
public:
  explicit played_engine(const shared_state& state)
      : memory_(channel::size_with_chunks(state.wanted) / sizeof(chunk) + 1),
        channel_(new(memory_.data()) channel), wanted_(state.wanted), log_(state.log) {
    open_chunk();
  }

  channel* shared() { return channel_; }

  template <literal Name, class... Values> void put(std::uint64_t time, const Values&... values) {
    char* const at = open_->events() + mark_.size();
    mark_.bits +=
        static_cast<std::uint64_t>(tscope::eventlog::encode<Name>(at, time, values...) - at);
    channel_->last_time = time;
    open_->mark_bits = mark_.bits;
  }

  void run(std::uint64_t time, std::uint32_t context) {
    mark_.set_running_context(context);
    put<"context_run">(time, context);
  }

  void stop(std::uint64_t time) {
    const std::uint32_t context = mark_.running_context();
    mark_.set_running_context(0);
    put<"context_stop">(time, context, stop_status::yield, stop_detail::none);
  }

  void open_chunk() {
    const std::uint64_t turn = channel_->turns_begun++;
    REQUIRE(turn - channel_->turns_read < wanted_.chunk_count);
    if (open_ != nullptr) {
      open_->end_time = channel_->last_time;
      open_->mark_bits = mark_.bits | mark::sealed;
    }
    mark_.bits &= ~mark::size_mask;
    open_ = new (&channel_->chunk_of(turn, wanted_)) chunk{.mark_bits = mark_.bits, .log = log_};
    ++channel_->turns_done;
  }

private:
  std::vector<chunk> memory_;
  channel* channel_;
  settings wanted_;
  std::uint32_t log_;
  chunk* open_ = nullptr;
  mark mark_;
};

/// Context 7 runs on engine 0 from 2 us on.
struct two_engines {
  two_engines() {
    state->wanted.chunk_count = 4;
    state->wanted.chunk_size = 1024;
    state->log = 1;
    engines.reserve(2);
    for (std::size_t number = 0; number < 2; ++number)
      table[number] = engines.emplace_back(*state).shared();
    REQUIRE(writer->begin({state.get(), &table, &names}, sink));
    engines[0].put<"context_create">(1000, 7U);
    engines[0].run(2000, 7);
  }

  /// As a process that is killed now would leave it.
  [[nodiscard]] loaded_log log() const {
    write_file(folder / "log", sink.bytes);
    return loaded_log(folder / "log");
  }

  std::unique_ptr<shared_state> state = std::make_unique<shared_state>();
  std::unique_ptr<log_writer> writer = std::make_unique<log_writer>();
  std::vector<played_engine> engines;
  channel_table table{};
  interruption names;
  memory_sink sink;
  scratch folder;
};

TEST_SUITE_BEGIN("log-writer");

TEST_CASE("each pass ends the open runs, and the next takes that back") {
  two_engines run;
  REQUIRE(run.writer->write_pass(5000));
  CHECK(busy_time(run.log(), 0) == 3000);
  CHECK(run.log().count(id_of("log_unfinished")) == 1);

  run.engines[0].stop(6000);
  REQUIRE(run.writer->write_last_pass("done", false, 9000));
  CHECK(busy_time(run.log(), 0) == 4000);
  CHECK(run.log().count(id_of("log_unfinished")) == 0);
  CHECK(run.log().ending() == "log ends: done");
}

TEST_CASE("a context that moves during a pass does not run on two engines") {
  for (const bool changes_chunk : {false, true}) {
    CAPTURE(changes_chunk);
    two_engines run;
    run.names.action = [&] {
      if (changes_chunk) run.engines[0].open_chunk();
      run.engines[0].stop(4000);
      run.engines[1].put<"context_migrate">(6000, 7U, std::uint16_t{1});
      run.engines[1].run(6000, 7);
      run.engines[0].put<"engine_sleep">(9000);
    };
    REQUIRE(run.writer->write_pass(3000));
    const loaded_log log = run.log();
    CHECK(log.count(id_of("context_run")) == 1);
    CHECK(busy_time(log, 0, 6000) == 0);
    CHECK(log.findings() == "");
    REQUIRE(run.writer->write_pass(9500));
    CHECK(run.log().count(id_of("context_run")) == 2);
    CHECK(busy_time(run.log(), 0, 6000) == 0);
    CHECK(run.log().findings() == "");
  }
}

TEST_SUITE_END();

} // namespace
} // namespace log_writer_test
