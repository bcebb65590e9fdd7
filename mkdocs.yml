site_name: annotrust
site_description: True labels, honest probabilities and per-item annotator reliability

nav:
  - Home: index.md
  - Tutorial:
      - quickstart.md
  - How-to:
      - review.md
      - projects.md
      - ratings.md
      - pairs.md
      - spans.md
      - multi.md
      - text.md
      - boxes.md
      - questions.md
      - judges.md
      - guidelines.md
      - audit.md
      - annotators.md
      - denoising.md
      - routing.md
      - comparing.md
      - saved-models.md
      - training.md
      - neural.md
      - simulate.md
      - scaling.md
      - crowd-kit.md
  - Reference:
      - kinds.md
      - tables.md
      - formats.md
      - outputs.md
      - writing.md
      - report.md
      - review-page.md
      - methods.md
      - datasets.md
      - Python API:
          - api/annotrust.md
          - api/methods.md
          - api/report.md
          - api/data.md
  - Explanation:
      - model.md
      - span-model.md
      - rating-model.md
      - pair-model.md
      - known-answers.md
      - decisions.md
      - benchmarks.md
      - paper.md
      - worker-biases.md
      - architecture.md

exclude_docs: "*.py"

# With --strict, each of these fails the build.
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

# Links end in .html, so that the site can be read from its folder.
use_directory_urls: false

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_unknown_params: false }
            extensions: [docs/fence_calls.py]
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_overloads: false
            show_root_toc_entry: false
            show_source: false
