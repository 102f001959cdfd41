"""Tells from this machine's files where the turns of a stopped run are. It loads no host."""

from dao_core.council.state.journals import ProposalJournal
from dao_tmux.hosts.turn_folder import TurnFolder


def has_remote_turns(journal: ProposalJournal) -> bool:
    """Whether a run has left turns on a cluster: such a turn has a folder here, but no process."""
    run = journal.state.last_run
    if not run or run.finished or run.stopped:
        return False
    folders = map(TurnFolder, (journal.workspace.turns_dir / journal.name).glob("*/"))
    return any(turn.key() and not (turn.pid() or turn.is_done()) for turn in folders)
