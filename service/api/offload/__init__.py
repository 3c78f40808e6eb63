"""Large bodies and files are handled whole in helper processes.

Parsing, validating and serialising hold the GIL, so on a thread they would stall every small request.
"""
