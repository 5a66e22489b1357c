"""The phrases that experts add to what the model knows of places, indices and sectors."""
