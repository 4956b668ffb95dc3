parts = files(
  'known.c',
  'mnk.c',
  'rules.c',
  'trees.c',
)
