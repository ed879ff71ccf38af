"""The gallery's file: one SQLite database, in which every stored value is sealed."""
