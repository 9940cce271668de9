boost = dependency('boost', include_type: 'system')
boost_context = dependency('boost', modules: ['context'], include_type: 'system')
hwloc = dependency('hwloc', version: '>=2.0', include_type: 'system')

modules_folder = get_option('libdir') / 'tscope'

# For all that ts-record brings into a program, which has no C++ runtime to unwind or guard with.
# Sections let the linker leave out what is not used.
libc_only = ['-fno-exceptions', '-fno-rtti', '-fno-threadsafe-statics', '-ffunction-sections', '-fdata-sections']

# Folder: the layers that it uses, which come before it, and its sources. Like any other runtime, the
# scheduler sees the tracer through trace.h alone. The adapters add support/adapter_calls.hpp.
layers = {
  'support': [['format'], ['cpu_mask', 'environment', 'host_guard', 'loaded_object', 'log_path', 'recorder_link', 'service_thread', 'warn']],
  'clock': [['support'], ['conversion', 'counter', 'cpu_offsets', 'timebase']],
  'topology': [['support'], ['machine_by_hwloc', 'thread_pin', 'topology']],
  'kernel': [['support'], ['accounts', 'cpu_quota']],
  'sampler': [['support'], ['thread_sampler']],
  'trace/shared': [['clock', 'kernel', 'sampler'], ['held_forks', 'names', 'settings', 'shared_state']],
  'trace/fold': [['trace/shared'], ['folder', 'folders', 'sums']],
  'trace/output': [['trace/fold'], ['account_log', 'log_file', 'log_writer', 'preamble', 'process_facts', 'relatives', 'run_sums', 'size_limit']],
  'trace/session': [['trace/output'], ['accountant', 'arena', 'endings', 'flusher', 'passes', 'recorder_start', 'session', 'snapshots']],
  'trace/engine': [['trace/session', 'topology'], ['attachment', 'engine', 'reminders', 'thread_setup']],
  'trace/api': [['trace/engine'], ['calls', 'contexts', 'counters', 'engines', 'forks', 'futures', 'gates', 'gc', 'life', 'locks', 'scopes', 'sparks', 'user', 'wake_ups', 'work_shares']],
  'scheduler': [['topology', 'kernel'], ['context', 'context_store', 'engine', 'fiber', 'fork_join', 'future_core', 'placement', 'pool', 'spark_deque', 'waiters']],
  'symbols': [['support'], ['debug_info', 'go_table', 'module', 'symbol_table', 'variables']],
  'languages/python': [['support'], ['frames']],
  'languages': [['symbols', 'kernel', 'languages/python'], ['go', 'haskell', 'java', 'languages', 'node', 'python', 'rust']],
  'recorder/threads': [['trace/fold'], ['channels', 'estimated_runs', 'history', 'history_wakes', 'job_accounts', 'numbering', 'row', 'row_hooks', 'rows', 'wakers']],
  'recorder/instructions': [['format'], ['aarch64', 'inspection', 'loops', 'machine', 'x86_64']],
  'recorder/stacks': [['recorder/threads', 'recorder/instructions', 'languages'], ['address_space', 'jit_map', 'job_code', 'mapped_files', 'namer', 'sample_namer', 'script_sampler', 'site_resolver', 'stack_namer', 'unwinder', 'use_finder']],
  'recorder/sources': [['recorder/stacks'], ['buffer_reader', 'census', 'entrance', 'hook_buffers', 'job_sources', 'joined_process', 'perf_decoder', 'perf_records', 'perf_rings', 'sleeping_calls', 'tracepoints']],
  'recorder/output': [['recorder/sources', 'trace/output'], ['blocks', 'growing_log', 'job_log']],
  'recorder/flight': [['recorder/output', 'rewrite'], ['flight_recorder', 'ring_log']],
  'recorder': [['recorder/flight', 'trace/session'], ['main', 'watcher']],
  'adapters/common': [['support'], ['blocks', 'call_chain', 'call_sites', 'dynamic_info', 'frame_rules', 'log_gap', 'other_tracers']],
  'adapters/pthread': [['adapters/common', 'kernel', 'languages/python'], ['barriers', 'calls', 'channels', 'descriptor_keys', 'descriptors', 'held_locks', 'input_output', 'locks', 'polls', 'python_waits', 'signals', 'spins', 'streams', 'system_waits', 'threads', 'waits']],
  'adapters/system': [['adapters/common'], ['memory_locks', 'signal_stacks']],
  'adapters/openmp': [['adapters/pthread'], ['conjunction', 'dependences', 'jumps', 'loops', 'openmp_runtime', 'task', 'team_member', 'unseen_openmp']],
  'adapters/gomp': [['adapters/openmp'], ['events', 'loops', 'mutexes', 'regions', 'targets', 'taskloops', 'tasks', 'work_shares']],
  'adapters/ompt': [['adapters/openmp'], ['callbacks', 'depend_clauses', 'gomp_entries', 'hard_pause', 'loops', 'mutexes', 'tool']],
  'adapters/tbb': [['adapters/openmp'], ['calls', 'collector', 'task_types', 'tasks']],
  'as_cpus': [['adapters/common'], ['told_cpus']],
  'mpi': [['support'], ['calls', 'library', 'messages', 'wrappers']],
  'adapters/mpi': [['adapters/pthread', 'mpi'], ['hooks']],
  'adapters': [['adapters/gomp', 'adapters/mpi', 'adapters/tbb'], ['process']],
}
layers_by_tree += {'runtime': layers}

