parts = files(
  'agreement.c',
  'brute_force.c',
  'bulk.c',
  'formula.c',
  'ground.c',
  'limits.c',
  'local.c',
  'replies.c',
  'requests.c',
  'textbook.c',
)
