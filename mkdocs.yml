# `mkdocs serve` shows the manual, and `mkdocs build --strict` fails on a broken link or anchor.
site_name: scenecaps
site_dir: build/manual
use_directory_urls: false  # so that the pages also open from a disk
exclude_docs: tools/
hooks:
  - docs/tools/repository_links.py
  - docs/tools/command_reference.py
watch: [README.md, CHANGELOG.md]

theme:
  name: readthedocs
  highlightjs: false  # it comes from a CDN; Pygments colours the code at build time
  navigation_depth: 2
extra_css: [style.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            members_order: source
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            separate_signature: true
            show_signature_annotations: true

nav:
  - Home: index.md
  - For your photos:
      - install.md
      - usage.md
      - page.md
      - libraries.md
      - search.md
      - sidecars.md
      - check.md
      - own-data.md
  - For programmers:
      - python.md
      - http-api.md
      - records.md
      - formats.md
  - For research:
      - vrd.md
      - coco-captions.md
      - model-card.md
      - results.md
      - terms.md
      - data.md
      - training.md
      - text-graphs.md
      - evaluation.md
      - capsgg.md
      - sg2caps.md
  - Reference:
      - commands.md
      - python-reference.md
      - repository/CHANGELOG.md
  - For contributors:
      - contributing.md
      - architecture.md
      - lexicon.md
