"""The drift metrics, and the alert rules as Prometheus evaluates them."""

import json
import subprocess

import pytest

from tests.support.api import infer, samples, texts_on
from tests.support.server import ROOT

QUEUES = {"baking": "Kitchen", "football": "Sport", "law": 'The "Courts"'}
USUAL = texts_on("baking", "football", "law", "law")
NEW_SUBJECT = [f"{text} oven" for text in texts_on("space")[:16]]


def teach(server, name):
    rows = [
        {"text": text, "category": QUEUES[theme]}
        for theme in ("baking", "football", "law", "law")
        for text in texts_on(theme, seed=1)
    ]
    server.train(rows, model=name)


def by_category(server, metric, name):
    return {one.labels["category"]: one.value for one in samples(server, metric, model=name) if one.value}


def test_answers_are_counted_beside_their_shares_in_training(server):
    teach(server, "queues")
    results = infer(server, "queues", [*USUAL, "zzz"])["results"]

    answers = by_category(server, "lda_infer_answers_total", "queues")
    assert answers == {"Kitchen": 40, "Sport": 40, 'The "Courts"': 80}
    shares = {name: count / 160 for name, count in answers.items()}
    assert by_category(server, "lda_training_answer_share", "queues") == pytest.approx(shares)
    for bucket in samples(server, "lda_infer_confidence_bucket", model="queues"):
        assert bucket.value == sum(one["confidence"] <= float(bucket.labels["le"]) for one in results)
    [total] = samples(server, "lda_infer_confidence_sum", model="queues")
    assert total.value == pytest.approx(sum(one["confidence"] for one in results), rel=1e-3)

    server.client.patch("/models/queues/categories", json={"rename": {"Sport": "Kitchen"}}).raise_for_status()
    merged = by_category(server, "lda_training_answer_share", "queues")
    assert merged == pytest.approx({"Kitchen": 0.5, 'The "Courts"': 0.5})


@pytest.mark.integration
def test_the_rules_are_quiet_on_usual_traffic_and_fire_on_a_new_subject(server, tmp_path):
    def scrape():
        names = "lda_infer_answers_total", "lda_infer_confidence_bucket", "lda_infer_confidence_count"
        found = {}
        for name in (*names, "lda_training_answer_share", "lda_training_documents"):
            for one in samples(server, name, model="watched"):
                labels = ",".join(f"{key}={json.dumps(value)}" for key, value in one.labels.items() if value)
                found[f"{name}{{{labels}}}"] = one.value
        return found

    rows = [{"text": text, "category": QUEUES[theme]} for theme in QUEUES for text in texts_on(*[theme] * 25)]
    server.train(rows, model="watched")
    infer(server, "watched", texts_on(*QUEUES, seed=1))
    usual = scrape()
    infer(server, "watched", texts_on(*QUEUES, seed=2) + NEW_SUBJECT[:12])
    both = scrape()

    # Each request stands for five minutes: three usual days, then two in which 9% is new.
    series = [
        {"series": name, "values": f"{n}x1440"}
        if name.startswith("lda_training")
        else {"series": name, "values": f"0+{n}x863 {864 * n}+{both[name] - n}x576"}
        for name, n in usual.items()
    ]

    def firing(time, *names):
        alerts = [{"labels": f'{{alertname="{name}", model="watched"}}', "value": 1} for name in names]
        query = 'count by (alertname, model) (ALERTS{alertstate="firing"})'
        return {"expr": query, "eval_time": time, "exp_samples": alerts}

    checks = [firing("70h"), firing("102h", "LdaAnswersDrifted", "LdaConfidenceFell")]
    plan = {
        "rule_files": [str(ROOT / "docker/alerts.yml")],
        "evaluation_interval": "5m",
        "tests": [{"interval": "5m", "input_series": series, "promql_expr_test": checks}],
    }
    (tmp_path / "plan.yml").write_text(json.dumps(plan))
    run = subprocess.run(["promtool", "test", "rules", tmp_path / "plan.yml"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
