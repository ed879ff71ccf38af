"""Tables as people and spreadsheets save them: score files, soft traits, and the reader under both."""
