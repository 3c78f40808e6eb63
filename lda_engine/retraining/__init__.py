"""Where a fit starts (nothing, seed words or an earlier model), and how topics keep their identity."""
