from dao_tmux.cli import main

main()
