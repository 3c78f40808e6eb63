"""Every tuned number of the trainer for the topic id, in the order in which a fit meets them."""

import numpy as np

# The sample
SAMPLE_TOKENS = 3_000_000  # bounds the grouping's time and memory on a large corpus
DOCUMENTS_A_CATEGORY = 200  # a sample has about so many of each category, or all there are

# Choosing the number of topics
CHOICE_ENTRIES, CHOICE_DOCUMENTS = 300_000, 12_000
SIZES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 28, 40, 60, 90, 128)
BROAD, FINE = 8, 40
"""Under the first, a size is tried only if it could win. Past the second, nobody reads all the topics."""
FEW_RUNS = 60  # a larger size gets half the runs, for time's sake
DOCUMENTS_A_TOPIC = 3  # at least; in a corpus of hundreds, the root of the documents times this is the most
MORE_STABLE = (1000, 4000), (1.0, 1.08)
"""With so many documents, fine sizes must be so many times as stable as broad ones. Few cannot show it."""
AS_INFORMATIVE = 0.95
MOSTLY, CLEAR_CUT = (
    0.7,
    0.9,
)  # a size that shows the first share, and is as stable as the second, wins at once

# Grouping
FORMING = np.geomspace(1.5, 4, 15)
"""The sharpness of each step, in standard deviations of a document's scores. It starts low, so that
documents move freely while the groups form."""
REFINING = np.geomspace(2, 3.5, 6)
DOUBT = 5  # a word must be in about this many documents to count in full
BULK = 0.1
"""A group is scored as if it were larger by this share of the mean, or a few documents whose words are all
their own would hold a group that a subject needs."""
VOTERS = (8, 16)
VOTING_WORK = 2.5e8
"""Voters x (word, document) pairs x groups: a second or two. A small problem gets more voters."""
VOTING_CELLS = 50_000_000  # in memory, of the voters that run side by side
DIVIDING_VOTERS = 3  # a document's subject does not depend on how that is divided
INERTIA = 0.5  # once two iterations have not settled the documents
MOST_ITERATIONS = 100  # only a backstop: the tolerance is meant to end the run
TOL_SHARE = 0.05  # of a typical gamma, so that one default suits tweets and books

# Consensus
BALLOTS = 5000
BALLOTS_A_GROUP = 50  # at least; enough that any group that matters has some in the sample
K_MEANS_STARTS = 6  # k-means itself is prone to local optima, and on a sample of votes it costs little
K_MEANS_ROUNDS = 6  # documents with like votes lie so close that it settles at once
K_MEANS_CANDIDATES = 8  # for each centre, as greedy k-means++ usually takes

# Meaning
WORD_MEANING, SENTENCE_MEANING = 1.0, 1.5  # the weight of word vectors and of an encoder's, beside the words'
AGREEMENT = (0.45, 0.75)
"""Vectors count for nothing if they put under the first share of documents where their words do, and in full
from the second."""
SHORT_TEXT = 20  # distinct words; beyond so many, a text's word vectors count for less
WORD_DIRECTIONS, SENTENCE_DIRECTIONS = 64, 96  # the grouping's time grows with them
DIRECTION_DOCUMENTS = 5000
EXCERPT = 1000  # characters: more than a sentence encoder reads
EMBEDDED_CHARACTERS = 3_000_000  # a minute or two on two cores; the other documents follow by their words
MOST_EMBEDDED = 30_000  # bounds the vectors' memory, and the time of each step that uses them

# Categories
DOCUMENTS_A_THEME, MOST_THEMES = 100, 5
"""A category gets the root of its documents over this many sub-themes: few enough to read through."""
SPARES_A_CATEGORY, LEAST_SPARES = 0.1, 3  # room for subjects that no category covers
AVOIDED, BY_CHANCE = 0.2, 0.01
"""A group is avoided if it has under this share of the labelled documents that its size would give it. A
category's avoided groups are spare if chance would leave them so empty at most this often."""

# From counts to beta
ALPHA_SUM = 0.5
"""Small, so that a short text gets a clear answer. Equal for all topics, because in a text with fewer words
than there are topics, the E-step turns a slight lead in alpha into a certain win."""
ETA_SHARE, MOST_ETA = 0.5, 2.0
"""Eta is this share of a topic's mean count of a word, up to a bound. It is far more than likelihood would
choose, so that a word with little to tell follows the others. Still more would blur real mixtures."""
CONTRAST, CLEAR, CLEAR_QUANTILE, FLATTENING = 0.75, 0.4, 0.98, 0.75
"""The power of a word's ratios between topics. It is the first for words that tell as much as this quantile
does, and less for others. Less makes the likeliest topic more often right, and mixtures less clear."""
BALANCING_STEPS = 30
DOUBTFUL_TOKENS = 7  # `DOUBT` for counts in tokens
ABOVE_FILLER = 10  # so many words of every topic are heavier than any filler
