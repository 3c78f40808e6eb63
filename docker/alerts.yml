# Prometheus rules for lda-service. Name this file under `rule_files`.
groups:
  - name: lda-service
    interval: 5m
    rules:
      - record: model:lda_answers:increase1d
        expr: sum by (model) (increase(lda_infer_answers_total[1d]))

      - record: answer:lda_answers:share1d
        expr: |
          sum by (model, category, topic_key) (increase(lda_infer_answers_total[1d]))
            / on (model) group_left model:lda_answers:increase1d

      # Without the answers that are retired, so that a rename does not look like drift.
      - record: answer:lda_training:share
        expr: max by (model, category, topic_key) (lda_training_answer_share) > 0

      # The share of a day's answers that would have to move for the mix to be that of the training documents.
      - record: model:lda_drift:share1d
        expr: sum by (model) (clamp_min(answer:lda_answers:share1d - answer:lda_training:share, 0))

      # What chance alone gives. Training measures its shares on at most 5,000 documents.
      - record: model:lda_drift:chance1d
        expr: |
          0.4 * sqrt(
            count by (model) (answer:lda_training:share)
              * (1 / model:lda_answers:increase1d + 1 / clamp_max(max by (model) (lda_training_documents), 5000))
          )

      - record: model:lda_unsure:share1d
        expr: |
          sum by (model) (increase(lda_infer_confidence_bucket{le="0.5"}[1d]))
            / sum by (model) (increase(lda_infer_confidence_count[1d]))

      - alert: LdaAnswersDrifted
        expr: model:lda_drift:share1d > model:lda_drift:chance1d + 0.015
        for: 6h
        annotations:
          summary: The mix of answers of {{ $labels.model }} is unlike its training documents'.

      # A model is surer of its training documents than of any traffic, so this compares with the days before.
      - alert: LdaConfidenceFell
        expr: |
          model:lda_unsure:share1d - avg_over_time(model:lda_unsure:share1d[2w] offset 1d)
            > 0.015 + 1 / sqrt(model:lda_answers:increase1d)
        for: 6h
        annotations:
          summary: More answers of {{ $labels.model }} than usual have a low confidence.

      - alert: LdaDatabaseDown
        expr: lda_database_up == 0
        for: 10m
        annotations:
          summary: The service cannot reach its database.
