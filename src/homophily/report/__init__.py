"""What readers see: figures, pages, the wording of caveats, and folders of results."""
