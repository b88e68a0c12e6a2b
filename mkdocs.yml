site_name: homophily
site_description: Who connects with whom, and why
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_options: { warn_unknown_params: false, returns_multiple_items: false }
            heading_level: 3
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - index.md
  - Tutorials:
      - A census table: places.md
      - A network: networks.md
      - The SCI: sci.md
  - How to:
      - choosing.md
      - sources.md
      - surveys.md
      - inputs.md
      - network-files.md
      - downloads.md
      - outputs.md
      - population.md
      - study.md
      - cliques.md
      - clique-model.md
      - percolation.md
      - figures.md
      - switching.md
  - Methods:
      - Measures: methods-measures.md
      - Inference: methods-inference.md
      - trust.md
      - Population: methods-population.md
      - Cliques: methods-cliques.md
  - reference.md
  - benchmarks.md
