"""The service one would write in an afternoon: FastAPI around CountVectorizer and scikit-learn."""

import os

import joblib
from fastapi import FastAPI
from pydantic import BaseModel


class Request(BaseModel):
    documents: list[str]


def create_app():
    vectorizer, lda = joblib.load(os.environ["BASELINE_MODEL"])
    app = FastAPI()

    @app.get("/health/ready")
    def ready():
        return {}

    @app.post("/infer")
    def infer(request: Request):
        theta = lda.transform(vectorizer.transform(request.documents))
        return {"results": [{"topic_id": int(row.argmax()), "theta": row.tolist()} for row in theta]}

    return app
