import threading

import pytest
from helpers import save, wall

from mmcrack.inspection.folder import open_store
from mmcrack.review.server import ReviewServer
from mmcrack.review.session import Session

WIDE, THIN, SHORT = ([(30, 50), (370, 50)], 8), ([(30, 120), (170, 120)], 4), ([(250, 120), (330, 120)], 3)
MISSED = [(40, 220), (110, 250), (200, 205), (290, 260), (360, 230)]


@pytest.fixture
def out(predict, tmp_path):
    """Two pictures. The first has three cracks that the model finds, and a faint one that it misses."""
    faint = wall([(MISSED, 3)], 1, grey=105).astype(int) - wall([], 1)
    save(tmp_path / "in/<b>a.png", (wall([WIDE, THIN, SHORT], 1) + faint).astype("uint8"))
    save(tmp_path / "in/b.png", wall([THIN], 2))
    predict()
    return tmp_path / "out"


@pytest.fixture
def serve():
    """Start a real server on a results folder."""
    stack = []

    def start(folder):
        server = ReviewServer(Session(open_store(folder)))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.append(server)
        return server

    yield start
    for server in stack:
        server.shutdown()
        server.server_close()
        server.session.store.__exit__()
