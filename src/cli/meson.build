sources += files(
  'command.c',
  'health.c',
  'openapi.c',
  'serve.c',
  'solve.c',
)
