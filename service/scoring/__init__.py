"""Scoring a whole file, for the API and the command line alike."""

from service.scoring.batches import score
from service.scoring.output import MEDIA_TYPES, Extra, OutputFormat
from service.scoring.spreadsheets import spreadsheet_safe

__all__ = ["MEDIA_TYPES", "Extra", "OutputFormat", "score", "spreadsheet_safe"]
