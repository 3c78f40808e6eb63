"""Every tuned number of the trainer for the topic id, in the order in which a fit meets them."""

import numpy as np

# The sample
SAMPLE_TOKENS = 3_000_000  # bounds the grouping's time and memory on a large corpus
DOCUMENTS_A_CATEGORY = 200  # a sample has about so many of each category, or all there are

# Grouping
FORMING = np.geomspace(1.5, 4, 15)
"""The sharpness of each step, in standard deviations of a document's scores. It starts low, so that
documents move freely while the groups form."""
REFINING = np.geomspace(2, 3.5, 12)
STEP = 0.8
"""All documents move at once. With whole steps, two that attract each other would swap places for ever."""
DOUBT = 5  # a word must be in about this many documents to count in full
BULK = 0.1
"""A group is scored as if it were larger by this share of the mean, or a few posts with one signature, whose
words are all their own, would hold a group that a subject needs."""
VOTERS = (8, 16)
VOTING_WORK = 2.5e8
"""Voters x (word, document) pairs x groups: a second or two. A small problem gets more voters."""
VOTING_CELLS = 50_000_000  # in memory, of the voters that run side by side
DIVIDING_VOTERS = 3  # a document's subject does not depend on how that is divided
MOST_ITERATIONS = 100  # only a backstop: the tolerance is meant to end the run
TOL_SHARE = 0.05  # of a typical gamma, so that one default suits tweets and books

# Consensus
BALLOTS = 5000
BALLOTS_A_GROUP = 50  # at least; enough that any group that matters has some in the sample
K_MEANS_STARTS = 6  # k-means itself is prone to local optima, and on a sample of votes it costs little
K_MEANS_ROUNDS = 6  # documents with like votes lie so close that it settles at once
K_MEANS_CANDIDATES = 8  # for each centre, as greedy k-means++ usually takes

# Meaning
MEANING = 2.0  # the weight of a document's embedding beside that of its words
EMBEDDED_CHARACTERS = 3_000_000  # a minute or two on two cores; the other documents follow by their words
MOST_EMBEDDED = 30_000  # bounds the vectors' memory, and the time of each step that uses them

# Categories
DOCUMENTS_A_THEME, MOST_THEMES = 100, 5
"""A category gets the root of its documents over this many sub-themes: few enough to read through."""
SPARES_A_CATEGORY, LEAST_SPARES = 0.1, 3  # each can draw documents from a category that has few examples
TAUGHT_SHARE, MOST_WEIGHT = 0.5, 8
"""A few categorised documents weigh more, up to this share of the others and this many documents each, so
that the others cannot pull a group away from its category."""
AVOIDED = 0.2
"""A group is spare if it has under this share of the categorised documents that its size would give it."""
SHARPENING_STEPS, SHARPENING_RATE = 30, 0.6  # AdaGrad, which needs no rate fitted to the corpus
LOYALTY = 1.0
"""The pull of a sharpened logarithm back to the counted one, in documents. It keeps rare words in check."""

# From counts to beta
ALPHA_SUM = 0.5
"""Small, so that a short text gets a clear answer. Equal for all topics, because in a text with fewer words
than there are topics, the E-step turns a slight lead in alpha into a certain win."""
ETA_SHARE, MOST_ETA = 0.5, 2.0
"""Eta is this share of a topic's mean count of a word, up to a bound. It is far more than likelihood would
choose, so that a word with little to tell follows the others. Still more would blur real mixtures."""
CONTRAST, TAUGHT_CONTRAST = 0.8, 0.25
"""Less makes the likeliest topic more often right and mixtures less clear. Categories are for routing."""
DOUBTFUL_TOKENS = 7  # `DOUBT` for counts in tokens
ABOVE_FILLER = 10  # so many words of every topic are heavier than any filler
