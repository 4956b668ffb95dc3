libraries = [
  cc.find_library('m'),
  dependency('threads'),
  dependency('hiredis'),
  dependency('jansson', version: '>=2.13'),
  dependency('libcrypto'), # base64, at twelve times libsodium's speed
  dependency('libmicrohttpd'),
  dependency('libsodium'),
  dependency('libxxhash'),
  dependency('sqlite3'),
  dependency('zlib'),
]

sources = []
foreach layer : [
  'core',
  'expr',
  'model',
  'search',
  'csp',
  'game',
  'mdp',
  'rl',
  'protocol',
  'store',
  'server',
  'cli',
]
  subdir(layer)
endforeach
library = static_library('solverd', sources, dependencies: libraries)
solverd_library = declare_dependency(
  link_whole: library,
  include_directories: '.',
  dependencies: libraries,
)
