"""Model providers behind one budget."""
