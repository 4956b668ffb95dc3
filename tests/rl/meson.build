parts = files(
  'checkpoints.c',
  'linear.c',
  'requests.c',
  'support.c',
  'tabular.c',
  'updates.c',
)
