import numpy as np
import pytest

from lda_engine import Cluster, TrainingError
from lda_engine.counts import Counts
from lda_engine.fitting import FitOptions, fit
from service.storage.blobs import Blobs, BlobShardStore
from tests.support.cluster import DaskCluster
from tests.support.planted import Planted
from tests.support.server import free_port

pytestmark = pytest.mark.integration

COUNTS = Planted.with_topics(8).counts(2000, alpha=0.5)
SHARDS = [Counts.from_sparse(part) for part in np.array_split(COUNTS, 3)]
OPTIONS = FitOptions(n_topics=10, max_iter=6, tol=0)


def fit_on(address, folder, progress=lambda _: None):
    cluster = Cluster(address, BlobShardStore(Blobs(folder.as_uri()), "shards"))
    return fit(SHARDS, COUNTS.shape[1], OPTIONS, cluster=cluster, progress=progress)


def killing(process, iteration):
    def progress(report):
        if report.record and report.iteration == iteration:
            process.kill()

    return progress


def assert_is_the_local_model(found):
    local = fit(SHARDS, COUNTS.shape[1], OPTIONS)
    np.testing.assert_allclose(found.beta, local.beta, atol=1e-5)
    np.testing.assert_allclose(found.alpha, local.alpha, rtol=1e-4)
    for figure in ("bound", "gamma_change"):
        traces = [[getattr(record, figure) for record in each.history] for each in (found, local)]
        np.testing.assert_allclose(*traces, rtol=1e-3)


def test_a_cluster_gives_the_local_model_also_when_a_worker_is_killed(tmp_path):
    with DaskCluster(tmp_path) as cluster:
        assert_is_the_local_model(fit_on(cluster.address, tmp_path))
        assert_is_the_local_model(fit_on(cluster.address, tmp_path, killing(cluster.workers[0], 2)))
        assert cluster.n_connected() == 1


@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_losing_the_whole_cluster_fails_the_run_by_name(tmp_path, monkeypatch, lost):
    monkeypatch.setattr("lda_engine.fitting.likelihood.cluster.SECONDS_WITHOUT_WORKERS", 1)
    monkeypatch.setattr("lda_engine.fitting.likelihood.cluster.CONNECT_SECONDS", 2)
    with DaskCluster(tmp_path, n_workers=1) as cluster, pytest.raises(TrainingError, match="Dask cluster"):
        victim = cluster.scheduler if lost == "scheduler" else cluster.workers[0]
        fit_on(cluster.address, tmp_path, killing(victim, 1))


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("lda_engine.fitting.likelihood.cluster.CONNECT_SECONDS", 0.5)
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(TrainingError, match=address):
        fit_on(address, tmp_path)
