"""The request bodies that Swagger UI offers. They succeed as they stand on an empty server."""

MODEL = "example"
FIELD = "source"
CATEGORY = "Sport"

# With categories, topic 0 is always the one that the example of PATCH /topics names.
_TEXTS = {
    "Food": [
        "Mix the flour, butter and sugar, then bake the dough in a hot oven.",
        "Knead the dough with flour and yeast, and bake the bread in the oven.",
        "This cake recipe needs butter, sugar, flour and eggs, and an hour in the oven.",
        "A simple bread recipe: mix flour, yeast and butter into a soft dough.",
        "Beat the eggs with sugar and butter, mix in the flour and bake the cake.",
    ],
    CATEGORY: [
        "The striker scored a late goal, and the team won the match.",
        "The coach praised the team after the goalkeeper saved a penalty in the league match.",
        "Fans cheered as the striker scored a penalty and the team won the league.",
        "The goalkeeper let in one goal, but the coach and the fans enjoyed the match.",
        "The team leads the league after its striker scored a goal in every match.",
    ],
    "Science": [
        "Astronomers pointed the telescope at a planet in orbit around a distant star.",
        "The rocket carried a space telescope into orbit to study the galaxy.",
        "A moon in orbit around the planet was seen by astronomers through a telescope.",
        "Every star in the galaxy may have a planet, astronomers say of the space telescope images.",
        "The rocket left orbit for the moon, then flew through space to a distant planet.",
    ],
}

TRAIN = {
    "model": MODEL,
    "n_topics": 3,
    "keep_documents": True,
    "documents": [
        {"text": text, "category": name, "fields": {FIELD: "forum" if at % 2 else "blog"}}
        for name, texts in _TEXTS.items()
        for at, text in enumerate(texts)
    ],
}

INFER = {
    "model": MODEL,
    "documents": [
        "Bake the bread until the dough turns golden.",
        {"id": "report-7", "text": "Our team scored the only goal of the match."},
        {"id": "note-8", "text": "The telescope found a new planet."},
    ],
}

EVALUATE = {
    "model": MODEL,
    "documents": [
        {"text": "Bake the bread until the dough turns golden.", "category": "Food"},
        {"text": "Our team scored the only goal of the match.", "category": "Sport"},
        {"text": "The telescope found a new planet.", "category": "Science"},
    ],
}

CORRECTIONS = {"documents": [{"text": "The fans had cake after the match.", "category": "Food"}]}

RENAME = {"Food": "Cooking"}
