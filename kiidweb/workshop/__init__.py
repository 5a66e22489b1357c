"""A taxonomy beside its funds and its model: what its pages, API and command share."""
