"""Learning from corrections. Only `learner`, and what it alone uses, imports river."""
