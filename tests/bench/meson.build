traced = ['-DPROFILE_PARALLEL']

# Name: its source, its arguments and what it needs. Peers are optional.
workloads = {
  'events-tscope': ['events_tscope.cpp', traced, [tscope_dep]],
  'forecast-shapes': ['forecast_shapes.cpp', traced, [tscope_dep]],
  'fork-join-on': ['fork_join.cpp', traced, [tscope_dep]],
  'fork-join-off': ['fork_join.cpp', [], [tscope_dep]],
  # Left alone, the compiler turns the recursion into loops.
  'fork-join-plain': ['fork_join.cpp', ['-DPLAIN', '-fno-inline-functions', '-fno-optimize-sibling-calls'], []],
  'lifetime-on': ['lifetime.cpp', traced, [tscope_dep]],
  'lifetime-off': ['lifetime.cpp', [], []],
  'profiled-on': ['profiled.cpp', traced + '-g', [tscope_dep]],
  'profiled-off': ['profiled.cpp', [], []],
  'shapes': ['shapes.cpp', traced + '-g', [tscope_dep]],
  'small-io': ['small_io.cpp', [], []],
  'thread-costs': ['thread_costs.cpp', [], []],
}
if openmp.found()
  workloads += {'openmp-work': ['openmp_work.cpp', [], [openmp]], 'shapes-openmp': ['shapes.cpp', ['-g'], [openmp]]}
endif

if tbb.found()
  workloads += {'fork-join-tbb': ['fork_join.cpp', ['-DWITH_TBB'], [tbb]]}
endif

lttng = dependency('lttng-ust', version: '>=2.13', required: false, include_type: 'system')
if lttng.found()
  workloads += {'events-lttng': ['events_lttng.cpp', [], [lttng]]}
endif

tracy_prefix = get_option('tracy_prefix')
if tracy_prefix != ''
  tracy = declare_dependency(
    compile_args: ['-DTRACY_ENABLE', '-isystem', tracy_prefix / 'include/tracy'],
    link_args: [tracy_prefix / 'lib/libTracyClient.so', '-Wl,-rpath,' + tracy_prefix / 'lib', '-Wl,--allow-shlib-undefined'],
  )
  workloads += {'events-tracy': ['events_tracy.cpp', [], [tracy]]}
endif

benchmarks = [
  executable(
    'bench',
    'main.cpp', 'measure.cpp', 'bench_causes.cpp', 'bench_events.cpp', 'bench_forecast.cpp', 'bench_jobs.cpp', 'bench_runtimes.cpp', 'bench_kernel.cpp', 'bench_lifetime.cpp', 'bench_scheduler.cpp',
    'bench_openmp.cpp', 'bench_profile.cpp', 'bench_record.cpp', 'bench_report.cpp', 'bench_stat.cpp', 'bench_tools.cpp', 'bench_tree.cpp', 'bench_view.cpp',
    dependencies: support_dep,
    build_by_default: false,
  ),
]
foreach name, workload : workloads
  benchmarks += executable(
    name,
    workload[0],
    cpp_args: workload[1],
    include_directories: [runtime_includes, test_includes],
    dependencies: [threads] + workload[2],
    build_by_default: false,
  )
endforeach
alias_target('benchmarks', benchmarks, everything)
