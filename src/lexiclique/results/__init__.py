"""Result rows: their fields, the queries that ask for them, and their export."""
