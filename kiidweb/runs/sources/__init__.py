"""Sources of suggestions beside the local model, and the one interface to them all."""
