test_includes = include_directories('..')
support_dep = declare_dependency(
  include_directories: test_includes,
  dependencies: [eventlog_dep, threads],
  link_with: static_library(
    'test-support',
    'support/loaded_log.cpp', 'support/process.cpp', 'support/simulated_machine.cpp', 'support/simulated_pipeline.cpp', 'support/simulated_run.cpp',
    cpp_args: [
      '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
      '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    ],
    include_directories: test_includes,
    dependencies: eventlog_dep,
    build_by_default: false,
  ),
)

exercise_dep = declare_dependency(
  dependencies: [analysis_dep, rewrite_dep, support_dep],
  link_with: static_library('test-exercise', 'support/exercise.cpp', dependencies: [analysis_dep, support_dep], build_by_default: false),
)

programs = [
  executable(
    'scenarios',
    'programs/scenario.cpp', 'programs/api_scenarios.cpp', 'programs/ending_scenarios.cpp',
    'programs/fold_scenarios.cpp', 'programs/host_scenarios.cpp', 'programs/misuse_scenarios.cpp', 'programs/ring_scenarios.cpp', 'programs/scheduler_scenarios.cpp',
    'programs/profile_scenarios.cpp', 'programs/stress_scenario.cpp', 'programs/wait_scenarios.cpp',
    cpp_args: ['-DPROFILE_PARALLEL', '-g'],
    include_directories: test_includes,
    link_with: static_library('untraced-half', 'programs/mixed_mode.cpp', include_directories: [public_includes, test_includes], build_by_default: false),
    dependencies: [tscope_dep, dependency('dl')],
    build_by_default: false,
  ),
  shared_module('plugin', 'programs/plugin.c', c_args: '-DPROFILE_PARALLEL', dependencies: tscope_dep, build_by_default: false),
  executable('plugin-host', 'programs/plugin_host.cpp', dependencies: [threads, dependency('dl')], build_by_default: false),
  executable(
    'last-contexts',
    'programs/last_contexts.cpp',
    cpp_args: '-DPROFILE_PARALLEL',
    objects: runtime_objects,
    include_directories: runtime_includes,
    dependencies: runtime_needs,
    build_by_default: false,
  ),
]
# Programs for ts-record, whose sites are to have lines.
with_lines = ['debug=true']
programs += executable('plain-threads', 'programs/plain_threads.cpp', dependencies: threads, override_options: with_lines, build_by_default: false)
programs += executable('awkward-host', 'programs/awkward_host.c', dependencies: threads, build_by_default: false)
cpu_users = executable('cpu-users', 'programs/cpu_users.c', dependencies: [threads, dependency('dl')], override_options: with_lines, build_by_default: false)
thread_shapes = executable('thread-shapes', 'programs/thread_shapes.cpp', dependencies: threads, override_options: with_lines, build_by_default: false)
what_ifs = executable('what-ifs', 'programs/what_ifs.cpp', dependencies: threads, override_options: with_lines, build_by_default: false)
programs += [thread_shapes, what_ifs]
programs += executable('thread-shapes-plain', 'programs/thread_shapes.cpp', dependencies: threads, override_options: with_lines + ['optimization=0'], build_by_default: false)
programs += executable('wake-ups', 'programs/wake_ups.c', dependencies: [threads, dependency('dl')], build_by_default: false)
programs += executable('lost-library', 'programs/lost_library.c', dependencies: [threads, dependency('dl')], override_options: with_lines, build_by_default: false)
unprivileged = executable('unprivileged', 'programs/unprivileged.c', build_by_default: false)
programs += executable('process-tree', 'programs/process_tree.c', dependencies: threads, override_options: with_lines, build_by_default: false)
made_up_log = executable('made-up-log', 'programs/made_up_log.cpp', dependencies: eventlog_dep, build_by_default: false)
programs += [cpu_users, unprivileged, made_up_log]
tbb = dependency('tbb', required: false, include_type: 'system')
if tbb.found()
  programs += executable('tbb-sum', 'programs/tbb_sum.cpp', dependencies: [tbb, threads], build_by_default: false)
endif
openmp = dependency('openmp', required: false)
if openmp.found()
  programs += executable('openmp', 'programs/openmp.c', c_args: ompt_arguments, dependencies: openmp, override_options: with_lines, build_by_default: false)
  # The tests build these themselves, in several ways. Here they get the warnings and the lint.
  programs += static_library(
    'openmp-sources',
    'programs/openmp_copies.cpp', 'programs/openmp_edges.c', 'programs/openmp_loops.c', 'programs/openmp_plugin.c', 'openmp_suite/count_regions.c',
    c_args: ompt_arguments,
    dependencies: openmp,
    override_options: ['unity=off', 'optimization=0'],
    build_by_default: false,
  )
endif
mpi = dependency('ompi-c', required: false, include_type: 'system')
if mpi.found() and openmp.found()
  # Likewise.
  programs += static_library('mpi-sources', 'programs/mpi_job.c', dependencies: [mpi, openmp], override_options: ['unity=off'], build_by_default: false)
endif
if host_machine.cpu_family() == 'x86_64'
  programs += executable('fixed-addresses', 'programs/fixed_addresses.c', build_by_default: false)
  programs += shared_module('skewed-tsc', 'programs/skewed_tsc.cpp', build_by_default: false)
endif

# Suite: its file, and the sanitizers that it also runs under.
both = ['address', 'thread']
suites = {
  'api': ['runtime/api_test.cpp', both],
  'blame': ['eventlog/blame_test.cpp', ['address']],
  'clock': ['runtime/clock_test.cpp', []],
  'cpu-quota': ['runtime/cpu_quota_test.cpp', []],
  'deque': ['runtime/deque_test.cpp', both],
  'docs': ['docs_test.cpp', []],
  'endings': ['runtime/endings_test.cpp', []],
  'examples': ['examples_test.cpp', []],
  'flag': ['runtime/flag_test.cpp', []],
  'fold': ['runtime/fold_test.cpp', []],
  'forecast': ['tools/forecast_test.cpp', ['address']],
  'format': ['eventlog/format_test.cpp', ['address']],
  'graph': ['eventlog/graph_test.cpp', ['address']],
  'haskell': ['tools/haskell_test.cpp', []],
  'history': ['runtime/history_test.cpp', []],
  'host': ['runtime/host_test.cpp', []],
  'install': ['install_test.cpp', []],
  'layout': ['layout_test.cpp', []],
  'log-writer': ['runtime/log_writer_test.cpp', ['address']],
  'memory': ['tools/memory_test.cpp', []],
  'model': ['eventlog/model_test.cpp', ['address']],
  'names': ['tools/names_test.cpp', []],
  'other-runtimes': ['tools/other_runtimes_test.cpp', []],
  'output': ['runtime/output_test.cpp', []],
  'page': ['tools/page_test.cpp', []],
  'rank-clocks': ['eventlog/rank_clocks_test.cpp', ['address']],
  'reader': ['eventlog/reader_test.cpp', ['address']],
  'replay': ['eventlog/replay_test.cpp', ['address']],
  'ring': ['runtime/ring_test.cpp', []],
  'scheduler': ['runtime/scheduler_test.cpp', both],
  'settings': ['runtime/settings_test.cpp', []],
  'sleep': ['runtime/sleep_test.cpp', both],
  'stress': ['runtime/stress_test.cpp', both],
  'tool-input': ['tools/input_test.cpp', []],
  'topology': ['runtime/topology_test.cpp', []],
  'traced-scheduler': ['runtime/traced_scheduler_test.cpp', both],
  'repair': ['tools/repair_test.cpp', ['address']],
  'ts-check': ['tools/check_test.cpp', ['address']],
  'ts-cut': ['tools/cut_test.cpp', ['address']],
  'ts-dump': ['tools/dump_test.cpp', []],
  'ts-merge': ['tools/merge_test.cpp', ['address']],
  'ts-prof': ['tools/prof_test.cpp', []],
  'ts-record': ['tools/record_test.cpp', []],
  'ts-record-causes': ['tools/record_causes_test.cpp', []],
  'ts-record-forecast': ['tools/record_forecast_test.cpp', []],
  'ts-record-hosts': ['tools/record_hosts_test.cpp', []],
  'ts-record-kernel': ['tools/record_kernel_test.cpp', []],
  'ts-record-mpi': ['tools/record_mpi_test.cpp', []],
  'ts-record-openmp': ['tools/record_openmp_test.cpp', []],
  'ts-record-openmp-edges': ['tools/record_openmp_edges_test.cpp', []],
  'ts-record-outside': ['tools/record_outside_test.cpp', []],
  'ts-record-real': ['tools/record_real_test.cpp', []],
  'ts-record-runtimes': ['tools/record_runtimes_test.cpp', []],
  'ts-record-tree': ['tools/record_tree_test.cpp', []],
  'ts-stat': ['tools/stat_test.cpp', ['address']],
  'ts-stat-cpu': ['tools/stat_cpu_test.cpp', ['address']],
  'values': ['tools/values_test.cpp', ['address']],
  'ts-view': ['tools/view_test.cpp', []],
}

# 'address' comes with 'undefined'.
sanitizer = get_option('b_sanitize').split(',')[0]
test_sources = ['support/checks.cpp']
chosen_suites = []
foreach name, suite : suites
  if sanitizer == 'none' or sanitizer in suite[1]
    test_sources += suite[0]
    chosen_suites += name
  endif
endforeach

if sanitizer == 'none'
  foreach name : ['estimated_runs', 'history', 'job_accounts', 'wakers']
    test_sources += '../runtime/observer' / name + '.cpp'
  endforeach
endif

test_runner = executable(
  'run-tests',
  test_sources,
  cpp_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  # The runtime is linked in whole, so that tests reach its parts.
  objects: runtime_objects,
  # Apart, since it has doctest's implementation.
  link_whole: static_library('test-main', 'support/main.cpp', dependencies: [support_dep, doctest], override_options: ['optimization=0'], build_by_default: false),
  include_directories: runtime_includes,
  dependencies: [sanitizer == 'thread' ? [] : [exercise_dep, public_reader_dep], support_dep, doctest, runtime_needs],
  # Tests need no speed, and compile much faster so.
  override_options: ['optimization=0'],
  build_by_default: false,
)

needed_under = {
  'thread': ['ts-check', 'ts-dump'],
  'address': ['ts-check', 'ts-cut', 'ts-dump', 'ts-merge', 'ts-stat', 'green-threads', 'sort'],
}
needed = sanitizer == 'none' ? [programs, tools, examples, man_pages, layer_checks] : [programs[0]]
foreach program : tools + examples
  needed += program.name() in needed_under.get(sanitizer, []) ? [program] : []
endforeach
alias_target('test-programs', test_runner, needed)

foreach name : chosen_suites
  test(
    name,
    test_runner,
    args: ['--test-suite=' + name],
    depends: programs + tools + examples,
    env: {
      'TEST_SUITE': name,
      'TSAN_OPTIONS': 'halt_on_error=1 suppressions=' + meson.current_source_dir() / 'support/tsan.supp',
      'UBSAN_OPTIONS': 'halt_on_error=1 print_stacktrace=1',
    },
    timeout: 900,
    priority: name == 'install' ? 1 : 0,
  )
endforeach

# Without libFuzzer it is still compiled, so that it cannot rot.
if sanitizer != 'none' and cpp.get_id() == 'clang'
  executable('fuzz-reader', 'eventlog/fuzz_reader.cpp', link_args: '-fsanitize=fuzzer', dependencies: exercise_dep, build_by_default: false)
else
  static_library('fuzz-reader', 'eventlog/fuzz_reader.cpp', dependencies: exercise_dep, build_by_default: get_option('tests').enabled())
endif

subdir('bench')
