parts = files(
  'generator.c',
  'oracle.c',
  'requests.c',
)
