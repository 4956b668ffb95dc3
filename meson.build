project(
  'solverd',
  'c',
  version: '0.2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=gnu17', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSD_VERSION="@0@"'.format(meson.project_version()),
  '-ffp-contract=off', # one answer on every processor
  '-fno-math-errno',
  '-fno-plt', # jansson is called for every cell of a row
  '-fno-semantic-interposition', # lets a file inline its own exports
  '-Wconversion',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  '-Wno-missing-field-initializers', # declarations leave most members zero
  '-Wno-unused-parameter', # operations share signatures
  language: 'c',
)
if get_option('b_sanitize').contains('address')
  add_project_arguments('-DSD_ADDRESS_SANITIZER', language: 'c')
endif
if get_option('fuzzers')
  add_project_arguments('-fsanitize-coverage=inline-8bit-counters,pc-table', language: 'c')
endif

subdir('src')
subdir('playground')
solverd = executable(
  'solverd',
  'src/main.c',
  playground,
  dependencies: solverd_library,
  install: true,
)
subdir('tools')
subdir('tests')
subdir('tests/web')
subdir('bench')
