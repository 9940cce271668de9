boost = dependency('boost', include_type: 'system')
boost_context = dependency('boost', modules: ['context'], include_type: 'system')
hwloc = dependency('hwloc', version: '>=2.0', include_type: 'system')

modules_folder = get_option('libdir') / 'tscope'

# For all that ts-record brings into a program, which has no C++ runtime to unwind or guard with.
# Sections let the linker leave out what is not used.
libc_only = ['-fno-exceptions', '-fno-rtti', '-fno-threadsafe-statics', '-ffunction-sections', '-fdata-sections']

# Folder: its sources, the layers that it may include, and what else it needs.
layers = {
  'support': {
    'sources': [
      'cpu_mask', 'environment', 'executable', 'host_guard', 'loaded_object', 'log_path',
      'service_thread', 'supervisor', 'warn',
    ],
    'arguments': libc_only,
  },
  'clock': {
    'sources': ['conversion', 'counter', 'cpu_offsets', 'timebase'],
    'uses': ['support'],
    'arguments': libc_only,
  },
  'topology': {
    'sources': ['machine_by_hwloc', 'thread_pin', 'topology'],
    'uses': ['support'],
    'needs': [hwloc],
  },
  'sampler': {
    'sources': ['thread_sampler'],
    'uses': ['support'],
    'arguments': libc_only,
  },
  'trace': {
    'sources': [
      'api_contexts', 'api_counters', 'api_engines', 'api_futures', 'api_gates', 'api_gc',
      'api_sparks', 'api_user', 'arena', 'attachment', 'board', 'endings', 'engine', 'flusher',
      'log_file', 'log_writer', 'names', 'passes', 'preamble', 'process_facts',
      'recorder_start', 'relatives', 'session', 'settings', 'thread_setup',
    ],
    'uses': ['support', 'clock', 'sampler', 'topology'],
    'needs': [boost, format_dep.partial_dependency(includes: true)],
    'arguments': libc_only + [
      version_define,
      '-DTSCOPE_RECORDER_PATH="@0@"'.format(get_option('prefix') / modules_folder / 'tscope-recorder'),
    ],
  },
  # Like any other runtime, it sees the tracer through trace.h alone.
  'scheduler': {
    'sources': [
      'context', 'context_store', 'engine', 'fiber', 'fork_join', 'future_core', 'placement', 'pool',
      'waiters',
    ],
    'uses': ['support', 'topology'],
    'needs': [boost_context],
    'arguments': ['-DPROFILE_PARALLEL', '-DTSCOPE_BUILDING_SCHEDULER_'],
  },
}

layer_includes = {}
layer_libraries = {}
runtime_objects = [format_library.extract_all_objects(recursive: false)]
foreach name, layer : layers
  layer_includes += {name: include_directories(name)}
  includes = [public_includes]
  foreach used : layer.get('uses', [])
    includes += layer_includes[used]
  endforeach
  sources = []
  foreach source : layer['sources']
    sources += name / source + '.cpp'
  endforeach
  built = static_library(
    'tscope-' + name,
    sources,
    include_directories: includes,
    implicit_include_directories: false,
    dependencies: [threads] + layer.get('needs', []),
    cpp_args: ['-fno-semantic-interposition'] + layer.get('arguments', []),
    gnu_symbol_visibility: 'inlineshidden',
    build_by_default: false,
  )
  layer_libraries += {name: built}
  runtime_objects += built.extract_all_objects(recursive: false)
endforeach

runtime_needs = [threads, hwloc, boost_context]
tracer_api = meson.project_source_root() / 'packaging/tracer-api.list'

tscope_library = library(
  'tscope',
  objects: runtime_objects,
  include_directories: public_includes,
  # Without their include paths, which would end up in tscope.pc.
  dependencies: [threads, hwloc.partial_dependency(link_args: true), boost_context.partial_dependency(link_args: true)],
  link_language: 'cpp',
  # nodelete: the flusher and the signal handlers must outlive a dlclose.
  link_args: ['-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,--dynamic-list=' + tracer_api, '-Wl,--version-script=' + exports],
  link_depends: [exports, tracer_api],
  version: meson.project_version(),
  install: true,
)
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
ompt_arguments = []
if not cpp.has_header('omp-tools.h')
  found = run_command('sh', '-c', 'ls -dv /usr/lib*/llvm*/lib/clang/*/include/omp-tools.h /usr/lib*/clang/*/include/omp-tools.h', check: false)
  foreach header : found.stdout().split()
    ompt_arguments = ['-idirafter' + import('fs').parent(header)]
  endforeach
