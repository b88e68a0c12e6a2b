"""One module for each format of graph file. `graph_files` chooses among them."""
