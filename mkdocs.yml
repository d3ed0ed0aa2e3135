site_name: textcat
strict: true
theme:
  name: readthedocs
  highlightjs: false # it is loaded from another site
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions:
  - pymdownx.superfences
  - toc:
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub's
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., plugins/experiments/src, plugins/recode/src, plugins/count/src, plugins/discover/src]
          options:
            allow_inspection: false
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            filters: public
nav:
  - index.md
  - Code a spreadsheet: [workbench.md, code-list.md, people.md, agreement.md, page.md, projects.md, models.md, trust.md, discover.md, first-model.md, uncoded.md, rules.md, audit.md, recode.md, count.md, results.md]
  - Index with many labels: [many-labels.md]
  - Compare methods: [experiments.md, pipelines.md, groups.md, fields.md, papers.md, benchmarks.md]
  - Write a plugin: [plugins.md, hooks.md, architecture.md]
  - Files: [data.md, documents.md, output.md, labels.md]
  - Methods:
      [auto.md, encoders.md, ensembles.md, text.md, linear.md, neighbours.md, vgram.md, neural.md, sklearn.md]
  - Python and services: [library.md, api.md, serving.md, production.md, cluster.md]
