# The frozen plugins' tests need those plugins installed: test_released_plugins.py runs them.
collect_ignore_glob = ["*"]
