site_name: annotrust
site_description: True labels, honest probabilities and per-item annotator reliability

nav:
  - Home: index.md
  - Jobs:
      - jobs/team.md
      - jobs/crowd.md
      - jobs/judges.md
      - jobs/agreement.md
      - jobs/training.md
  - Kinds of answer:
      - kinds/choice.md
      - kinds/rating.md
      - kinds/pair.md
      - kinds/multi.md
      - kinds/spans.md
      - kinds/text.md
      - kinds/boxes.md
  - Reference:
      - reference/input.md
      - reference/output.md
      - reference/commands.md
      - reference/known-answers.md
      - reference/methods.md
      - reference/crowd-kit.md
      - Python API:
          - api/annotrust.md
          - api/methods.md
          - api/report.md
          - api/data.md
  - Evidence:
      - evidence/accuracy.md
      - evidence/claims.md
      - evidence/speed.md
      - evidence/papers.md

extra_css: [tables.css]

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
