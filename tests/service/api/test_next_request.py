import http.client
import json
from contextlib import closing

from tests.support import api


def test_large_requests_may_follow_each_other_at_once_on_one_connection(server):
    """A client has a streamed answer whole, by its length, before the server is done with it."""
    api.upload(server, "back-to-back", "baking", "law")
    body = json.dumps({"model": "back-to-back", "documents": ["flour " * 100_000]}).encode()
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection:
        for _ in range(10):
            connection.request("POST", "/infer", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            assert (response.status, len(json.load(response)["results"])) == (200, 1)