endif
has_ompt = cpp.has_header('omp-tools.h', args: ompt_arguments)

libdw = dependency('libdw', required: not meson.is_cross_build(), include_type: 'system')
if not libdw.found()
  subdir_done()
endif

# The recorder and the adapters are built beside the library, where it and ts-record look for them.
symbols_includes = include_directories('symbols')
symbols_dep = declare_dependency(
  include_directories: symbols_includes,
  dependencies: libdw,
  link_with: static_library(
    'tscope-symbols',
    'symbols/debug_info.cpp', 'symbols/module.cpp', 'symbols/symbol_table.cpp',
    include_directories: layer_includes['support'],
    implicit_include_directories: false,
    dependencies: libdw,
  ),
)
# The tracer without the scheduler, and without hwloc.
bare_tracer_objects = [
  format_library.extract_all_objects(recursive: false),
  static_library(
    'tscope-topology-as-told',
    'topology/machine_as_told.cpp', 'topology/thread_pin.cpp',
    include_directories: layer_includes['support'],
    implicit_include_directories: false,
    cpp_args: libc_only,
    gnu_symbol_visibility: 'inlineshidden',
  ).extract_all_objects(recursive: false),
]
foreach name : ['support', 'clock', 'sampler', 'trace']
  bare_tracer_objects += layer_libraries[name].extract_all_objects(recursive: false)
endforeach

recorder = executable(
  'tscope-recorder',
  'recorder/address_space.cpp', 'recorder/host_watch.cpp', 'recorder/main.cpp', 'recorder/sample_feed.cpp',
  'recorder/site_resolver.cpp', 'recorder/stack_namer.cpp', 'recorder/unwinder.cpp',
  include_directories: [public_includes, reader_includes, layer_includes['support'], layer_includes['clock'], layer_includes['sampler'], layer_includes['trace']],
  implicit_include_directories: false,
  objects: bare_tracer_objects,
  dependencies: [symbols_dep, boost, threads],
  install: true,
  install_dir: modules_folder,
)

# Whatever these two need of the C++ library is linked in, and hidden.
libc_only_linking = ['-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections', '-Wl,--exclude-libs,ALL', '-Wl,-z,now', '-Wl,-z,nodelete']
libc_only_linking += '-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset'
in_the_host = files('support/no_exceptions.cpp', 'support/unseen_copies.cpp')

# A library apart from the adapters, so that a libtscope which the program links comes before it.
bare_tracer = shared_library(
  'tscope-tracer',
  in_the_host,
  objects: bare_tracer_objects,
  dependencies: threads,
  link_args: libc_only_linking + ['-Wl,--version-script=' + exports],
  link_depends: exports,
  install: true,
  install_dir: modules_folder,
)

adapters = {
  'common': ['blocks', 'call_sites', 'dynamic_info', 'log_gap', 'other_tracers'],
  'pthread': ['barriers', 'locks', 'system_waits', 'threads', 'waits'],
  'system': ['children', 'memory_locks'],
  'openmp': ['conjunction', 'dependences', 'libomp_swap', 'openmp_runtime', 'task', 'team_member', 'unseen_openmp'],
  'gomp': ['events', 'mutexes', 'regions', 'targets', 'taskloops', 'tasks', 'work_shares'],
  'ompt': has_ompt ? ['callbacks', 'depend_clauses', 'gomp_entries', 'hard_pause', 'mutexes', 'tool'] : [],
}
adapter_sources = ['adapters/process.cpp', in_the_host]
foreach folder, names : adapters
  foreach name : names
    adapter_sources += 'adapters' / folder / name + '.cpp'
  endforeach
endforeach
preload_exports = meson.project_source_root() / 'packaging/preload.map'

# Like any other runtime, the adapters see the tracer through trace.h alone.
preload = shared_library(
  'tscope-preload',
  adapter_sources,
  cpp_args: [libc_only, '-DPROFILE_PARALLEL', '-U_FORTIFY_SOURCE', ompt_arguments, has_ompt ? '-DTSCOPE_HAS_OMPT' : []],
  include_directories: [public_includes, format_includes, layer_includes['support'], include_directories('adapters', 'adapters/common', 'adapters/openmp', 'adapters/pthread')],
  implicit_include_directories: false,
  link_with: [bare_tracer, layer_libraries['support']],
  dependencies: [boost, threads, dependency('dl')],
  gnu_symbol_visibility: 'inlineshidden',
  link_args: libc_only_linking + ['-Wl,--version-script=' + preload_exports],
  link_depends: preload_exports,
  install: true,
  install_dir: modules_folder,
  install_rpath: '$ORIGIN',
)
