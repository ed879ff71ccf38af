"""A gallery in one schema of a PostgreSQL database, which several servers can share."""
