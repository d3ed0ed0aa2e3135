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
            heading_level: 3
            members_order: source
nav:
  - index.md
  - Guides: [register.md, open-answers.md, experiments.md, plugins.md]
  - Code with a team: [workbench.md, code-list.md, team.md, projects.md]
  - Find themes and count: [discover.md, count.md]
  - Train and predict: [data.md, labels.md, models.md, trust.md, rules.md, first-model.md, improving.md, many-labels.md]
  - Measure methods: [pipelines.md, reports.md, papers.md, benchmarks.md]
  - Choose a method: [auto.md, encoders.md, methods.md, neighbours.md, vgram.md]
  - Use it from programs: [library.md, api.md, serving.md, production.md]
  - Extend it: [hooks.md, architecture.md]
