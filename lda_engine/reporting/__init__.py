"""The report: `findings` works out what it says, and `page` fills `report.html` with that."""
