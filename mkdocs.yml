# The manual as a site: ./run pip install -e '.[docs]', then ./run zensical serve
site_name: unseen
site_description: Species richness, rarefaction and extrapolation, Hill numbers and library complexity
strict: true
validation:
  invalid_links: true
  invalid_link_anchors: true
exclude_docs: public_names.py
theme:
  font: false  # The theme would fetch its fonts from another host.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/public_names.py]
            docstring_style: numpy
            docstring_section_style: list
            # A parameter's type is in the signature.
            docstring_options: { warn_missing_types: false, warn_unknown_params: false }
            filters: ["!^_"]
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            merge_init_into_class: true
nav:
  - Start: README.md
  - By reader:
      - In a browser: app.md
      - Ecology: ecologist.md
      - R, iNEXT and vegan: r.md
      - Sequencing libraries: sequencing.md
      - In place of preseq: preseq.md
      - Pooling a plate: plate.md
      - Single cells: single-cell.md
      - Linguistics: linguist.md
      - Data engineering: data-engineer.md
  - What would more sampling find?:
      - Extrapolation: forecast.md
      - Units and treatments: units.md
      - Order: order.md
      - Sample coverage: coverage.md
      - Richness: richness.md
      - Distinct values: distinct.md
  - How do samples compare?:
      - Hill numbers and evenness: diversity.md
      - Phylogenetic, functional and beta diversity: dimensions.md
      - Shared species and similarity: overlap.md
  - Can I trust it?:
      - Check: check.md
      - Accuracy: accuracy.md
      - The default model: model.md
      - Named forecasts: forecast-methods.md
  - Reference:
      - Commands and functions: api.md
      - Python API: functions.md
      - Reading data: formats.md
      - Plots and the report: plots.md
      - Notes: notes.md
      - Speed: speed.md
      - References: references.md
