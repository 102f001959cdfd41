from dao_tmux.agents.checklist import main

raise SystemExit(main())
