import json
import os
import threading
from contextlib import suppress

import psutil
import pytest

from support.runs import research
from support.server import until

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # read on import; keeps Ray on loopback
ray = pytest.importorskip("ray")


@pytest.fixture
def cluster(monkeypatch):
    """Two nodes on loopback, each with one logical GPU."""
    from ray.cluster_utils import Cluster

    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_health_check_period_ms", "300")
    monkeypatch.setenv("RAY_health_check_initial_delay_ms", "0")
    node = {"num_cpus": 1, "num_gpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
    started = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    yield started, started.add_node(**node)
    ray.shutdown()
    started.shutdown()


def test_trials_come_back_from_a_cluster_that_loses_a_worker(bubblewrap, cluster, ollama, folder, script, tmp_path):
    nodes, worker = cluster
    (script.parent / "sibling.py").write_text("import time; time.sleep(1)")
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "rows").write_text("shipped")
    script.write_text(
        script.read_text().replace("args = ", "parser.add_argument('--data-dir')\nargs = ")
        + "import sibling; print(open(args.data_dir + '/rows').read(), __file__)"
    )
    raylet, lost = psutil.Process(worker.all_processes["raylet"][0].process.pid), []

    def busy():
        with suppress(psutil.NoSuchProcess):
            return any("--seed" in child.cmdline() for child in raylet.children(recursive=True))

    def lose_the_worker():
        lost.append(until(busy, 120))
        nodes.remove_node(worker, allow_graceful=False)

    killer = threading.Thread(target=lose_the_worker)
    killer.start()
    run = research(papers=[folder], experiment=script, data=tmp_path / "data", ray_address=nodes.address)
    killer.join()

    assert lost == [True], "the worker was lost in the middle of a trial"
    assert (run.experiments[0]["verdict"], run.failures) == ("supported", [])
    for trial in (run.path / "artifacts").iterdir():
        assert json.loads((trial / "trial.json").read_text())["sandbox"] == "bubblewrap"
        assert (trial / "stdout.log").read_text().startswith("shipped")
        assert str(script) not in (trial / "stdout.log").read_text(), "it ran from a copy"
