# One rule a line.
