"""From a name and a policy to what a linear model counts: n-grams, and the concepts named."""
