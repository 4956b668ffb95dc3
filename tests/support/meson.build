parts = files(
  'files.c',
  'process.c',
  'request.c',
  'suite.c',
)
