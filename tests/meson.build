# Tests need no speed, and compile much faster without it.
unoptimised = as_one_file + ['optimization=0']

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
    override_options: unoptimised,
    build_by_default: false,
  ),
)

exercise_dep = declare_dependency(
  dependencies: [analysis_dep, index_dep, support_dep],
  link_with: [
    static_library('test-exercise', 'support/exercise.cpp', dependencies: [analysis_dep, support_dep], override_options: unoptimised, build_by_default: false),
    static_library(
      'test-exercise-recorder',
      'support/exercise_recorder.cpp', '../runtime/recorder/flight/ring_log.cpp', sources_of['recorder/threads'], sources_of['recorder/instructions'],
      include_directories: runtime_includes,
      dependencies: [support_dep, boost, zydis],
      override_options: unoptimised,
      build_by_default: false,
    ),
  ],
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
# Lazy binding would hide how much stack a hook takes.
programs += executable('fragile-host', 'programs/fragile_host.c', dependencies: threads, link_args: '-Wl,-z,now', build_by_default: false)
cpu_users = executable('cpu-users', 'programs/cpu_users.c', dependencies: [threads, dependency('dl')], override_options: with_lines, build_by_default: false)
thread_shapes = executable('thread-shapes', 'programs/thread_shapes.cpp', dependencies: threads, override_options: with_lines, build_by_default: false)
what_ifs = executable('what-ifs', 'programs/what_ifs.cpp', dependencies: threads, override_options: with_lines, build_by_default: false)
programs += executable('convoy', 'programs/convoy.cpp', dependencies: threads, override_options: with_lines, build_by_default: false)
programs += [thread_shapes, what_ifs]
programs += executable('busy-shapes', 'programs/busy_shapes.cpp', dependencies: threads, override_options: with_lines, build_by_default: false)
programs += executable('thread-shapes-plain', 'programs/thread_shapes.cpp', dependencies: threads, override_options: with_lines + ['optimization=0'], build_by_default: false)
programs += executable('two-processes', 'programs/two_processes.c', dependencies: threads, override_options: with_lines, build_by_default: false)
programs += executable('wake-ups', 'programs/wake_ups.c', dependencies: [threads, dependency('dl')], build_by_default: false)
programs += executable('lost-library', 'programs/lost_library.c', dependencies: [threads, dependency('dl')], override_options: with_lines, build_by_default: false)
programs += executable('slow-function', 'programs/slow_function.c', dependencies: threads, override_options: with_lines, build_by_default: false)
unprivileged = executable('unprivileged', 'programs/unprivileged.c', build_by_default: false)
programs += executable('process-tree', 'programs/process_tree.c', dependencies: threads, override_options: with_lines, build_by_default: false)
made_up_log = executable('made-up-log', 'programs/made_up_log.cpp', dependencies: eventlog_dep, build_by_default: false)
programs += [cpu_users, unprivileged, made_up_log]
tbb = dependency('tbb', required: false, include_type: 'system')
if tbb.found()
  programs += executable('tbb-tasks', 'programs/tbb_tasks.cpp', cpp_args: '-g', dependencies: [tbb, threads], build_by_default: false)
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

# Suite: its file, its speed, and the sanitizers that it also runs under. `./dev check` runs the quick
# ones. `./dev test` adds the real ones, and the long ones, which start first. One that is 'alone'
# measures what other tests on the same CPUs would disturb.
suites = {
  'api': ['runtime/api_test.cpp', ['quick', 'address', 'thread']],
  'blame': ['eventlog/blame_test.cpp', ['quick', 'address']],
  'clock': ['runtime/clock_test.cpp', ['real']],
  'cpu-quota': ['runtime/cpu_quota_test.cpp', ['quick']],
  'deque': ['runtime/deque_test.cpp', ['real', 'address', 'thread']],
  'docs': ['docs_test.cpp', ['real']],
  'endings': ['runtime/endings_test.cpp', ['real']],
  'examples': ['examples_test.cpp', ['real']],
  'flag': ['runtime/flag_test.cpp', ['real']],
  'fold': ['runtime/fold_test.cpp', ['long', 'address']],
  'held-forks': ['runtime/held_forks_test.cpp', ['quick', 'address']],
  'forecast': ['tools/forecast_test.cpp', ['quick', 'address']],
  'format': ['eventlog/format_test.cpp', ['quick', 'address']],
  'fuzzed': ['runtime/fuzzed_test.cpp', ['quick', 'address']],
  'graph': ['eventlog/graph_test.cpp', ['quick', 'address']],
  'haskell': ['tools/haskell_test.cpp', ['real']],
  'history': ['runtime/history_test.cpp', ['quick', 'address']],
  'host': ['runtime/host_test.cpp', ['real']],
  'install': ['install_test.cpp', ['install']],
  'instructions': ['runtime/instructions_test.cpp', ['quick', 'address']],
  'layout': ['layout_test.cpp', ['quick']],
  'log-writer': ['runtime/log_writer_test.cpp', ['quick', 'address']],
  'many-cpus': ['many_cpus_test.cpp', ['emulated']],
  'memory': ['tools/memory_test.cpp', ['real']],
  'model': ['eventlog/model_test.cpp', ['quick', 'address']],
  'names': ['tools/names_test.cpp', ['real']],
  'other-runtimes': ['tools/other_runtimes_test.cpp', ['real']],
  'output': ['runtime/output_test.cpp', ['real']],
  'page': ['tools/page_test.cpp', ['long', 'alone']],
  'rank-clocks': ['eventlog/rank_clocks_test.cpp', ['quick', 'address']],
  'reader': ['eventlog/reader_test.cpp', ['quick', 'address']],
  'repair': ['tools/repair_test.cpp', ['real', 'address']],
  'replay': ['eventlog/replay_test.cpp', ['quick', 'address']],
  'ring': ['runtime/ring_test.cpp', ['real', 'address']],
  'scheduler': ['runtime/scheduler_test.cpp', ['quick', 'address', 'thread']],
  'settings': ['runtime/settings_test.cpp', ['quick']],
  'sleep': ['runtime/sleep_test.cpp', ['quick', 'address', 'thread']],
  'stress': ['runtime/stress_test.cpp', ['real', 'address', 'thread']],
  'tool-input': ['tools/input_test.cpp', ['quick']],
  'topology': ['runtime/topology_test.cpp', ['quick']],
  'traced-scheduler': ['runtime/traced_scheduler_test.cpp', ['quick', 'address', 'thread']],
  'ts-check': ['tools/check_test.cpp', ['quick', 'address']],
  'ts-cut': ['tools/cut_test.cpp', ['quick', 'address']],
  'ts-dump': ['tools/dump_test.cpp', ['quick']],
  'ts-merge': ['tools/merge_test.cpp', ['quick', 'address']],
  'ts-prof': ['tools/prof_test.cpp', ['real']],
  'ts-record': ['tools/record_test.cpp', ['real']],
  'ts-record-busy': ['tools/record_busy_test.cpp', ['real', 'alone']],
  'ts-record-causes': ['tools/record_causes_test.cpp', ['long']],
  'ts-record-forecast': ['tools/record_forecast_test.cpp', ['real']],
  'ts-record-harm': ['tools/record_harm_test.cpp', ['real']],
  'ts-record-hosts': ['tools/record_hosts_test.cpp', ['real']],
  'ts-record-kernel': ['tools/record_kernel_test.cpp', ['long', 'alone']],
  'ts-record-machines': ['tools/record_machines_test.cpp', ['real']],
  'ts-record-mpi': ['tools/record_mpi_test.cpp', ['long']],
  'ts-record-openmp': ['tools/record_openmp_test.cpp', ['real']],
  'ts-record-openmp-edges': ['tools/record_openmp_edges_test.cpp', ['real']],
  'ts-record-outside': ['tools/record_outside_test.cpp', ['real', 'address']],
  'ts-record-real': ['tools/record_real_test.cpp', ['real']],
  'ts-record-runtimes': ['tools/record_runtimes_test.cpp', ['real']],
  'ts-record-languages': ['tools/record_languages_test.cpp', ['real']],
  'ts-record-tbb': ['tools/record_tbb_test.cpp', ['real']],
  'ts-record-wakers': ['tools/record_wakers_test.cpp', ['real']],
  'ts-record-tree': ['tools/record_tree_test.cpp', ['long']],
  'ts-scale': ['tools/scale_test.cpp', ['quick', 'address']],
  'ts-scale-runs': ['tools/record_scale_test.cpp', ['real']],
  'ts-stat': ['tools/stat_test.cpp', ['quick', 'address']],
  'ts-stat-answers': ['tools/stat_answers_test.cpp', ['quick', 'address']],
  'ts-sql': ['tools/sql_test.cpp', ['real']],
  'ts-stat-busy': ['tools/stat_busy_test.cpp', ['quick', 'address']],
  'ts-stat-cpu': ['tools/stat_cpu_test.cpp', ['quick', 'address']],
  'ts-view': ['tools/view_test.cpp', ['long']],
  'values': ['tools/values_test.cpp', ['quick', 'address']],
}

# 'address' comes with 'undefined'.
sanitizer = get_option('b_sanitize').split(',')[0]
chosen_suites = {}
# Each part compiles as one file, and a change to the analysis leaves all but one of them alone.
parts = {'eventlog': [], 'runtime': [], 'tools': [], 'record': [], '.': ['support/checks.cpp']}
foreach name, suite : suites
  if sanitizer == 'none' or sanitizer in suite[1]
    chosen_suites += {name: suite[1]}
    part = suite[0].startswith('tools/record') ? 'record' : fs.parent(suite[0])
    parts += {part: parts[part] + suite[0]}
  endif
endforeach

test_libraries = []
foreach name, sources : parts + {'main': ['support/main.cpp']}
  # Only the runtime's tests compile code of ours that no library or command has.
  sanitizing = name == 'runtime' ? [] : '-fno-sanitize=all'
  test_libraries += sources.length() == 0 ? [] : static_library(
    'tests-of-' + name.underscorify(),
    sources,
    cpp_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS', sanitizing],
    include_directories: runtime_includes,
    dependencies: [support_dep.partial_dependency(includes: true, compile_args: true), doctest, runtime_needs],
    override_options: unoptimised,
    build_by_default: false,
  )
endforeach

test_runner = executable(
  'run-tests',
  # The runtime is linked in whole, so that tests reach its parts.
  objects: runtime_objects,
  link_whole: test_libraries,
  link_language: 'cpp',
  dependencies: [sanitizer == 'thread' ? [] : [exercise_dep, public_reader_dep], support_dep, runtime_needs],
  build_by_default: false,
)

# What each kind of suite runs.
everything = [test_runner, programs, tools, examples, man_pages, layer_checks]
alias_target('for-tests', everything)
foreach kind, names : {
  'quick': ['green-threads', 'sort', 'scenarios'],
  'address': ['green-threads', 'sort', 'mandelbrot', 'scenarios', 'made-up-log', 'process-tree', 'unprivileged', 'cpu-users', 'plain-threads'],
  'thread': ['ts-check', 'ts-dump', 'scenarios'],
}
  needed = kind == 'thread' ? [] : [tools, man_pages, layer_checks]
  foreach program : tools + examples + programs
    needed += program.name() in names ? [program] : []
  endforeach
  alias_target('for-' + kind, test_runner, needed)
endforeach

foreach name, kinds : chosen_suites
  test(
    name,
    test_runner,
    args: ['--test-suite=' + name],
    suite: kinds,
    depends: programs + tools + examples,
    env: {
      'TSAN_OPTIONS': 'halt_on_error=1 suppressions=' + meson.current_source_dir() / 'support/tsan.supp',
      'UBSAN_OPTIONS': 'halt_on_error=1 print_stacktrace=1',
    },
    timeout: 900,
    is_parallel: 'alone' not in kinds,
    priority: ('long' in kinds).to_int() + ('alone' in kinds).to_int(),
  )
endforeach

# Without libFuzzer it is still compiled, so that it cannot rot.
if '-fsanitize=fuzzer-no-link' in get_option('cpp_args')
  executable('fuzz-reader', 'eventlog/fuzz_reader.cpp', link_args: '-fsanitize=fuzzer', objects: runtime_objects, dependencies: [exercise_dep, runtime_needs], build_by_default: false)
else
  static_library('fuzz-reader', 'eventlog/fuzz_reader.cpp', dependencies: exercise_dep, build_by_default: get_option('tests').enabled())
endif

subdir('bench')
