"""Work on stored PDFs: the queue that needs a person, rereading, and which text a fund uses."""
