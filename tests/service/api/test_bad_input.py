import http.client
import json
from contextlib import closing

import pytest

from lda_engine import LDAError, Limits, Model
from tests.support.api import problem

JSON = {"Content-Type": "application/json"}
DEEP = "[" * 5_000 + "]" * 5_000


def test_unknown_route_method_and_media_type(server):
    for path in ("/nowhere", "/topics/", "/explorer/none.js", "/swagger/%00"):
        problem(server.client.get(path), 404, "not_found")
    response = server.client.put("/corpora")
    problem(response, 405, "method_not_allowed")
    assert response.headers["allow"] == "GET, POST"
    assert "application/json" in problem(
        server.client.post("/infer", data={"a": 1}), 415, "unsupported_media_type"
    )
    assert "-F file=" in problem(server.client.post("/corpora", json={}), 415, "unsupported_media_type")


@pytest.mark.parametrize(
    ("method", "path", "body", "named"),
    [
        ("POST", "/infer", {"documents": [], "topk": 3}, "`topk` is not a known field"),
        ("POST", "/infer", {"documents": [{"txt": "a"}]}, "unknown field 'txt'"),
        ("POST", "/infer", {"documents": "one text"}, "`documents`: Input should be a valid array"),
        ("POST", "/infer?model=news", {"documents": []}, "parameter 'model' is not known"),
        ("POST", "/infer", {"documents": [], "model": "../x"}, "'../x' is not a model reference"),
        ("POST", "/train", {"documents": ["a"], "text": {"lang": "de"}}, "`text.lang` is not a known field"),
        ("POST", "/train", {"documents": ["a"], "text": {"language": "klingon"}}, "de (German)"),
        ("POST", "/train", {"documents": ["a"], "n_topics": 0}, "`n_topics`: Input should be greater"),
        ("POST", "/train", {"documents": ["a"], "alpha": [1, -1]}, "`alpha.1`: Input should be greater"),
        ("POST", "/train", {"documents": ["a"], "model": "news@3"}, "'news@3' is not a model name"),
        ("POST", "/train", {"documents": ["a"], "corpus_id": "b"}, "`documents` or `corpus_id`, not both"),
        ("POST", "/train?wait=nan", {"documents": ["a"]}, "`query.wait`"),
        ("GET", "/topics?topn=3", None, "This route takes: model, top_n,"),
        ("GET", "/topics?relevance=nan", None, "`query.relevance`"),
        ("GET", f"/jobs?offset={10**30}", None, "`query.offset`"),
        ("GET", "/jobs/%00", None, "`path.id`"),
        ("PATCH", "/topics/0", {"label": "a", "name": "b"}, "`body.name` is not a known field"),
        ("PUT", "/models/default/live", {"version": 10**30}, "`body.version`"),
    ],
)
def test_mistakes_are_named(strict, method, path, body, named):
    response = strict.client.request(method, path, json=body)
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert named in response.json()["detail"]


@pytest.mark.parametrize(
    "value",
    [
        '"\\ud800"',
        '"a\\u0000b"',
        "NaN",
        "-Infinity",
        "1e999",
        "9" * 5_000,
        str(2**64),
        "-1",
        DEEP,
        '{"\\udc00": 1}',
        "{",
    ],
    ids=lambda value: value[:12],
)
def test_hostile_values_are_refused_or_answered(strict, value):
    for method, path, body in [
        ("POST", "/infer", '{"documents": [%s]}'),
        ("POST", "/infer", '{"documents": [[%s]]}'),
        ("POST", "/infer", '{"documents": [{"id": %s, "text": "goal"}]}'),
        ("POST", "/infer", '{"documents": [{"counts": {"goal": %s}}]}'),
        ("POST", "/infer", '{"documents": ["goal"], "top_k": %s}'),
        ("POST", "/infer", '{"documents": [], "model": %s}'),
        ("POST", "/train", '{"documents": ["goal"], "alpha": %s}'),
        ("POST", "/train", '{"corpus_id": %s}'),
        ("PATCH", "/topics/0", '{"label": %s}'),
        ("PATCH", "/topics/0", "%s"),
        ("PUT", "/models/default/live", '{"version": %s}'),
    ]:
        response = strict.client.request(method, path, content=body % value, headers=JSON)
        if response.status_code == 200:
            assert path == "/infer"
            assert len(response.json()["results"]) == 1
        else:
            assert response.status_code in (400, 422), (body, response.text)
            assert response.json()["detail"]


