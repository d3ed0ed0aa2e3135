"""The command line. These names are for plugins that add a command, and are provisional."""

from textcat_core.cli.experiment import Experiment, experiment_options, training_options
from textcat_core.cli.options import labels_options, labels_reading_options, reading_options
from textcat_core.cli.output import print_json, print_table, print_text
from textcat_core.cli.running import Running, running_options
from textcat_core.cli.training_data import Training
from textcat_core.data.writing import Output

__all__ = [
    "Experiment",
    "Output",
    "Running",
    "Training",
    "experiment_options",
    "labels_options",
    "labels_reading_options",
    "print_json",
    "print_table",
    "print_text",
    "reading_options",
    "running_options",
    "training_options",
]
