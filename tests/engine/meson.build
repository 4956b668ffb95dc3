parts = files(
  'generator.c',
  'oracle.c',
  'requests.c',
  'totals.c',
)
