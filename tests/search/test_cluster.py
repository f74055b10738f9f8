import os
import threading
import time

import joblib
import pytest
from click.testing import CliRunner

from causalanm import discover, rank_dags
from causalanm.cli.commands import main

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_the_command_line_and_stability(client, chain):
    arguments = ["rank", "example:weather", "--n-resamples=99", "--json"]
    remote = CliRunner().invoke(main, [*arguments, "--scheduler", client.scheduler.address])
    assert remote.stdout == CliRunner().invoke(main, arguments).stdout != ""
    with joblib.parallel_config(backend="dask"), distributed.get_task_stream(client) as stream:
        spread = discover(chain[:80], verify=False, stability=8, rng=0)
    assert stream.data
    assert (
        spread.stability
        == discover(chain[:80], verify=False, stability=8, rng=0, workers=1).stability
    )


def test_same_numbers_when_a_worker_dies_midway(client, chain, rng):
    data, killed = chain.assign(d=rng.normal(size=200)), []
    pids = client.run(os.getpid)

    def kill_a_busy_worker():
        for _ in range(3000):
            if busy := [worker for worker, tasks in client.processing().items() if tasks]:
                os.kill(pids[busy[0]], 9)
                return killed.append(busy[0])
            time.sleep(0.01)

    (killer := threading.Thread(target=kill_a_busy_worker)).start()
    with joblib.parallel_config(backend="dask"):
        spread = rank_dags(data, n_resamples=59, rng=0)
    killer.join()
    assert killed
    assert spread.to_dict() == rank_dags(data, n_resamples=59, rng=0, workers=1).to_dict()
