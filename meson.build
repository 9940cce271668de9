project(
  'tscope',
  'cpp', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  # Without b_ndebug, newer Mesons have the standard library check every index.
  default_options: ['cpp_std=c++20', 'c_std=c99', 'buildtype=debugoptimized', 'b_ndebug=true', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')
strict_warnings = cpp.get_supported_arguments(
  '-Wconversion', '-Wsign-conversion', '-Wshadow', '-Wold-style-cast', '-Wnon-virtual-dtor',
  '-Woverloaded-virtual', '-Wimplicit-fallthrough', '-Wformat=2', '-Wundef', '-Wmissing-declarations',
  '-Wduplicated-cond', '-Wlogical-op',
)
add_project_arguments(strict_warnings, language: 'cpp')
add_project_arguments('-Wconversion', '-Wshadow', '-Wstrict-prototypes', language: 'c')

# libstdc++ 12 itself calls a function that it deprecates, and Clang blames whoever sorts.
if cpp.get_id() == 'clang' and cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <version>') == '12'
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif

# Intel's Skylake family cannot cache the decoding of a jump that crosses 32 bytes.
if host_machine.cpu_family() == 'x86_64'
  aligned_jumps = '-mbranches-within-32B-boundaries'
  add_project_arguments(cpp.first_supported_argument(aligned_jumps, '-Wa,' + aligned_jumps), language: 'cpp')
endif

# Parts of the runtime have no type information for this check to find.
if 'undefined' in get_option('b_sanitize')
  add_project_arguments('-fno-sanitize=vptr', language: 'cpp')
endif

# For a sanitizer's reports.
if get_option('b_sanitize') != 'none' and not get_option('debug')
  add_project_arguments('-g1', language: 'cpp')
endif

version_define = '-DTSCOPE_VERSION="@0@"'.format(meson.project_version())
public_includes = include_directories('include')
threads = dependency('threads')
exports = meson.current_source_dir() / 'packaging/exports.map'
# Only for a plain shared_library does pkg-config not ask a user for the headers of our dependencies.
is_shared = get_option('default_library') == 'shared'
build_tools = get_option('tools').disable_auto_if(meson.is_subproject()).allowed()

# Most of a file's time goes on the standard headers, so this builds three times as fast. GCC then
# inlines less, so the code on the path of an event or a fork does without it.
as_one_file = ['unity=on', 'unity_size=1000']

layers_by_tree = {}
subdir('eventlog')
subdir('runtime')
if build_tools
  subdir('tools')
endif

# A layer may include those that it uses, and all that they may.
below = {}
layer_checks = []
foreach tree, layers : layers_by_tree
  rules = []
  foreach folder, layer : layers
    allowed = layer[0]
    foreach used : layer[0]
      foreach further : below[used]
        allowed += further in allowed ? [] : [further]
      endforeach
    endforeach
    below += {folder: allowed}
    rules += folder + ':' + ','.join(allowed)
  endforeach
  layer_checks += custom_target(
    output: tree + '-layers',
    depfile: tree + '-layers.d',
    command: [files('packaging/check-layers'), meson.current_source_dir() / tree, '@OUTPUT@', rules],
    build_by_default: true,
  )
endforeach

subdir('packaging')
if not meson.is_subproject()
  subdir('examples')
endif

want_tests = get_option('tests').disable_auto_if(meson.is_subproject()).require(build_tools)
doctest = dependency('doctest', required: want_tests, allow_fallback: want_tests.enabled(), include_type: 'system')
if doctest.found()
  subdir('tests')
endif
