# Hand-written C to measure against, built with the daemon's flags.
baselines = []
foreach area : [
  'local',
  'mcts',
  'mdp',
  'game',
  'rl',
  'rules',
  'search',
  'textbook',
]
  baselines += executable(
    'baseline-' + area,
    'baselines' / area + '.c',
    dependencies: solverd_library,
    build_by_default: false,
  )
endforeach
alias_target('baselines', baselines)
