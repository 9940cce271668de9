/* All that libtscope-preload has is an entry for the loader. See meson.build. */
typedef int nothing;
