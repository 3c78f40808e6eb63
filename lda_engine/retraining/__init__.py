"""Following a parent: its options, where its topics go on from, and how they keep their identity."""
