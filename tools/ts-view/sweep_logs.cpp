#include "ts-view/sweep_logs.hpp"

#include "common/command.hpp"
#include "common/sweep_folder.hpp"

namespace tscope::tools {

sweep_logs::opened::opened(const std::string& path)
    : log(path), follower([this] {
        try {
          log.run();
        } catch (const std::exception& error) {
          tell(error);
        }
      }) {}

followed_log* sweep_logs::open(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (!logs_.contains(name) &&
      std::ranges::count(logs_in(folder_), name, &sweep_log::file_name) == 0)
    return nullptr;
  return &logs_.try_emplace(name, folder_ / name).first->second.log;
}

} // namespace tscope::tools