def test_json_with_a_byte_order_mark_is_read_and_half_an_emoji_is_named(strict):
    def post(body):
        return strict.client.post("/infer", content=body, headers=JSON)

    assert post('\ufeff{"documents": ["goal"]}').json()["results"][0]["topic_id"] == 1
    for half in ("\ud83d", "\ude00"):
        assert "emoji" in problem(post(json.dumps({"documents": [f"goal {half}"]})), 422, "invalid_json")


def test_malformed_uploads(strict):
    def post(**request):
        return problem(strict.client.post("/corpora", **request), 422, "invalid_upload")

    part = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\none\ntwo\n'
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert "cut short" in post(content=part, headers=form)
    assert "not a valid multipart form" in post(content=b"junk", headers=form)
    assert "not a valid multipart form" in post(content=part, headers={"Content-Type": "multipart/form-data"})
    assert "second file" in post(files=[("file", ("a.txt", b"a")), ("file", ("b.txt", b"b"))])
    assert "field 'colum'" in post(files={"file": ("a.txt", b"a")}, data={"colum": "b"})


def start_request(server, path, length, media_type="application/json"):
    """A connection that has sent its headers and none of its body."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    headers = {"Content-Length": length, "Content-Type": media_type}
    connection.request(
        "POST", path, headers=headers | {"Authorization": server.client.headers["Authorization"]}
    )
    return closing(connection)


@pytest.mark.parametrize(
    ("path", "setting"),
    [
        ("/infer", "BODY"),
        ("/train", "BODY"),
        ("/corpora", "FILE"),
        ("/infer/file", "FILE"),
        ("/models/a/versions", "FILE"),
    ],
)
def test_a_body_past_its_limit_is_refused_before_it_is_sent_or_as_it_arrives(strict, path, setting):
    with start_request(strict, path, 10**10) as connection:
        response = connection.getresponse()
        assert response.status == 413
        assert f"LDA_MAX_{setting}_BYTES" in json.load(response)["detail"]
    headers = JSON if setting == "BODY" else {"Content-Type": "multipart/form-data; boundary=x"}
    chunked = strict.client.post(path, content=iter([b" " * 2**16] * 40), headers=headers)
    assert f"LDA_MAX_{setting}_BYTES" in problem(chunked, 413, "limit_exceeded")


@pytest.mark.parametrize(
    ("path", "body", "setting"),
    [
        ("/infer", {"documents": ["a"] * 501}, "LDA_MAX_DOCUMENTS_PER_REQUEST"),
        ("/infer", {"documents": ["a" * 1000] * 501}, "LDA_MAX_DOCUMENTS_PER_REQUEST"),
        ("/train", {"documents": ["a"] * 501}, "LDA_MAX_DOCUMENTS_PER_REQUEST"),
        ("/infer", {"documents": ["a" * 2001]}, "LDA_MAX_DOCUMENT_LENGTH"),
        ("/train", {"documents": ["a" * 2001]}, "LDA_MAX_DOCUMENT_LENGTH"),
        ("/train", {"documents": ["a"], "n_topics": 51}, "LDA_MAX_TOPICS"),
    ],
)
def test_other_limits_are_named(strict, path, body, setting):
    assert setting in problem(strict.client.post(path, json=body), 422, "limit_exceeded")


def test_the_library_names_its_own_limit_and_the_service_its_setting(strict):
    with pytest.raises(LDAError, match="raise `max_topics`") as raised:
        Model.from_arrays([[1], [1]], 1, ["word"], limits=Limits(max_topics=1))
    refusal = strict.client.post("/train", json={"documents": ["a"], "n_topics": 51}).json()

    assert raised.value.option == "max_topics"
    assert (refusal["option"], refusal["detail"][-21:]) == ("LDA_MAX_TOPICS", "raise LDA_MAX_TOPICS.")
