"""Every tuned number of the trainer for likelihood."""

# Learned priors
ALPHA_RANGE, ETA_RANGE = (1e-3, 5.0), (1e-3, 1.0)
"""At zero a topic or word never comes back, and a large prior drowns the data."""
HEAD_START = 1.0
"""The most, in logarithms, by which a learned alpha may favour one topic before a word is read."""

# The sampler
MOST_TOPICS_IN_FULL = 256  # up to about here, reading every topic's counts is quicker than finding the few
SMALLEST_BLOCK = 3900
"""Tokens, so that a million make 16 parts. A smaller block would use few of the rows that it fetches."""
MOST_PARTS = 32  # each part misses the others' changes to the totals, so more parts are less exact

# A chain, and `gibbs`
FIRST_ALPHA, FIRST_ETA = 0.1, 0.05  # sparse, as text is; learning soon replaces them
LOOSE_SHARE = 0.3
"""A loose alpha sums to this share of the mean document's tokens, so it is as loose at any length."""
MANY_TOPICS, LONG_DOCUMENT = 100, 50
LOOSE_SHARE_OF_SWEEPS = 0.3  # ends well within burn-in, so that alpha is learned before samples are kept
FIRST_LEARNING_SWEEP = 10  # a random assignment says nothing about the priors
SWEEPS_PER_LEARNING = 5  # a step reads both tables whole, and the priors move slowly
GUIDED_SWEEPS = 10  # few, because the topics are given and only the tokens have to move
GUIDE_WEIGHT = 4
"""While tokens settle on given topics, each weighs this many average topics, to outweigh the random start."""
GIBBS_WORK = 9e9
"""Tokens x topics x sweeps. A small problem gets more sweeps: they are cheap, and its samples noisy."""
GIBBS_SWEEPS = (600, 1500)  # a large problem still needs its burn-in, and a tiny one has to end
HUGE_WORK, HUGE_SWEEPS = 3e8, 400  # tokens x many topics, where 200 sweeps more gain 1% of perplexity
SWEEPS_PER_SAMPLE = 4  # neighbouring sweeps are nearly the same sample
MOST_SWEEPS_PER_RECORD = 25  # a record's perplexity costs a pass over the tokens
SETTLED_FALL = 0.01  # not zero, because a chain's perplexity never stands still

# The warm-up
WARM_UP_WORK = 5e9
"""Tokens x topics x sweeps: about a second."""
WARM_UP_SWEEPS = (150, 600)  # topics need sweeps to form at any size, and EM does the polishing
SWEEPS_FROM_GIVEN_TOPICS = 40  # nothing has to form, so these only adapt the topics and learn the priors

# The variational steps
FIRST_ROUNDS = 10  # few, because a soft, unfinished E-step predicts new documents better
MOST_ROUNDS = 160  # four doublings; it bounds the cost of an iteration
RUNAWAY_GROWTH = 1.5  # the warm-up has learned alpha already, so growth past this is suspect
DOCUMENT_CELLS = 2_000_000
"""Documents x topics held at a time, so that memory does not grow with a shard of short documents."""

# `vem`
VEM_ITERATIONS = 100  # only a backstop: the tolerance is meant to end the run
VEM_TOL_SHARE = 0.02  # of a typical gamma, so that one default suits tweets and books
VEM_WARM_UP_TOKENS = 3_000_000  # bounds the warm-up's time and memory on a large corpus

# `online`
ONLINE_PASSES = 20  # fewer than `vem`'s iterations, since a pass makes many steps
ONLINE_WARM_UP_TOKENS = 500_000  # less than `vem`'s, to keep memory small
ONLINE_TOL_SHARE = 0.05  # looser than `vem`'s, because random batches keep gamma from standing still
FORGETTING = 0.6  # stepwise EM converges for 0.5 < this <= 1, and the low end forgets the start soonest
BATCH_ENTRIES = 100_000  # a tenth of a shard: several steps a shard, each on many documents
SHARDS_IN_MEMORY = 4  # the memory that mixing may take, in shards
MOST_SHARDS_MIXED = 64  # a shard is read once for each slice, so wider mixing costs more reading
PROBE_DOCUMENTS = 1000  # judging convergence on these costs little beside a pass
