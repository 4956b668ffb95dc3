# Hand-written searches, built with the daemon's flags and linked to its library.
executable(
  'rules_baselines',
  'rules_baselines.c',
  dependencies: solverd_library,
  build_by_default: false,
)
