"""Work on stored PDFs: the queue of those that need a person, rereading, and the order of texts."""
