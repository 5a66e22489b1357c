"""What each ranked queue holds, in its order. The job that ranks the queues stores it."""
