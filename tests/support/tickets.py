"""Made-up support tickets on themes that share no word, so that the right topics are known."""

import csv
import random

THEMES = {
    "billing": "invoice refund payment charge card receipt price discount tax subscription bank currency",
    "shipping": "parcel courier delivery tracking warehouse address customs box driver depot postage pallet",
    "login": "password account reset token email browser session username captcha profile cookie lockout",
    "hardware": "battery screen cable keyboard charger speaker hinge fan socket adapter camera trackpad",
}


def tickets(*themes, each=40):
    """Most also say "ticket": a frequent word that is particular to no topic."""
    generator = random.Random(0)
    weights = range(12, 0, -1)
    return [
        " ".join(
            generator.choices(THEMES[theme].split(), weights, k=20) + ["ticket"] * (2 if number % 5 else 0)
        )
        for number in range(each)
        for theme in themes
    ]


def write_tickets(path, texts):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("id", "text"), *((f"{n:03}", text) for n, text in enumerate(texts))])
    return path
