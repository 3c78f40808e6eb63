"""Every tuned number of the router's trainer, in the order in which a fit meets them."""

import numpy as np

# The sample
MOST_DOCUMENTS, MOST_TOKENS = 100_000, 2_500_000  # bound the time and memory on a large corpus
MOST_UNLABELLED = 30_000
LONGEST_TEXT = 20_000  # characters; a text's category shows by then
FIRST_OF_A_CATEGORY = 200  # so many of each go into the sample before any others
LEAST_UNLABELLED = 0.5  # for each labelled document; fewer are not worth a guess

# Clues
MOST_CLUES, MOST_CELLS = 250_000, 12_000_000  # bound the table: its rows, and those times the categories
MOST_PIECE_ENTRIES = 4_000_000  # in the sample; a corpus with more has seen its words' other forms
PAIR_WEIGHT, PIECE_WEIGHT, VECTOR_WEIGHT, BIAS_WEIGHT = 0.7, 0.33, 0.6, 0.3
"""Beside a word's 1. Each is about the root of how far that kind of clue may move a margin."""
PIECES_A_WORD = 5

# Guessing the categories of the other documents
GUESSING = np.geomspace(3, 3.5, 10)
"""The sharpness of each step, in standard deviations of a document's scores."""
LABELLED_SHARE, MOST_WEIGHT = 0.5, 16
"""A few labelled documents weigh more, up to this share of the others and this many documents each, so that
the others cannot pull a category away from them."""
LEAST_LEAN, LABELS_TO_LEAN = 0.2, 60
"""The weight of a router that knows only the labelled documents: the first, plus 1 for so many a category."""
ENCODER_LEAN = 1.0  # the same for a classifier on the sentence encoder's vectors
GUESS_COST = 0.3  # of a guessed category, as a share of `COST`

# Fitting
COST, SWEEPS, FEW_SWEEPS_CELLS = 0.5, 5, 200_000
"""A small problem gets up to four times the sweeps."""
COUNTING_WEIGHT, COUNTING_DOUBT = 0.45, 0.3
"""Naive Bayes beside the margins. It credits every word of a category, where they stop at what suffices."""
REPLAYS, REPLAYS_A_TOPIC = 3000, (20, 200)
"""The documents that are made up from a model's topics, where it learns without its earlier documents."""

# Mending a finished router
CORRECTION_COST, ANCHOR_COST = 10.0, 1.0
LEAD = 0.4  # the margin by which a corrected answer must win; every other answer defends the one that it has
MENDING_ROUNDS = 4

# Checking
FOLDS, ENOUGH_CHECKED, ENOUGH_IF_GUESSING = 5, 2000, 300
SEVERAL = 1.05  # from this mean number of categories a document, they no longer share one whole
UNSEEN = 400  # unlabelled documents that the router is not shown, and on which its sharpness is set
SHARPNESS, SHARPNESS_DOUBT = 4.2, 10
"""What holds where no label can be checked, and the number of checked documents that this counts as."""
SHARPNESS_OF_EACH = 3.0  # the same where a document may have several categories
