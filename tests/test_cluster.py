"""A real scheduler and two worker processes on loopback."""

import os
import signal
import socket

import numpy as np
import pandas as pd
import pytest
import scipy
from distributed import Client, LocalCluster

import selectreport
from selectreport import DataError, SetupError
from selectreport.execution import cluster
from tests.running import command


@pytest.fixture
def spec(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{i}": rng.lognormal(size=3000) for i in range(40)})
    frame = frame.assign(text=rng.choice(list("abc"), 3000), y=frame["x0"] * rng.random(3000) > 2)
    frame["y"] *= 1
    frame.to_parquet(tmp_path / "data.parquet")
    (tmp_path / "spec.yaml").write_text("dataset: data.parquet\ntarget: y\n")
    return tmp_path / "spec.yaml"


def test_a_cluster_gives_the_local_results_even_if_a_worker_ends(spec):
    local = selectreport.analyze(spec)
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **settings) as workers, Client(workers) as client:
        address = workers.scheduler_address
        done = command("build", spec, "--cluster", address, "--format", "json", cwd=spec.parent)
        assert done.returncode == 0, done.stderr
        assert selectreport.load_results(spec.parent / "reports/spec.json") == local

        allowing = {"dataset": {"path": str(spec.parent / "data.parquet"), "weight": "x1"}}
        allowing["features"] = {"x2": {"role": "control"}}
        for target in (
            {"name": "y", "type": "count", "exposure": "x3"},
            {"name": "y", "type": "survival", "duration": "x3"},
        ):
            asked = allowing | {"target": target}
            assert selectreport.analyze(asked, client=client) == selectreport.analyze(asked)

        client.run(lambda: setattr(__import__("scipy"), "__version__", "0.1"))
        with pytest.raises(SetupError, match=r"A worker has scipy 0\.1"):
            selectreport.analyze(spec, client=client)
        client.run(
            lambda version: setattr(__import__("scipy"), "__version__", version), scipy.__version__
        )

        victims = list(client.run(os.getpid).values())[:1]

        def end_a_worker(step, done, total):
            if step == "Testing features" and done == 2 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        assert selectreport.analyze(spec, client=client, progress=end_a_worker) == local
        assert not victims

        with pytest.raises(DataError, match="must be Parquet"):
            selectreport.analyze(spec, pd.read_parquet(spec.parent / "data.parquet"), client=client)


def test_an_unreachable_scheduler_is_a_set_up_error(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SetupError, match="No Dask scheduler"), cluster.connected(address):
            pass
