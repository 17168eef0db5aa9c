import json
import os
import signal
import socket
import subprocess
import sys
import uuid

import psutil
import pytest

from paperloop.errors import PaperloopError
from paperloop.lab import sandbox
from paperloop.lab.runner import Job, Runner
from paperloop.lab.view import view_for
from paperloop.tools import run_experiment
from support.runs import PAPERLOOP
from support.scripts import PRELUDE
from support.server import until

LOOK = """
def can(action):
    try:
        return int(bool(action()))
    except OSError:
        return 0
json.dump({
    "network": can(lambda: socket.create_connection(("127.0.0.1", int(rest[0])), 2)),
    "read": can(lambda: open(rest[1]).read()),
    "write": can(lambda: open(rest[1] + ".new", "w")),
    "key": int("MY_KEY" in os.environ),
}, open(out, "w"))
"""
LINGER = """
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)", MARK], start_new_session=ESCAPES)
while True:
    print("step " * 200)
    time.sleep(0.001)
"""


def lingering(escapes=True):
    mark = uuid.uuid4().hex
    code = LINGER.replace("MARK", repr(mark)).replace("ESCAPES", str(escapes))
    return code, lambda: [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or [])]


def test_no_network_files_or_keys(trial, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    (tmp_path / "private").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = (listener.getsockname()[1], tmp_path / "private")
        assert trial(LOOK, *arguments).metrics == {"network": 0, "read": 0, "write": 0, "key": 0}
        unconfined = trial(LOOK, *arguments, sandbox=sandbox.Plain()).metrics
    assert unconfined == {"network": 1, "read": 1, "write": 1, "key": 0}


def test_a_realistic_project(bubblewrap, tmp_path, monkeypatch):
    project, data, hub = tmp_path / "my project", tmp_path / "data", tmp_path / "hf" / "hub"
    for folder in (project / "conf", data, hub):
        folder.mkdir(parents=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    files = {
        next(project.glob(".venv/lib/*/site-packages")) / "only_here.py": "VALUE = 1",
        project / "sibling.py": "VALUE = 2",
        project / "conf" / "rate.txt": "3",
        data / "rows.txt": "4",
        hub / "weights": "5",
        project / ".env": "KEY=secret",
        project / "conf" / ".token": "secret",
        hub.parent / "token": "secret",
    }
    for path, content in files.items():
        path.write_text(content)
    (project / "train.py").write_text(
        PRELUDE + "import only_here, sibling\nhere, env = os.path.dirname(__file__), os.environ\n"
        "paths = ['conf/rate.txt', env['PAPERLOOP_DATA'] + '/rows.txt', env['HF_HUB_CACHE'] + '/weights']\n"
        "total = only_here.VALUE + sibling.VALUE + sum(int(open(path).read()) for path in paths)\n"
        "secrets = [here + '/.env', here + '/conf/.token', env['HF_HUB_CACHE'] + '/../token']\n"
        "seen = subprocess.run(['cat', *secrets], capture_output=True).stdout.count(b'secret')\n"
        "open('checkpoint.pt', 'w').write('x')\n"
        "writable = sum(os.access(path, os.W_OK) for path in (here, env['PAPERLOOP_DATA']))\n"
        "json.dump({'total': total, 'secrets': seen, 'writable': writable}, open(out, 'w'))"
    )
    monkeypatch.setenv("HF_HUB_CACHE", str(hub))
    monkeypatch.setenv("PAPERLOOP_PYTHON", str(project / ".venv/bin/python"))
    monkeypatch.setenv("PAPERLOOP_DATA", str(data))

    result = run_experiment(project / "train.py")
    assert (result["error"], result["metrics"]) == (None, {"total": 15, "secrets": 0, "writable": 0})
    assert not (project / "checkpoint.pt").exists()


def test_a_script_in_the_home_folder_does_not_expose_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "train.py").touch()
    (tmp_path / "taxes.txt").touch()
    assert [path for path in view_for(project=tmp_path).readable if tmp_path in (path, path.parent)] == [
        tmp_path / "train.py"
    ]


@pytest.mark.parametrize("confined", [True, False])
def test_a_timeout_caps_the_log_and_ends_every_child(trial, tmp_path, confined):
    """Field report 21."""
    code, alive = lingering()
    ended = trial(code, sandbox=None if confined else sandbox.Plain(), seconds=1.5, log_bytes=10_000)

    assert (ended.status, ended.metrics) == ("timeout", {})
    assert "bytes left out" in (tmp_path / "trial/stdout.log").read_text()
    assert (tmp_path / "trial/stdout.log").stat().st_size <= 10_000
    assert until(lambda: not alive(), 5)


def test_elapsed_time_and_the_limit_are_shown(script, caplog):
    script.write_text("import time; time.sleep(30)")
    assert run_experiment(script, 2)["error"] == "timed out after 2 s"
    assert "1 s of at most 2 s" in caplog.text


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("kind", ["bubblewrap", "none"])
def test_nothing_outlives_the_agent(bubblewrap, script, ending, kind):
    code, alive = lingering(escapes=kind == "bubblewrap")
    script.write_text(PRELUDE + code)
    agent = subprocess.Popen(
        [*PAPERLOOP, "experiment", script],
        env=os.environ | {"PAPERLOOP_SANDBOX": kind},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert until(alive)
    agent.send_signal(ending)
    assert b"Traceback" not in agent.communicate(timeout=60)[1]
    assert until(lambda: not alive(), 10)


@pytest.mark.parametrize(
    ("code", "limit", "diagnosis"),
    [
        ("held = b'x' * (300 << 20)", {"memory_bytes": 100 << 20}, "out of memory"),
        ("[subprocess.Popen(['sleep', '30']) for _ in range(30)]", {"processes": 10}, "processes"),
        ("[open(f'{out}{n}', 'w').write('x' * 500_000) for n in range(9)]", {"disk_bytes": 1 << 20}, "disk"),
    ],
)
def test_limits(trial, code, limit, diagnosis):
    assert trial(code + "\ntime.sleep(20)", **limit).diagnosis == diagnosis


def test_a_models_code_never_runs_without_a_sandbox(tmp_path):
    job = Job(f"open({str(tmp_path / 'ran')!r}, 'w')".encode(), untrusted=True)
    with pytest.raises(PaperloopError, match="Install bubblewrap"):
        Runner(sandbox.Plain(), view_for()).run(job, tmp_path / "trial")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("engine", ["docker", "podman"])
def test_a_container_is_locked_down_and_removed_after_a_timeout(trial, tmp_path, monkeypatch, engine):
    """Against a stand-in for the engine's command, which records its arguments and runs the script bare."""
    (tmp_path / engine).write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        f"print(json.dumps(sys.argv[1:]), file=open({str(tmp_path / 'calls')!r}, 'a'), flush=True)\n"
        "if 'image' in sys.argv: os.execv(sys.executable, [sys.executable, *sys.argv[sys.argv.index('image') + 1:]])"
    )
    (tmp_path / engine).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    container = sandbox.Container(engine, "image")

    assert container.problem() is None
    assert trial("time.sleep(30)", sandbox=container, seconds=0.5).status == "timeout"
    started, removed = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()][-2:]
    assert {"--network=none", "--read-only", "--cap-drop=ALL", "--pull=never"} <= set(started)
    assert (removed[0], removed[-1]) == ("rm", started[started.index("--name") + 1])
