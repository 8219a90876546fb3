"""Tables, queries and migrations.

A query that runs at every poll is a constant, since building it costs more than running it.
"""