sources_of = {}
foreach folder, layer : layers
  sources = []
  foreach name : layer[1]
    sources += files(folder / name + '.cpp')
  endforeach
  sources_of += {folder: sources}
endforeach

runtime_includes = [public_includes, eventlog_includes, include_directories('.')]
tracer_arguments = libc_only + [
  version_define,
  '-DTSCOPE_RECORDER_PATH="@0@"'.format(get_option('prefix') / modules_folder / 'tscope-recorder'),
]

# Packing the fields of an event into vectors takes more instructions than it saves.
scalar_fields = cpp.get_supported_arguments('-fno-tree-slp-vectorize')
# A distribution's stack protector would add to every event and fork.
unguarded = ['-fno-stack-protector']

# Library: its layers, its arguments, what it needs, and how it is compiled.
libraries = {}
runtime_objects = [format_library.extract_all_objects(recursive: false)]
foreach name, parts : {
  'support': [['support', 'kernel'], libc_only, [], as_one_file],
  'topology': [['topology'], [], [hwloc], as_one_file],
  'session': [['clock', 'sampler', 'trace/shared', 'trace/output', 'trace/session', 'trace/engine'], tracer_arguments, [boost], as_one_file],
  'fold': [['trace/fold'], tracer_arguments + scalar_fields, [boost], as_one_file],
  'api': [['trace/api'], tracer_arguments + scalar_fields + unguarded, [boost], []],
  'scheduler': [['scheduler'], ['-DPROFILE_PARALLEL', '-DTSCOPE_BUILDING_SCHEDULER_', unguarded], [boost_context], []],
}
  sources = []
  foreach folder : parts[0]
    sources += sources_of[folder]
  endforeach
  built = static_library(
    'tscope-' + name,
    sources,
    include_directories: runtime_includes,
    cpp_args: ['-fno-semantic-interposition'] + parts[1],
    dependencies: [threads] + parts[2],
    override_options: parts[3],
    gnu_symbol_visibility: 'inlineshidden',
    build_by_default: false,
  )
  libraries += {name: built}
  runtime_objects += built.extract_all_objects(recursive: false)
endforeach

runtime_needs = [threads, hwloc, boost_context]
tracer_api = meson.project_source_root() / 'packaging/tracer-api.list'

tscope_parts = {
  'objects': runtime_objects,
  'include_directories': public_includes,
  # Without their include paths, which would end up in tscope.pc.
  'dependencies': [threads, hwloc.partial_dependency(link_args: true), boost_context.partial_dependency(link_args: true)],
  'link_language': 'cpp',
  # nodelete: the flusher and the signal handlers must outlive a dlclose.
  'link_args': ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,--dynamic-list=' + tracer_api, '-Wl,--version-script=' + exports],
  'link_depends': [exports, tracer_api],
  # It goes up when a program that was linked with the last one could fail with this one.
  'soversion': 1,
  'install': true,
}
tscope_library = is_shared ? shared_library('tscope', kwargs: tscope_parts) : library('tscope', kwargs: tscope_parts)
# A C program that links the static library does not get these from its compiler.
cpp_runtime = ['-lstdc++', '-lm']
is_static = get_option('default_library') == 'static'
tscope_dep = declare_dependency(
  include_directories: public_includes,
  link_with: tscope_library,
  link_args: is_static ? cpp_runtime : [],
  dependencies: threads,
)
meson.override_dependency('tscope', tscope_dep)

if not build_tools
  subdir_done()
endif

# Distributions keep omp-tools.h among Clang's own headers, which must not come before the compiler's.
clang = find_program('clang', required: false, native: true)
ompt_arguments = clang.found() ? ['-idirafter' + run_command(clang, '-print-resource-dir', check: true).stdout().strip() / 'include'] : []
has_ompt = cpp.has_header('omp-tools.h', args: ompt_arguments)
summary('ts-record traces programs on libomp', has_ompt, bool_yn: true)

libdw = dependency('libdw', required: not meson.is_cross_build(), include_type: 'system')
if not libdw.found()
  subdir_done()
endif

