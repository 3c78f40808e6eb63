"""Quality figures and warnings, the same for every trainer."""
