from concurrent.futures import ThreadPoolExecutor

from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from lda_engine import Model
from tests.support.api import infer, problem


def test_small_requests_flow_beside_a_pattern_that_backtracks(server, themes):
    vectorizer = CountVectorizer(token_pattern=r"(?:\w|\w\w)+!x")
    lda = LatentDirichletAllocation(1, max_iter=1).fit(vectorizer.fit_transform(["a!x"]))
    file = {"file": Model.from_sklearn(lda, vectorizer).to_bytes()}
    server.client.post("/models/backtracking/versions", files=file).raise_for_status()
    assert infer(server, "backtracking", ["a!x"])["results"][0]["n_known"] == 1

    n_answered = 0
    with ThreadPoolExecutor() as pool:
        body = {"model": "backtracking", "documents": ["a" * 26 + "! !x"] * 150}
        slow = pool.submit(server.client.post, "/infer", json=body)
        while not slow.done():
            n_answered += len(infer(server, themes, ["rocket"])["results"])

    assert "token_pattern" in problem(slow.result(), 422, "limit_exceeded")
    assert n_answered > 10
