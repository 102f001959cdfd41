"""An agent on another machine lives in an outpost: a swarm of one, which only works its terminal.

The home record stays the one authority. Its router's `relay` sends the `orders` that follow from
it, the machine's `keeper` carries them out, and `mirror` records at home what happened there.
"""

from dao_tmux.swarm.outposts.outpost import Outpost, outpost_of

__all__ = ["Outpost", "outpost_of"]
