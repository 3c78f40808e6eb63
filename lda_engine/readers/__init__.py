"""The one reader behind uploads, bulk scoring and the command line.

`reading` and `archives` find the files, `formats` opens each as a `Table`, and `picking` makes documents of
its rows.
"""

from lda_engine.readers.formats import FILE_FORMATS
from lda_engine.readers.options import ReadOptions
from lda_engine.readers.preview import FilePreview
from lda_engine.readers.reading import preview_file, read_documents
from lda_engine.readers.report import ReadReport

__all__ = ["FILE_FORMATS", "FilePreview", "ReadOptions", "ReadReport", "preview_file", "read_documents"]
