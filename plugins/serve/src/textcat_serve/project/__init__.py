"""The workbench: a project's files, decisions and models, and the commands that work on it."""
