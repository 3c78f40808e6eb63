"""A job trains on a Dask cluster when LDA_DASK_SCHEDULER is set."""

import os

import numpy as np
import pytest
from distributed import Client

from lda_engine import TrainOptions, loads, train
from tests.support.cluster import DaskCluster
from tests.support.server import Server, wait_until
from tests.support.stored import blob_keys, documents_on

pytestmark = pytest.mark.integration

DOCUMENTS = documents_on("sea", "law", "art")
OPTIONS = {"n_topics": 3, "fit_for": "likelihood", "max_iter": 5, "tol": 0}


def test_a_job_gives_the_local_model_from_shards_in_s3(s3, env, open_backend, monkeypatch, tmp_path):
    bucket = s3.new_bucket()
    for name, value in bucket.items():
        monkeypatch.setenv(name, value)
    with (
        DaskCluster(tmp_path, env=dict(os.environ)) as cluster,
        Server(tmp_path, env=env | bucket | {"LDA_DASK_SCHEDULER": cluster.address}) as server,
    ):
        server.train(DOCUMENTS, **OPTIONS)
        found = loads(server.client.get("/models/default/file").raise_for_status().content)

        with Client(cluster.address, set_as_default=False) as client:
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
        backend = open_backend()
        wait_until(lambda: not blob_keys(backend, "jobs"))

    assert len(executed) == 2
    assert min(executed.values()) >= OPTIONS["max_iter"]
    local = train(DOCUMENTS, TrainOptions(**OPTIONS))
    np.testing.assert_allclose(found.beta, local.beta, atol=1e-5)
    np.testing.assert_allclose(found.alpha, local.alpha, rtol=1e-3)
