"""Maximum cliques of any graph, and graphs in files."""
