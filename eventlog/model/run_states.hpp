// The states of engines and contexts, as `run_model` gives them: always consistent.
#pragma once

#include "model/transitions.hpp"

namespace tscope::eventlog {

enum class engine_state : std::uint8_t { working, gc, searching, waiting, tracer, absent };

/// `fresh` has not yet run, and `gone` is the last state.
enum class context_state : std::uint8_t { fresh, running, blocked, runnable, gone };

/// When and where a transition happens. For a context that does not run, the engine may be none.
struct instant {
  std::uint64_t time;
  std::uint16_t engine;
};

struct run_context {
  std::uint32_t number = 0;
  /// Small, and reused once the context is gone, so that observers can keep a plain table.
  std::uint32_t slot = 0;
  std::uint64_t since = 0;
  std::uint16_t engine = no_engine; ///< where it runs, or last ran
  context_state state = context_state::fresh;
  stop_reason why; ///< of its last stop
};

/// Also when an engine enters the state that it is in.
struct engine_changed {
  engine_state from;
  engine_state to;
  std::uint64_t since; ///< when it entered `from`
};

/// The first sign of a context. It is `fresh`.
struct context_appeared {
  const run_context* context;
};

/// The context that runs on the engine, if any, creates this one.
struct context_spawned {
  const run_context* context;
};

/// The context is already in its new state.
struct context_changed {
  const run_context* context;
  context_state from;
  std::uint64_t since; ///< when it entered `from`
};

/// From what the engine runs. It comes before any change of the context's state.
struct wake_up_logged {
  const run_context* context;
  bool is_offer;
};

/// It stands for `context_wake_up_taken`.
struct wake_up_taken {
  const run_context* context;
};

/// It stands for `spark_started`. Without a context, the one that the engine runs takes the spark.
struct spark_taken {
  std::uint64_t key;
  const run_context* context;
  bool is_stolen;
};

} // namespace tscope::eventlog
