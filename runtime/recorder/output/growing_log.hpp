// A log that is written as the job goes on.
//
// The history goes as far as the round before the last, when all that happened until then is known.
// The rows go a round less far, so that each wait that they show has ended or has been seen. Both
// go up to now if a thread asks for that, or if too many events are waiting.
#pragma once

#include "recorder/output/job_log.hpp"
#include "trace/fold/folders.hpp"
#include "trace/output/run_sums.hpp"
#include "trace/output/size_limit.hpp"

namespace tscope::recorder {

class growing_log final : public job_log {
public:
  /// All must outlive it.
  growing_log(const job_threads::manner& wanted, log_destination& destination, hook_buffers& hooks,
              namer& names);

  bool add(reading fresh) override;
  log_outcome close(reading last, std::string_view reason) override;

private:
  /// What the file has of a row.
  struct written_row {
    trace::mark state;
    std::uint64_t until = 0;
    trace::summed_engine summed;
  };

  void gather(bool is_flush);
  void gather_row(row& its, bool is_flush);
  void gather_totals(std::string accounts, bool is_flush);
  void add_stops(std::string& log, std::size_t most) const;
  bool write();
  void limit_detail();

  job_threads threads_;
  job_events events_;
  log_destination* destination_;
  hook_buffers* hooks_;
  namer* names_;
  std::vector<trace::folder*> folder_table_;
  trace::folders folders_{folder_table_};
  trace::size_limit limit_;
  trace::run_sums sums_;
  std::vector<written_row> written_;
  /// When the last two rounds were read, and how far the rows have got.
  std::uint64_t last_round_ = 0;
  std::uint64_t round_before_ = 0;
  std::uint64_t shown_ = 0;
  /// The latest `process_account`, while those are left out.
  std::string unwritten_total_;
  std::string batch_;
};

} // namespace tscope::recorder
