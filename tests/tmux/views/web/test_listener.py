import socket

from dao_tmux.views.web.server import _bind


def test_a_small_frame_is_not_held_back_for_an_acknowledgement():
    with (
        _bind("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
