# Optimised, and with lines for their samples, however the rest is built.
examples = []
foreach name : ['mandelbrot', 'sort', 'pipeline', 'word-count']
  examples += executable(name, name.underscorify() + '.cpp', cpp_args: ['-DPROFILE_PARALLEL', '-g', '-O2'], dependencies: tscope_dep)
endforeach
examples += executable('green-threads', 'green_threads.c', c_args: ['-DPROFILE_PARALLEL', '-g'], dependencies: tscope_dep)
# These know nothing of tscope.
foreach name : ['log-digest', 'collatz']
  examples += executable(name, name.underscorify() + '.cpp', cpp_args: '-g', dependencies: threads)
endforeach
