"""Notices an imported vocabulary of stems, which no whole word of a text would find."""

from collections.abc import Iterable

from Stemmer import Stemmer

from lda_engine.errors import InvalidOptionsError

_FEWEST_STEMS = 3  # one or two may be names or slips of the pen
_STEMS_A_WORD = 2  # a few whole words are the stems of longer ones

# By stemmer, common words as a dictionary lists them, whose stems are seldom words of any language.
# Model-written.
_PROBES = {
    "porter": """
        able achieve active advance agency already analysis announce apply argue arrive article
        available balance battery believe body business cause charge choose city college community company
        compare complete computer continue country course create culture customer decide decision define
        degree delivery describe determine difference disease early economy energy engine estimate
        example exchange experience failure family feature figure finance future happy history house image
        improve include increase industry install insurance invoice involve issue language large leave
        library little machine manage measure memory message money movie nature notice office package people
        picture police policy possible practice prepare pressure previous private probably produce promise
        property propose provide purchase quality really receive reduce release remove replace reply require
        resource response rule science security serve service simple single society software source story
        strategy structure study surface table technology temperature theory trouble university update value
    """,
    "german": """
        abteilung änderung anfrage antworten aufgabe bedeutung bekommen bestellung bleiben brauchen bringen
        entscheidung entwicklung erfahrung erklären familie frage führen funktionieren gemeinde geschichte
        größe grün können lieferung lösung möglich nächste natürlich öffentlich rechnung regierung schreiben
        schule später sprechen straße suchen unternehmen verbindung wichtig woche zeigen zurück
    """,
    "french": """
        année attendre besoin chose commande compagnie compte connaître demande dernière développement école
        économie enfance entreprise équipe famille femme gouvernement histoire homme jeune livraison monde
        mesure nombre nouvelle pendant penser permettre personne politique problème question recherche
        répondre semaine société système toujours travailler trouver utiliser ville
    """,
    "spanish": """
        acuerdo ayuda buscar cambio ciudad cuenta decisión derecho desarrollo dinero ejemplo empresa encontrar
        equipo escuela familia gobierno hablar historia hombre llamar llegar momento mundo necesitar nuevo
        número pedido pregunta problema producto proyecto pueblo semana servicio siempre tiempo trabajo
    """,
    "portuguese": """
        acordo ajuda cidade começar conhecer criança desenvolvimento dinheiro direito empresa encontrar
        entrega equipe escola exemplo família governo história momento mudança mundo número pedido pergunta
        pessoa precisar problema produto projeto receber semana serviço tempo trabalho
    """,
    "italian": """
        accordo aiuto azienda bambino bisogno cambiare chiedere consegna diritto domanda esempio famiglia
        giorno governo lavoro mondo momento numero nuovo ordine paese persona problema prodotto progetto
        risposta scuola servizio settimana società storia sviluppo tempo trovare
    """,
    "dutch": """
        bedoeling beginnen belangrijk beslissing bestelling betalen blijven brengen familie gebruiken gemeente
        krijgen kunnen levering moeten mogelijk natuurlijk nieuwe ontwikkeling oplossing politie regering
        rekening schrijven spreken verandering vergadering vertellen werken zeggen
    """,
    "swedish": """
        använda arbete behöva berätta beställning betala börja fortsätta fråga förändring försöka hjälpa
        kvinna lösning människa möjlighet pengar räkning samhälle skola skriva svenska tänka utveckling vecka
    """,
    "russian": """
        большой возможность время говорить государство деньги доставка женщина жизнь компания который
        место новый общество получить помощь последний проблема работа развитие решение россия семья система
        ситуация сказать случай сторона страна хороший школа
    """,
}


def refuse_stems(vocabulary: Iterable[str]) -> None:
    """Ask for the stemmer if common words occur as their stems, and hardly ever whole."""
    known = {word.lower() for word in vocabulary}
    stems, n_whole, share = {}, {}, {}
    for name, listed in _PROBES.items():
        words = listed.split()
        changed = {
            w: stem for w, stem in zip(words, Stemmer(name).stemWords(words), strict=True) if stem != w
        }
        stems[name] = sorted(known.intersection(changed.values()))
        n_whole[name], share[name] = len(known.intersection(changed)), len(stems[name]) / len(changed)
    # The words of one language may look like the stems of another.
    fewest = max(_FEWEST_STEMS, *n_whole.values())
    if likely := [name for name in stems if len(stems[name]) >= max(fewest, _STEMS_A_WORD * n_whole[name])]:
        name = max(likely, key=share.__getitem__)
        raise InvalidOptionsError(
            f"The model's words seem to be stems, such as {', '.join(map(repr, stems[name][:3]))}, which the "
            f'words of a text would miss. Set `stemmer` to the one that made them, probably "{name}". '
            'If they are no stems, or you will send only tokens, set it to "none".',
            choices={"stemmer": [name, "none"]},
        )
