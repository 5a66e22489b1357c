"""The pages, API and command that edit a taxonomy, and preview the effect on funds and model."""
