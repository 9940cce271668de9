#include "check/validator.hpp"

namespace tscope::eventlog {

void validator::check(const event& each) {
  viewer_.check(each);
  if (each.engine == no_engine) {
    model_.apply(each, work_);
    return;
  }
  observers rules(contexts_, work_);
  model_.apply(each, rules);
}

void validator::check_end() {
  const auto engines = static_cast<std::uint16_t>(log_.facts->engines());
  for (std::uint16_t engine = 0; engine < engines; ++engine)
    contexts_.check_stopped(engine, model_.engine(engine));
}

} // namespace tscope::eventlog
