parts = files(
  'examples.c',
)
