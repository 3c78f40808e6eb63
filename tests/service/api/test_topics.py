import csv
import io

import pytest

from tests.support.api import infer, problem, upload


def test_topics_come_by_id_with_their_heaviest_words(server, themes):
    answer = server.client.get("/topics", params={"model": themes, "top_n": 2}).json()
    assert (answer["model"], answer["version"]) == (themes, 1)
    words = [[entry["word"] for entry in topic["words"]] for topic in answer["topics"]]
    assert words == [["flour", "dough"], ["goal", "striker"], ["orbit", "rocket"]]
    topic = answer["topics"][1]
    for id_or_key in (1, topic["topic_key"]):
        one = server.client.get(f"/topics/{id_or_key}", params={"model": themes, "top_n": 2}).json()
        assert one == {"model": themes, "version": 1, **topic}


@pytest.mark.parametrize(
    "topic", ["3", "-1", "t-000000000000", "9" * 5000, "%00", "²"], ids=lambda text: text[:16]
)
def test_unknown_topic(server, themes, topic):
    assert "0 to 2" in problem(server.client.get(f"/topics/{topic}?model={themes}"), 404, "topic_not_found")


def test_search_by_word(server, themes):
    def search(word):
        return server.client.get("/topics", params={"model": themes, "word": word}).json()["topics"]

    best = search("Comet")[0]
    assert (best["topic_id"], best["match"]["word"]) == (2, "comet")
    assert sorted(topic["topic_id"] for topic in search("comet oven")) == [0, 2]
    assert search("zzz") == []


def test_map_has_a_distinct_point_for_each_topic(server, themes):
    points = server.client.get(f"/models/{themes}/map").json()["points"]
    assert [point["topic_id"] for point in points] == [0, 1, 2]
    assert len({(round(point["x"], 2), round(point["y"], 2)) for point in points}) == 3


def test_labels_stay_text_in_tables_and_can_be_removed(server):
    upload(server, "tables", "baking", "law")
    label = r"=1+1 & 50% \input{x} $a_b^c$ <é> #~"
    assert server.client.patch("/topics/1?model=tables", json={"label": label}).json()["label"] == label
    assert infer(server, "tables", ["judge"])["results"][0]["label"] == label

    table = server.client.get("/topics?model=tables&format=csv&top_n=2").content.decode("utf-8-sig")
    row = list(csv.DictReader(io.StringIO(table)))[1]
    assert (row["topic_id"], row["label"], row["words"]) == ("1", f"'{label}", "court, judge")
    latex = server.client.get("/topics?model=tables&format=latex&top_n=2").text
    escaped = (
        r"=1+1 \& 50\% \textbackslash{}input\{x\} \$a\_b\textasciicircum{}c\$ "
        r"\textless{}é\textgreater{} \#\textasciitilde{}"
    )
    assert rf"1 & {escaped} & 50.0\% & court, judge \\" in latex.splitlines()

    cleared = server.client.patch("/topics/1?model=tables", json={"label": None}).json()
    assert (cleared["label"], cleared["named"]) == ("court, judge, trial", False)


@pytest.mark.parametrize("kind", ["label", "category"])
def test_a_blank_or_too_long_name_is_refused_in_plain_words(server, themes, kind):
    for name in ("  ", "x" * 201):
        response = server.client.patch(f"/topics/0?model={themes}", json={kind: name})
        assert problem(response, 422, "invalid_label").startswith(f"A {kind} needs 1 to 200 characters")
