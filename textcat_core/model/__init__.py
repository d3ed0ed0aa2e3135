"""Configs, training, prediction and the model file."""