# The tracer without the scheduler, and without hwloc.
bare_tracer_objects = [
  format_library.extract_all_objects(recursive: false),
  static_library(
    'tscope-topology-as-told',
    'topology/machine_as_told.cpp', 'topology/thread_pin.cpp',
    include_directories: runtime_includes,
    cpp_args: libc_only,
    gnu_symbol_visibility: 'inlineshidden',
    override_options: as_one_file,
  ).extract_all_objects(recursive: false),
]
foreach name : ['support', 'fold', 'session', 'api']
  bare_tracer_objects += libraries[name].extract_all_objects(recursive: false)
endforeach

# Its own declaration of basename clashes with glibc's.
libiberty = declare_dependency(dependencies: cpp.find_library('iberty'), compile_args: '-DHAVE_DECL_BASENAME=1')

zydis = cpp.find_library('Zydis', has_headers: 'Zydis/Zydis.h')

# Library: its layers. Each compiles as one file.
recorder_libraries = {}
foreach name, folders : {
  'threads': ['recorder/threads'],
  'instructions': ['recorder/instructions'],
  'stacks': ['symbols', 'languages/python', 'languages', 'recorder/stacks'],
  'sources': ['recorder/sources'],
  'output': ['recorder/output', 'recorder/flight'],
}
  sources = []
  foreach folder : folders
    sources += sources_of[folder]
  endforeach
  recorder_libraries += {
    name: static_library(
      'tscope-recorder-' + name,
      sources,
      include_directories: runtime_includes,
      dependencies: [libdw, libiberty, zydis, boost, threads, rewrite_dep],
      override_options: as_one_file,
      build_by_default: false,
    ),
  }
endforeach

# The recorder and the adapters are built beside the library, where it and ts-record look for them.
recorder = executable(
  'tscope-recorder',
  sources_of['recorder'],
  link_with: [recorder_libraries['output'], recorder_libraries['sources'], recorder_libraries['stacks'], recorder_libraries['instructions'], recorder_libraries['threads']],
  include_directories: runtime_includes,
  objects: bare_tracer_objects,
  dependencies: [libdw, libiberty, zydis, boost, threads, rewrite_dep],
  override_options: as_one_file,
  install: true,
  install_dir: modules_folder,
)

# Whatever the hooks need of the C++ library is linked in, and hidden.
libc_only_linking = ['-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections', '-Wl,--exclude-libs,ALL', '-Wl,-z,now', '-Wl,-z,nodelete']
# Each further segment slows the start of every process.
libc_only_linking += '-Wl,-z,noseparate-code'
libc_only_linking += '-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset'
in_the_host = files('support/no_exceptions.cpp', 'support/unseen_copies.cpp')

adapter_sources = in_the_host + sources_of['languages/python']
foreach folder, sources : sources_of
  if folder.startswith('adapters') and (has_ompt or folder != 'adapters/ompt')
    adapter_sources += sources
  endif
endforeach
preload_exports = meson.project_source_root() / 'packaging/preload.map'

hooks = shared_library(
  'tscope-hooks',
  adapter_sources,
  objects: bare_tracer_objects,
  cpp_args: [libc_only, '-DPROFILE_PARALLEL', '-U_FORTIFY_SOURCE', unguarded, ompt_arguments, has_ompt ? '-DTSCOPE_HAS_OMPT' : []],
  include_directories: runtime_includes,
  override_options: as_one_file,
  dependencies: [boost, threads, dependency('dl')],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: libc_only_linking + ['-Wl,--version-script=' + preload_exports],
  link_depends: preload_exports,
  install: true,
  install_dir: modules_folder,
)

mpi_wrappers = shared_library(
  'tscope-mpi',
  sources_of['mpi'],
  cpp_args: libc_only,
  include_directories: runtime_includes,
  link_with: hooks,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: as_one_file,
  link_args: ['-static-libstdc++', '-static-libgcc', '-Wl,-z,now', '-Wl,-Bsymbolic-functions'],
  install: true,
  install_dir: modules_folder,
  install_rpath: '$ORIGIN',
)

as_cpus = shared_library(
  'tscope-as-cpus',
  sources_of['as_cpus'], 'adapters/common/dynamic_info.cpp', 'support/loaded_object.cpp', in_the_host,
  cpp_args: libc_only,
  include_directories: runtime_includes,
  gnu_symbol_visibility: 'inlineshidden',
  link_args: libc_only_linking,
  install: true,
  install_dir: modules_folder,
)

# What ts-record preloads. Each is empty, and has glibc's loader put a library in its place. musl's
# loader, which would stop at that library, does not know how.
preloads = []
foreach name, library : {'preload': hooks, 'preload-mpi': mpi_wrappers, 'preload-as-cpus': as_cpus}
  preloads += shared_module(
    'tscope-' + name,
    'adapters/preload.c',
    link_args: ['-nostdlib', '-Wl,-z,noseparate-code,-z,norelro', '-Wl,--auxiliary=$ORIGIN/lib@0@.so'.format(library.name())],
    link_depends: library,
    install: true,
    install_dir: modules_folder,
  )
endforeach
