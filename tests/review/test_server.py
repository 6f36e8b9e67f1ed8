import http.client
import json
import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from helpers import rows_of

from mmcrack import Inspection


def ask(address, route, body=None, **headers):
    place = urlsplit(address)
    connection = http.client.HTTPConnection(place.netloc)
    connection.request("GET" if body is None else "POST", place.path + route, body and json.dumps(body), headers)
    response = connection.getresponse()
    contents = response.read()
    connection.close()
    return response.status, json.loads(contents) if "json" in response.headers["Content-Type"] else contents


def act(address, action, **details):
    status, answer = ask(address, action, details | dict(seen=ask(address, "changes?seen=0")[1]["revision"]))
    assert status == 200, answer
    return answer


def test_only_the_pages_own_requests_are_served(serve, out, tmp_path):
    server, edit = serve(out), dict(seen=1, site="x", inspector="y")
    address, root = server.address, server.address.replace(server.token + "/", "")
    (out / "private.txt").write_text("secret")
    (out / "summary.json").unlink()
    (out / "summary.json").symlink_to(tmp_path / "in/b.png")
    assert server.server_address[0] == "127.0.0.1" and ask(address, "files/report.html")[0] == 200
    refused = [ask(root, ""), ask(root, "wrong/changes?seen=0"), ask(root, "é".encode().hex() + "/describe", edit)]
    refused += [ask(address, "", Host="evil.example"), ask(address, "describe", edit, Origin="http://evil.example")]
    refused += [ask(address, "describe", edit, Origin="null")]
    assert [status for status, _ in refused] == [403] * 6 and Inspection(out).summary["review"]["site"] == ""
    outside = [
        "../in/b.png",
        "%2e%2e/in/b.png",
        str(tmp_path / "in/b.png"),
        "private.txt",
        "inspection.sqlite",
        "summary.json",
    ]
    assert [ask(address, f"files/{name}")[0] for name in outside] == [404] * 6


@pytest.mark.parametrize(
    ("action", "body"), [("nothing", {}), ("judge", {"ids": 3}), ("set_scale", dict(pictures=[], mm_per_px=-1))]
)
def test_a_malformed_request_is_refused(serve, out, action, body):
    assert ask(serve(out).address, action, body | dict(seen=1))[0] == 400


def test_a_killed_server_loses_no_edit(out):
    command = [sys.executable, "-m", "mmcrack", "review", out, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            act(address, "judge", ids=[row["id"] for row in Inspection(out).cracks[:3]], accept=False)
        finally:
            server.kill()
    assert [row["image"] for row in Inspection(out).cracks] == ["b.png"]


def test_edits_outlast_another_model_another_name_and_an_absence(cli, predict, serve, out, tmp_path):
    address, (wide, thin, *_) = serve(out).address, Inspection(out).cracks
    key = ask(address, "changes?seen=0")[1]["pictures"][0]["key"]
    act(address, "judge", ids=[wide["id"]], accept=False)
    act(address, "annotate", id=thin["id"], note="watch", gauge_mm=0.3)
    act(address, "add", picture=key, start=[40, 220], stop=[360, 230], slack=3)
    act(address, "set_scale", pictures=[key], mm_per_px=0.5)
    edited = [row for row in Inspection(out).cracks if row["note"] or row["review"]]
    assert "kept for their return" in predict(tmp_path / "in/b.png")[2]
    (tmp_path / "in/<b>a.png").rename(tmp_path / "in/a.png")
    assert cli("predict", tmp_path / "in", "--out", out, "--model", "fast")[0] == 0
    rows = {row["id"]: row for row in Inspection(out).cracks if row["image"] == "a.png"}
    for row in edited:
        assert [rows[row["id"]][name] for name in ("note", "review", "length_mm")] == [
            row["note"],
            row["review"],
            row["length_mm"],
        ]
    assert len(edited) == 2 and len(rows) <= 3 and len(rows_of(out / "rejected.csv")) == 1
    assert len(ask(address, f"detail/{key}")[1]["cracks"]) >= 3 and ask(address, "undo", dict(seen=5))[0] == 409
